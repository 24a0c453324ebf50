"""Real runs against the size of the population, which the paper leaves out."""

from typing import NamedTuple

import numpy as np

from budwood import Problem
from budwood_study import Results, Study
from budwood_supply import schemas
from budwood_supply.order import Deception, Unitation

RISK = 0.05
POPULATIONS = (8, 16, 32, 64, 128, 256, 512, 1024, 2048)
GENERATIONS = 50

_CROSSOVER_ALONE = "subtree:crossover=1,regrow=0,swap=0,shrink=0,hoist=0,constant=0,reproduction=0"
"""Mutation would make up for what the first generation lacks."""


class Search(NamedTuple):
    problem: Problem
    blocks: int
    order: int
    height: int

    @property
    def label(self) -> str:
        return f"{self.problem.name}, h = {self.height}"

    @property
    def bound(self) -> int | None:
        """The population that supplies every partition, at an overall risk of `RISK`."""
        terminals, leaves = 2 * self.blocks * self.order, schemas.full_tree_leaves(self.height)
        return schemas.exact_population_size(terminals, leaves, self.order, RISK / self.blocks)

    def successes(self, results: Results) -> list[float]:
        """For each population, the share of runs that reached the optimum."""
        cells = (results.cell(self.label, str(population)) for population in POPULATIONS)
        return [float(np.mean([run.stopped_by == "optimum" for run in cell])) for cell in cells]


SEARCHES = (
    *(Search(Unitation(pairs=16), 16, 1, height) for height in (2, 3)),
    *(Search(Deception(blocks=2, order=4), 2, 4, height) for height in (3, 4)),
)


def study_of_runs(repeats: int, seed: int) -> Study:
    return Study(
        name="Success against population size",
        problems={
            search.label: {
                "problem": search.problem,
                "representation": f"trees:initialiser=full,initial_depths={search.height}",
            }
            for search in SEARCHES
        },
        arms={str(population): {"population": population} for population in POPULATIONS},
        recipe={"variation": _CROSSOVER_ALONE, "generations": GENERATIONS},
        repeats=repeats,
        seed=seed,
        shared_seeds=False,
    )
