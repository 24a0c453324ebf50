"""The neutral components, offered through the same hooks as any plugin's."""

import attrs
import numpy as np

from budwood.archive import Archive, pareto_front
from budwood.arrays import Floats, Ints
from budwood.component import parameter
from budwood.contracts import BestOfRun, Ranking, Selection, Survival
from budwood.errors import BudwoodError
from budwood.hookspecs import hookimpl
from budwood.population import Evaluator, Population
from budwood.recipe import Recipe
from budwood.step import Step


def dense_ranks(values: Floats | Ints) -> Ints:
    """0 for the lowest value, 1 for the next, and so on; equal values share a rank."""
    order = values.argsort()
    ordered = values[order]
    ranks = np.zeros(len(values), np.intp)
    ranks[order[1:]] = (ordered[1:] != ordered[:-1]).cumsum()
    return ranks


@attrs.frozen
class ByLoss(Ranking):
    """Lower loss is better, and nothing else counts."""

    name = "loss"

    def rank(self, population: Population, step: Step) -> Ints:
        return dense_ranks(population.losses)


@attrs.frozen
class BestOfThree(Selection):
    """The best of three drawn at random: what a recipe uses if nothing names a selection."""

    def select(self, population: Population, ranks: Ints, count: int, step: Step) -> Ints:
        drawn = step.rng.integers(len(ranks), size=(count, 3))
        return drawn[np.arange(count), ranks[drawn].argmin(axis=1)]


@attrs.frozen
class Generational(Survival):
    """Children replace everyone but the elites."""

    is_trusted = True

    elites: int = parameter(1, help="Individuals of lowest loss that pass unchanged.", at_least=0)

    def check(self, recipe: Recipe, evaluator: Evaluator) -> None:
        if self.elites >= recipe.population_size:
            raise BudwoodError(
                f"A population of {recipe.population} with elites={self.elites} has no room for "
                "children. Raise population, or set the survival to generational:elites=0."
            )

    def children_wanted(self, population: Population) -> int:
        return len(population) - self.elites

    def survive(self, population: Population, children: Population, step: Step) -> Population:
        if not self.elites:
            return children
        # Rescored, or one lucky estimate would hold its place for the rest of the run.
        return population.take(population.fittest(self.elites)).rescored(step).join(children)


@attrs.frozen
class LowestLoss(BestOfRun):
    """The lowest training loss of the whole run, and of those the smallest program."""

    def update(
        self,
        archive: Archive | None,
        population: Population,
        held_out: Evaluator | None,
        step: Step,
    ) -> Archive:
        if archive is not None and population.exact:
            contenders = archive.improved_by(population.losses, population.sizes)
            if not len(contenders):
                return archive
        else:
            contenders = pareto_front(population.losses, population.sizes)
        candidates = population.take(contenders)
        if archive is not None and population.evaluator.scorer.is_noisy:
            candidates = archive.members.join(candidates)
            archive = None
        candidates = candidates.rescored(step)
        return Archive.front(archive, candidates, candidates.losses)


@hookimpl
def budwood_rankings() -> list[type[Ranking]]:
    return [ByLoss]


@hookimpl
def budwood_selections() -> list[type[Selection]]:
    return [BestOfThree]


@hookimpl
def budwood_survivals() -> list[type[Survival]]:
    return [Generational]


@hookimpl
def budwood_best_of_run_policies() -> list[type[BestOfRun]]:
    return [LowestLoss]
