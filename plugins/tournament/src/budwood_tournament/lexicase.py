"""Epsilon-lexicase selection, which judges by single cases instead of their mean."""

import attrs
import numpy as np

from budwood import (
    BudwoodError,
    Evaluator,
    Floats,
    Ints,
    Population,
    Recipe,
    Selection,
    Step,
    parameter,
)
from budwood_tournament import sampling
from budwood_tournament.down_sampling import SampleScorer
from budwood_tournament.wrapping import offers

_MOST_INDIVIDUALS = 20_000
"""Every parent starts from the whole population, so the time grows with its square."""

_MOST_ERRORS = 100_000_000
_CELLS_IN_A_BATCH = 1 << 21
_WORST_ERROR = 1e300
"""Stands in for an infinite error, of which no deviation can be taken."""


@attrs.frozen
class EpsilonLexicase(Selection):
    """Take the cases in random order, each time keeping those within epsilon of the best left.

    This is the semi-dynamic form: epsilon comes from the population, the best from the pool.
    """

    paper = "La Cava et al. 2016, 2019"

    epsilon: float | None = parameter(
        None,
        help="By default each case's median absolute deviation; 0 gives plain lexicase.",
        at_least=0,
    )

    def check(self, recipe: Recipe, evaluator: Evaluator) -> None:
        self._require_room(recipe.population_size)
        scorer = evaluator.scorer
        if not offers(scorer, "case_errors"):
            raise BudwoodError(
                f"{self.name!r} needs errors by case, and {recipe.fitness.name!r} gives none."
            )
        cases = scorer.sample if isinstance(scorer, SampleScorer) else len(evaluator.cases)
        if recipe.population_size * cases > _MOST_ERRORS:
            raise BudwoodError(
                f"{self.name!r} holds population × cases errors, {_MOST_ERRORS:,} at most. "
                "Lower population, or use the fitness down-sampled."
            )

    def select(self, population: Population, ranks: Ints, count: int, step: Step) -> Ints:
        self._require_room(len(population))
        # One who fails on any case ranks last, however well it does on the others.
        eligible = np.isfinite(population.losses).nonzero()[0]
        if not len(eligible) or not count:
            return step.rng.integers(len(population), size=count)
        errors = np.minimum(_case_errors(population.take(eligible), step), _WORST_ERROR)

        # Those with the same errors stand or fall together, so one runs for them all.
        seen: dict[bytes, int] = {}
        groups = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in errors], np.intp)
        by_case = np.ascontiguousarray(errors.T)
        tolerances = self._tolerances(by_case)
        by_case = by_case.take(np.unique(groups, return_index=True)[1], axis=1)

        batch = max(_CELLS_IN_A_BATCH // max(by_case.shape), 1)
        chosen = [
            _survivors(by_case, tolerances, np.bincount(groups), min(batch, left), step.rng)
            for left in range(count, 0, -batch)
        ]
        return eligible[sampling.members_of(groups, np.concatenate(chosen), step.rng)]

    def _require_room(self, individuals: int) -> None:
        if individuals > _MOST_INDIVIDUALS:
            raise BudwoodError(
                f"{self.name!r} takes a population of {_MOST_INDIVIDUALS:,} at most."
            )

    def _tolerances(self, by_case: Floats) -> Floats:
        if self.epsilon is not None:
            return np.full(len(by_case), self.epsilon)
        return _medians(np.abs(by_case - _medians(by_case)[:, None]))


def _medians(rows: Floats) -> Floats:
    """Of each row. NumPy sorts with vector instructions, which is quicker than its median."""
    ordered, length = np.sort(rows), rows.shape[1]
    return (ordered[:, (length - 1) // 2] + ordered[:, length // 2]) / 2


def _case_errors(population: Population, step: Step) -> Floats:
    """On all cases or, under a down-sampled fitness, on the sample that scored this population."""
    evaluator = population.evaluator
    if isinstance(evaluator.scorer, SampleScorer):
        sampled = evaluator.scorer.of_generation(step.seed, max(step.generation - 1, 0))
        population = attrs.evolve(population, evaluator=attrs.evolve(evaluator, scorer=sampled))
    return population.case_errors()


def _survivors(
    by_case: Floats, tolerances: Floats, members: Ints, count: int, rng: np.random.Generator
) -> Ints:
    """The group that is left by each of `count` orders of the cases, all filtered side by side."""
    first, *later = sampling.shuffles(len(by_case), count, rng).T
    chosen = np.empty(count, np.intp)
    # The pools of the undecided events lie end to end in `pooled`; `sizes` says where they part.
    errors = by_case[first]
    is_kept = errors <= (errors.min(axis=1) + tolerances[first])[:, None]
    events, sizes = np.arange(count), is_kept.sum(axis=1)
    pooled = np.flatnonzero(is_kept) - (events * len(members)).repeat(sizes)
    for case_of_event in later:
        if (is_decided := sizes == 1).any():
            is_winner = is_decided.repeat(sizes)
            chosen[events[is_decided]] = pooled[is_winner]
            events, sizes, pooled = events[~is_decided], sizes[~is_decided], pooled[~is_winner]
            if not len(events):
                return chosen
        cases, starts = case_of_event[events], sizes.cumsum() - sizes
        errors = by_case.take((cases * len(members)).repeat(sizes) + pooled)
        is_kept = errors <= (np.minimum.reduceat(errors, starts) + tolerances[cases]).repeat(sizes)
        sizes, pooled = np.add.reduceat(is_kept, starts, dtype=np.intp), pooled[is_kept]

    # The cases have run out: every individual still in a pool has the same chance.
    edges = members[pooled].cumsum()
    ends = edges[sizes.cumsum() - 1]
    tickets = rng.integers(np.append(0, ends[:-1]), ends)
    chosen[events] = pooled[edges.searchsorted(tickets, side="right")]
    return chosen
