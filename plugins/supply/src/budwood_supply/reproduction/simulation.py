"""Figures 2 to 6 of Sastry et al. (2003) as numbers: models, exact curves and simulations."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from budwood import Step
from budwood_engine import VARIABLES
from budwood_supply import schemas
from budwood_supply.expression import expressed_schemas
from budwood_supply.order import JOIN, Unitation
from budwood_trees import Trees

_NODES_AT_ONCE = 200_000


class Setting(NamedTuple):
    """Full trees, and what is asked of them: one schema, or its whole partition."""

    terminals: int
    height: int
    order: int
    population: int
    whole_partition: bool

    def chance(self, formula: Callable[[int, int, int, int], float]) -> float:
        leaves = schemas.full_tree_leaves(self.height)
        return formula(self.terminals, leaves, self.order, self.population)

    @property
    def exact(self) -> float:
        whole, one = schemas.exact_partition_success, schemas.exact_schema_supplied
        return self.chance(whole if self.whole_partition else one)

    @property
    def models(self) -> dict[int, float]:
        """The paper's predictions, by the number of their equation."""
        if not self.whole_partition:
            return {11: self.chance(schemas.schema_supplied)}
        formulas = {13: schemas.partition_success, 14: schemas.partition_success_exponential}
        return {equation: self.chance(formula) for equation, formula in formulas.items()}

    def simulate(self, populations: int, step: Step) -> int:
        """In how many of these first generations, from the real initialiser, the event holds.

        Full trees are independent, so a population is drawn in parts, and no further once it holds.
        """
        rows, size = np.zeros(1, np.intp), 2 * schemas.full_tree_leaves(self.height) - 1
        cases = Unitation(self.terminals // 2).cases(rows, rows, "none")
        trees = Trees(size, self.height, "full", (self.height,))
        space = trees.bind((JOIN, VARIABLES), cases)
        wanted = 1 << self.order if self.whole_partition else 1
        # A tree that expresses no schema has the number −1, and so marks a spare last column.
        found, left = np.zeros((populations, (1 << self.order) + 1), bool), self.population
        while left and len(found):
            part = min(left, max(1, _NODES_AT_ONCE // (size * len(found))))
            numbers = expressed_schemas(space.create(part * len(found), step), self.order)
            np.put_along_axis(found, numbers.reshape(len(found), part), True, axis=1)
            found, left = found[~found[:, :wanted].all(axis=1)], left - part
        return populations - len(found)


class Plot(NamedTuple):
    """One of the paper's figures: a panel for each number of terminals, with a curve each."""

    title: str
    order: int
    whole_partition: bool
    terminals: tuple[int, ...]
    heights: tuple[int, ...]
    populations: tuple[int, ...]
    x: str = "population"

    def curves(self, terminals: int) -> dict[str, list[Setting]]:
        def at(height: int, population: int) -> Setting:
            return Setting(terminals, height, self.order, population, self.whole_partition)

        if self.x == "height":
            return {f"n = {n}": [at(h, n) for h in self.heights] for n in self.populations}
        return {f"h = {h}": [at(h, n) for n in self.populations] for h in self.heights}

    @property
    def settings(self) -> list[Setting]:
        return [s for t in self.terminals for curve in self.curves(t).values() for s in curve]


def spaced(least: int, greatest: int, count: int) -> tuple[int, ...]:
    """Up to `count` whole numbers, evenly spaced on a logarithmic axis."""
    return tuple(np.unique(np.geomspace(least, greatest, count).round()).astype(int).tolist())


# The paper's legends and ranges were not available, so these are chosen to span each curve.
PLOTS = {
    2: Plot("X1 is supplied", 1, False, (32,), (1, 2, 3, 4, 5, 6), spaced(1, 100, 12)),
    3: Plot(
        "X1 to X4 are supplied together", 4, False, (32,), (3, 4, 5, 6, 7), spaced(1, 5000, 15)
    ),
    4: Plot("X1 is supplied", 1, False, (32,), tuple(range(1, 11)), (1, 2, 4, 8, 16), x="height"),
    5: Plot("X1 and ~X1 are both supplied", 1, True, (16, 64), (2, 4, 6), spaced(1, 100, 12)),
    6: Plot("All 16 schemas are supplied", 4, True, (16, 32), (4, 5, 6), spaced(16, 1500, 18)),
}


def simulate_figure(number: int, populations: int, seed: int) -> dict[Setting, float]:
    """The share of successes at each point of a figure. Every point has populations of its own."""
    step = Step(seed, f"figure {number}")
    return {s: s.simulate(populations, step) / populations for s in PLOTS[number].settings}
