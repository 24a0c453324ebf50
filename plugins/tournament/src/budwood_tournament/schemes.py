"""The tournament schemes, each a way to draw entrants together with its exact model."""

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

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
from budwood_tournament import models, sampling
from budwood_tournament.models.checks import require_distinct

MOST_ENTRANTS = 100_000_000
"""In all the tournaments of one generation, since they are drawn at once."""


class Model(NamedTuple):
    """What is known exactly of a scheme; the arrays hold a value for one member of each class."""

    win_probability: Floats
    selected_at_least_once: Floats | None = None
    never_sampled: float | None = None

    @classmethod
    def of_independent(
        cls, chances: Floats, tournaments: int, never_sampled: float | None = None
    ) -> Model:
        return cls(chances, models.selected_at_least_once(chances, tournaments), never_sampled)


def size_parameter(default: float = 5, help: str = "Entrants in each tournament.") -> Any:
    return parameter(default, help=help, at_least=1, at_most=1_000_000)


def require_room(size: float, count: int) -> None:
    if size * count > MOST_ENTRANTS:
        raise BudwoodError(
            f"{count:,} tournaments of size={size:,} have over {MOST_ENTRANTS:,} entrants, which "
            "is the most in one generation. Lower size."
        )


class Tournament(Selection):
    """A scheme in which the best entrant wins. Subclasses say how entrants are drawn."""

    @abstractmethod
    def entrants(self, individuals: int, count: int, step: Step) -> Ints:
        """A column of entrants, in random order, for each of `count` tournaments."""

    def select(self, population: Population, ranks: Ints, count: int, step: Step) -> Ints:
        return sampling.winners(self.entrants(len(ranks), count, step), ranks)


@attrs.frozen
class Standard(Tournament):
    """Draw `size` entrants with replacement; the best wins."""

    paper = "Brindle 1981; Fang and Li 2010"

    size: int = size_parameter()

    def entrants(self, individuals: int, count: int, step: Step) -> Ints:
        require_room(self.size, count)
        return sampling.with_replacement(individuals, self.size, count, step.rng)

    def model(self, classes: Ints, tournaments: int) -> Model:
        chances = models.win_probability(classes, self.size)
        return Model.of_independent(chances, tournaments, _missed(classes, self.size * tournaments))


@attrs.frozen
class _Distinct(Tournament):
    """A scheme that never draws anyone twice into one tournament."""

    draw: ClassVar[Any]

    size: int = size_parameter(help="Entrants in each tournament; at most the population.")

    def check(self, recipe: Recipe, evaluator: Evaluator) -> None:
        require_distinct(recipe.population_size, self.size)

    def entrants(self, individuals: int, count: int, step: Step) -> Ints:
        require_distinct(individuals, self.size)
        require_room(self.size, count)
        entrants: Ints = type(self).draw(individuals, self.size, count, step.rng)
        return entrants


@attrs.frozen
class NoReplacement(_Distinct):
    """Draw `size` distinct entrants; all go back before the next tournament."""

    paper = "Xie et al. 2008"
    draw = sampling.without_replacement

    def model(self, classes: Ints, tournaments: int) -> Model:
        return Model.of_independent(
            models.no_replacement_win_probability(classes, self.size),
            tournaments,
            models.no_replacement_never_sampled(int(classes.sum()), self.size, tournaments),
        )


@attrs.frozen
class RoundReplacement(_Distinct):
    """Entrants go back only when too few are left for another tournament."""

    paper = "Xie et al. 2008"
    draw = sampling.in_rounds

    def model(self, classes: Ints, tournaments: int) -> Model:
        return Model(
            models.no_replacement_win_probability(classes, self.size),
            models.round_replacement_selected_at_least_once(classes, self.size, tournaments),
            models.round_replacement_never_sampled(int(classes.sum()), self.size, tournaments),
        )


@attrs.frozen
class FullyCovered(_Distinct):
    """Entrants come from a queue of shuffles, so that everyone takes part equally often."""

    paper = "Xie 2005"
    draw = sampling.from_a_queue

    def model(self, classes: Ints, tournaments: int) -> Model:
        individuals = int(classes.sum())
        if individuals % self.size == 0:
            return RoundReplacement(self.size).model(classes, tournaments)
        unreached = max(individuals - self.size * tournaments, 0) / individuals
        return Model(models.no_replacement_win_probability(classes, self.size), None, unreached)


