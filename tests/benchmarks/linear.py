"""Linear programs beside trees: the same problem, primitives, selection, budget and size limit."""

from statistics import median

from benchmarks.measuring import header, row, timed
from budwood import Recipe, evolve

SEEDS = range(5)
REGRESSION = {"preset": "classic", "scaling": "none"}
FORMULA = "formula:expression=x*y+sin(3*z)+x^2*z,rows="
PROBLEMS = {
    "even-5 parity": ({"problem": "parity:bits=5"}, 500),
    "11-multiplexer": ({"problem": "multiplexer"}, 500),
    "regression, 1,024 rows": (REGRESSION | {"problem": f"{FORMULA}1024"}, 50),
    "regression, 10,240 rows": (REGRESSION | {"problem": f"{FORMULA}10240"}, 50),
}
BUDGET = {"population": 1000, "generations": 100, "target_loss": None, "threads": 1}


def measure(recipe):
    evolve(recipe.replace(generations=2))
    runs = [timed(evolve, recipe.replace(seed=seed)) for seed in SEEDS]
    return median(seconds for seconds, _ in runs), median(result.loss for _, result in runs)


def main():
    print(f"1,000 programs, 100 generations, one thread; medians of {len(SEEDS)} seeds.\n")
    header("problem", "trees, s", "linear, s", "linear ÷ trees", "trees, loss", "linear, loss")
    for name, (settings, max_size) in PROBLEMS.items():
        (tree_seconds, tree_loss), (seconds, loss) = (
            measure(Recipe(settings, BUDGET, representation=f"{kind}:max_size={max_size}"))
            for kind in ("trees", "linear")
        )
        row(name, tree_seconds, seconds, seconds / tree_seconds, tree_loss, loss)
