"""ORDER runs and first trees beside DEAP's, and the time that sizing and the figures take."""

import random
import tempfile
from statistics import median

import numpy as np
from deap import algorithms, base, gp, tools

from benchmarks.measuring import header, in_new_process, row, timed
from budwood import Recipe, Run, Step, evolve
from budwood_supply.schemas import exact_population_size
from budwood_tabular.tables.examples import Examples
from budwood_tabular.tables.problem import InMemory

PAIRS, POPULATION, GENERATIONS, HEIGHT, MAX_DEPTH = 64, 500, 20, 4, 17


class Score(base.Fitness):
    weights = (1.0,)


class Individual(gp.PrimitiveTree):
    def __init__(self, nodes):
        super().__init__(nodes)
        self.fitness = Score()


def deap_primitives():
    primitives = gp.PrimitiveSet("order", 0)
    primitives.addPrimitive(max, 2, name="join")
    for pair in range(1, PAIRS + 1):
        primitives.addTerminal(pair)
        primitives.addTerminal(-pair)
    return primitives


def deap_unitation(tree):
    signs = {abs(node.value): node.value > 0 for node in reversed(tree) if not node.arity}
    return (sum(signs.values()),)


def deap_run(seed):
    random.seed(seed)
    primitives, toolbox = deap_primitives(), base.Toolbox()
    toolbox.register("evaluate", deap_unitation)
    toolbox.register("select", tools.selTournament, tournsize=7)
    toolbox.register("mate", gp.cxOnePointLeafBiased, termpb=0.1)
    toolbox.decorate("mate", gp.staticLimit(lambda tree: tree.height, MAX_DEPTH))
    first = [Individual(gp.genFull(primitives, HEIGHT, HEIGHT)) for _ in range(POPULATION)]
    last, _ = algorithms.eaSimple(first, toolbox, 1.0, 0.0, GENERATIONS - 1, verbose=False)
    return max(tree.fitness.values[0] for tree in last)


def recipe(initialiser="full", seed=0):
    trees = {"initialiser": initialiser, "initial_depths": HEIGHT, "initial_sizes": 31}
    return Recipe(
        problem=f"unitation:pairs={PAIRS}",
        representation=trees | {"max_depth": MAX_DEPTH, "max_size": 10_000},
        variation="subtree:crossover=1,regrow=0,swap=0,shrink=0,hoist=0,constant=0,reproduction=0",
        survival="generational:elites=0",
        observers=[],
        population=POPULATION,
        generations=GENERATIONS,
        seed=seed,
    )


def beside_deap():
    header("Work", "Engine", "Milliseconds", "Times ours", "Best score")
    evolve(recipe())
    ours = [timed(lambda seed=seed: -evolve(recipe(seed=seed)).loss) for seed in range(3)]
    theirs = [timed(deap_run, seed) for seed in range(3)]
    for engine, runs in (("budwood", ours), ("DEAP", theirs)):
        seconds, score = map(median, zip(*runs, strict=True))
        work = f"unitation, {PAIRS} pairs, {POPULATION} × {GENERATIONS}"
        row(work, engine, 1000 * seconds, seconds / median(s for s, _ in ours), int(score))

    primitives = deap_primitives()
    peer, _ = timed(lambda: [gp.genFull(primitives, HEIGHT, HEIGHT) for _ in range(10_000)])
    seconds = {}
    for initialiser in ("full", "ptc1", "ptc2", "uniform"):
        space = Run(recipe(initialiser)).space
        seconds[initialiser] = median(timed(space.create, 10_000, Step(i))[0] for i in range(5))
        row(
            f"10,000 trees aiming at 31 nodes, {initialiser}",
            "budwood",
            1000 * seconds[initialiser],
            "",
            "",
        )
    row("10,000 trees aiming at 31 nodes, full", "DEAP", 1000 * peer, peer / seconds["full"], "")


def sizing():
    header("Sizing", "Population", "Seconds")
    for terminals, leaves in ((24, 12), (64, 64), (1000, 12)):
        seconds, size = timed(exact_population_size, terminals, leaves, 12, 0.05)
        row(f"exact, order 12, {terminals:,} terminals, {leaves} leaves", f"{size:.6g}", seconds)
    command = "supply size --terminals 24 --leaves 12 --order 12"
    row(f"budwood {command}", "", in_new_process("-m", "budwood", *command.split()).seconds)
    for columns in (10, 300):
        X = np.random.default_rng(0).normal(size=(columns, 200))
        table = InMemory(Examples({f"x{i}": x for i, x in enumerate(X)}, "y", X[0]))
        for preset in dict.fromkeys((table.preset, "classic")):
            plain, ruled = (
                Recipe(problem=table, preset=preset, population=p, seed=0) for p in (9, "supply")
            )
            Run(plain).space.create(9, Step(0))
            seconds, run = timed(Run, ruled)
            label = f"supply:risk=0.05, {columns} columns, preset {run.recipe.preset}"
            row(label, run.recipe.population, seconds)


def main():
    beside_deap()
    print()
    sizing()
    with tempfile.TemporaryDirectory() as out:
        command = "reproduce", "building-block-supply", "--repeats", 0, "--out", out
        print(f"\nFigures 2 to 6: {in_new_process('-m', 'budwood', *command).seconds:.1f} s")
