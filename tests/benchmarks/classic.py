"""A whole classic run beside Operon, gplearn and DEAP, on one thread each.

All get the same rows of Friedman's first problem, a population of 1,000, 100 scored generations,
tournaments of 5 and the same functions. Operon and DEAP get our limit of 50 nodes; gplearn has no
such limit, and keeps its own pressure against size.
"""

import operator
import random
from statistics import median

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.metrics import r2_score

from benchmarks.measuring import header, in_new_process, row, timed
from benchmarks.peers import operon

POPULATION, GENERATIONS, SIZE, TEST_ROWS = 1000, 100, 50, 5000
ARITHMETIC = "add,sub,mul,div"


def friedman(rows, seed, features=10):
    X, y = make_friedman1(rows + TEST_ROWS, features, noise=1, random_state=seed)
    X -= X.mean(axis=0)
    X /= X.std(axis=0)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def budwood(functions, seed, threads=1, generations=GENERATIONS):
    from budwood_tabular import FormulaRegressor

    return FormulaRegressor(
        preset="classic",
        population=POPULATION,
        generations=generations,
        max_size=SIZE,
        primitives=functions,
        n_jobs=threads,
        random_state=seed,
    )


def by_operon(functions, seed, X, y, test_X):
    # Operon does not count its first generation.
    return operon.fit(
        *(X, y, test_X),
        allowed_symbols=f"{functions},constant,variable",
        population_size=POPULATION,
        generations=GENERATIONS - 1,
        max_length=SIZE,
        random_state=seed,
    )


def gplearn(functions, seed):
    from gplearn.genetic import SymbolicRegressor

    return SymbolicRegressor(
        population_size=POPULATION,
        generations=GENERATIONS,
        tournament_size=5,
        function_set=functions.split(","),
        metric="mse",
        parsimony_coefficient=0.01,
        random_state=seed,
    )


class Deap:
    """The same search in DEAP, on whole NumPy columns, with linear scaling and cheap copies."""

    def __init__(self, functions, seed):
        self.functions, self.seed = functions.split(","), seed

    def fit(self, X, y):
        from deap import algorithms, base, gp, tools

        class Loss(base.Fitness):
            weights = (-1.0,)

        class Tree(gp.PrimitiveTree):
            def __init__(self, nodes):
                super().__init__(nodes)
                self.fitness = Loss()

            def __deepcopy__(self, memo):
                copy = Tree(self)
                copy.fitness.wvalues = self.fitness.wvalues
                return copy

        random.seed(self.seed)
        self.primitives = gp.PrimitiveSet("main", X.shape[1])
        ufuncs = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
        for name in self.functions:
            self.primitives.addPrimitive(ufuncs[name], 2, name)
        self.primitives.addEphemeralConstant("constant", _constant)
        columns, centred = np.ascontiguousarray(X.T), y - y.mean()

        def loss(tree):
            output = self._output(tree, columns)
            output = output - output.mean()
            explained = (output @ centred) ** 2 / (output @ output)
            return (-explained if np.isfinite(explained) else np.inf,)

        def sprout(pset, type_):
            return gp.genGrow(pset, 0, 3, type_)

        toolbox, limit = base.Toolbox(), gp.staticLimit(len, SIZE)
        toolbox.register("clone", operator.methodcaller("__deepcopy__", None))
        toolbox.register("evaluate", loss)
        toolbox.register("select", tools.selTournament, tournsize=5)
        toolbox.register("mate", limit(gp.cxOnePoint))
        toolbox.register("mutate", limit(gp.mutUniform), expr=sprout, pset=self.primitives)
        population = [Tree(gp.genHalfAndHalf(self.primitives, 1, 4)) for _ in range(POPULATION)]
        best = tools.HallOfFame(1)
        with np.errstate(all="ignore"):
            algorithms.eaSimple(population, toolbox, 0.8, 0.2, GENERATIONS - 1, None, best, False)
        self.best = best[0]
        self.line = np.polyfit(self._output(self.best, columns), y, 1)
        return self

    def predict(self, X):
        return np.polyval(self.line, self._output(self.best, X.T))

    def _output(self, tree, columns):
        """A stack machine, which is quicker than compiling each tree for a single use."""
        stack = []
        for node in reversed(tree):
            if node.arity:
                stack.append(self.primitives.context[node.name](stack.pop(), stack.pop()))
            else:
                is_variable = isinstance(node.value, str)
                stack.append(columns[int(node.value[3:])] if is_variable else node.value)
        return np.broadcast_to(stack[0], columns.shape[1])


def _constant():
    return random.uniform(-1, 1)


ENGINES = {"budwood": budwood, "gplearn": gplearn, "DEAP": Deap}


def one_run(engine, functions, rows, seed):
    X, y, test_X, test_y = friedman(rows, seed)
    if engine == "Operon":
        found = by_operon(functions, seed, X, y, test_X)
        return found.seconds, r2_score(test_y, found.predictions), np.nan
    seconds, model = timed(ENGINES[engine](functions, seed).fit, X, y)
    if engine == "budwood":
        assert len(model.history_) == GENERATIONS
    sizes = [each["mean_size"] for each in getattr(model, "history_", [{"mean_size": np.nan}])]
    return seconds, r2_score(test_y, model.predict(test_X)), np.mean(sizes)


def compare(functions, rows, seeds):
    """`seeds` gives each engine's number of runs. They alternate, so that all share any noise."""
    runs = {engine: [] for engine in seeds}
    for seed in range(max(seeds.values())):
        for engine in seeds:
            if seed < seeds[engine]:
                runs[engine].append(one_run(engine, functions, rows, seed))
    ours = median(seconds for seconds, _, _ in runs["budwood"])
    for engine, results in runs.items():
        seconds, r2, size = map(median, zip(*results, strict=True))
        size = "" if np.isnan(size) else size
        row(functions, rows, engine, len(results), seconds, seconds / ours, r2, size)


def main():
    transcendental = f"{ARITHMETIC},exp,sin"
    one_run("budwood", transcendental, 100, 0)
    header("Functions", "Rows", "Engine", "Seeds", "Seconds", "Times ours", "Test R²", "Mean size")
    for rows in (1000, 10_000):
        compare(ARITHMETIC, rows, {"budwood": 5, "Operon": 5, "gplearn": 1, "DEAP": 1})
        compare(transcendental, rows, {"budwood": 5, "Operon": 5})

    print()
    header("Engine", "Peak MB of a whole process, 10,000 rows")
    row("budwood", in_new_process("-m", __name__).megabytes)
    operon.worker.cache_clear()
    row("Operon", by_operon(ARITHMETIC, 0, *friedman(10_000, 0)[:3]).megabytes)


if __name__ == "__main__":
    one_run("budwood", ARITHMETIC, 10_000, 0)