@attrs.frozen
class Unbiased(_Distinct):
    """Line up `size` permutations of the population; the best at each position wins."""

    paper = "Sokolov and Whitley 2005"
    draw = sampling.in_aligned_permutations

    def model(self, classes: Ints, tournaments: int) -> Model:
        are_pairs = self.size == 2
        return Model(
            models.no_replacement_win_probability(classes, self.size),
            models.unbiased_selected_at_least_once(classes, tournaments) if are_pairs else None,
            0.0 if tournaments >= classes.sum() else None,
        )


@attrs.frozen
class Probabilistic(Tournament):
    """The best entrant wins with chance `p`, failing that the next best, and so on."""

    paper = "Goldberg and Deb 1991; Hingee and Hutter 2008"

    size: int = parameter(2, help="Entrants in each tournament.", at_least=1, at_most=32)
    p: float = parameter(0.75, help="The chance that the best wins.", at_least=0.5, at_most=1)
    weights: tuple[float, ...] = parameter(
        (), help="In place of p: the relative chance of each of the `size` places, best first."
    )

    def __attrs_post_init__(self) -> None:
        if self.weights and len(self.weights) != self.size:
            raise BudwoodError(
                f"'probabilistic' has {len(self.weights)} weights, but size={self.size}. "
                "Give one weight for each entrant."
            )
        if self.weights and not (min(self.weights) >= 0 and 0 < sum(self.weights) < np.inf):
            raise BudwoodError("weights of 'probabilistic' must be at least 0, and not all 0.")

    @property
    def chances(self) -> list[float]:
        """The chance that each place wins, best first."""
        if self.weights:
            return [weight / sum(self.weights) for weight in self.weights]
        reached: list[float] = np.cumprod([1.0] + [1 - self.p] * (self.size - 1)).tolist()
        return [self.p * chance for chance in reached[:-1]] + reached[-1:]

    def entrants(self, individuals: int, count: int, step: Step) -> Ints:
        return Standard(self.size).entrants(individuals, count, step)

    def select(self, population: Population, ranks: Ints, count: int, step: Step) -> Ints:
        entrants = self.entrants(len(ranks), count, step)
        places = sampling.in_proportion(np.array(self.chances), count, step.rng)
        return sampling.winners(entrants, ranks, places)

    def model(self, classes: Ints, tournaments: int) -> Model:
        chances = models.probabilistic_win_probability(classes, self.chances)
        return Model.of_independent(chances, tournaments, _missed(classes, self.size * tournaments))


@attrs.frozen
class FineGrained(Tournament):
    """Standard tournaments of two neighbouring sizes, whose mean is `size`."""

    paper = "Filipović et al. 2000"

    size: float = size_parameter(4.5, "The mean number of entrants.")

    def entrants(self, individuals: int, count: int, step: Step) -> Ints:
        require_room(self.size, count)
        return sampling.of_mean_size(individuals, self.size, count, step.rng)

    def model(self, classes: Ints, tournaments: int) -> Model:
        counts = models.fine_grained_sizes(self.size, tournaments)
        return Model(
            models.fine_grained_win_probability(classes, self.size, tournaments),
            models.fine_grained_selected_at_least_once(classes, self.size, tournaments),
            _missed(classes, sum(size * count for size, count in counts.items())),
        )


@attrs.frozen
class Scheduled(Tournament):
    """Fine-grained tournaments whose mean size moves evenly from `size` to `final_size`."""

    paper = "Fang and Li 2010"

    size: float = size_parameter(2.0, "The mean number of entrants at the start of the run.")
    final_size: float = size_parameter(7.0, "The mean number of entrants at its end.")

    def check(self, recipe: Recipe, evaluator: Evaluator) -> None:
        if not (recipe.generations or recipe.max_evaluations):
            raise BudwoodError(
                "The selection 'scheduled' needs generations or max_evaluations to pace it."
            )

    def at(self, progress: float) -> FineGrained:
        """The scheme in force when this share of the run is done."""
        return FineGrained(self.size + (self.final_size - self.size) * progress)

    def entrants(self, individuals: int, count: int, step: Step) -> Ints:
        return self.at(step.progress).entrants(individuals, count, step)

    def model(self, classes: Ints, tournaments: int) -> Model:
        """At the start of a run."""
        return self.at(0).model(classes, tournaments)


def _missed(classes: Ints, draws: int) -> float:
    individuals = int(classes.sum())
    return models.expected_never_sampled(individuals, 1, draws) / individuals
