"""Selection alone, on populations made to order: exact where there is a model, and simulated."""

import math
from typing import Any, NamedTuple

import attrs
import numpy as np

from budwood import (
    BudwoodError,
    Cases,
    Evaluator,
    Floats,
    Ints,
    Population,
    Programs,
    Scorer,
    Scores,
    Selection,
    Space,
    Step,
    build,
    dense_ranks,
)
from budwood_tournament import models
from budwood_tournament.baselines import class_losses
from budwood_tournament.lexicase import EpsilonLexicase
from budwood_tournament.models.checks import MOST_INDIVIDUALS, class_sizes, require_within
from budwood_tournament.schemes import Model, Tournament

MOST_TRIALS = 1_000_000
_DRAWS_IN_A_SIMULATION = 10_000_000


@attrs.frozen(eq=False)
class Simulation:
    """Means over `trials` generations. The arrays hold a value for one member of each class."""

    trials: int
    win_probability: Floats
    selected_at_least_once: Floats
    loss_of_diversity: float
    standard_error: float
    """Of the loss of diversity."""

    never_sampled: float | None
    """The share that enters no tournament, for a scheme that shows its entrants."""


@attrs.frozen(eq=False)
class Pressure:
    """What a scheme does to a population. Each measure is exact if it can be, or else simulated."""

    scheme: Selection
    classes: Ints
    tournaments: int
    model: Model | None
    simulation: Simulation

    @property
    def win_probability(self) -> Floats:
        return (self.model or self.simulation).win_probability

    @property
    def selected_at_least_once(self) -> Floats:
        exact = self.model.selected_at_least_once if self.model else None
        return self.simulation.selected_at_least_once if exact is None else exact

    @property
    def never_sampled(self) -> float | None:
        exact = self.model.never_sampled if self.model else None
        return self.simulation.never_sampled if exact is None else exact

    @property
    def loss_of_diversity(self) -> float:
        return models.loss_of_diversity(self.classes, self.selected_at_least_once)

    @property
    def selection_frequency(self) -> Floats:
        return models.selection_frequency(self.win_probability, self.tournaments)

    @property
    def selection_intensity(self) -> float:
        """With the classes' losses in even steps."""
        losses = class_losses(self.classes)
        return models.selection_intensity(losses, self.win_probability, self.classes)

    @property
    def exact(self) -> list[str]:
        """The measures that come from the model."""
        known = [key for key in Model._fields if getattr(self.model, key, None) is not None]
        if "win_probability" in known:
            known += ["selection_frequency", "selection_intensity"]
        if "selected_at_least_once" in known:
            known += ["loss_of_diversity"]
        return known


def pressure(
    scheme: Any,
    classes: models.Classes,
    tournaments: int | None = None,
    *,
    trials: int | None = None,
    seed: int = 0,
) -> Pressure:
    """Measure any selection, by name or as an object, on classes of these sizes, worst first.

    There are as many `tournaments` as individuals by default, and fewer `trials` as they grow.
    """
    selection, sizes = build("selection", scheme), class_sizes(classes)
    individuals = int(sizes.sum())
    tournaments = individuals if tournaments is None else tournaments
    require_within(1, MOST_INDIVIDUALS, tournaments=tournaments)
    trials = _trials(trials, _draws(selection, individuals, tournaments), at_most=2000)
    # Never an inherited model, which would describe the parent class's sampler.
    model = vars(type(selection)).get("model")
    return Pressure(
        selection,
        sizes,
        tournaments,
        model(selection, sizes, tournaments) if model else None,
        _simulate(selection, sizes, tournaments, trials, seed),
    )


class Takeovers(NamedTuple):
    """How many trials ended each way, and the mean generations of those that the best filled."""

    taken_over: int
    died_out: int
    undecided: int
    generations: float


def takeovers(
    scheme: Any,
    individuals: int,
    *,
    generations: int = 100,
    trials: int | None = None,
    seed: int = 0,
) -> Takeovers:
    """Apply a selection again and again to a population without ties, and follow its best."""
    selection = build("selection", scheme)
    require_within(2, MOST_INDIVIDUALS, population=individuals)
    require_within(1, MOST_TRIALS, generations=generations)
    trials = _trials(trials, 10 * _draws(selection, individuals, individuals), at_most=500)
    first = _population(np.ones(individuals, np.intp), seed)
    times, died_out = [], 0
    for trial in range(trials):
        population, memory = first, dict[str, Any]()
        for generation in range(1, generations + 1):
            step = Step(seed, f"trial {trial}", generation, generation / generations, memory)
            ranks = dense_ranks(population.losses)
            population = population.take(_parents(selection, population, ranks, individuals, step))
            copies = np.count_nonzero(population.losses == 0)
            if copies == individuals:
                times.append(generation)
                break
            if not copies:
                died_out += 1
                break
    mean = sum(times) / len(times) if times else math.nan
    return Takeovers(len(times), died_out, trials - len(times) - died_out, mean)


def _simulate(
    selection: Selection, classes: Ints, tournaments: int, trials: int, seed: int
) -> Simulation:
    population = _population(classes, seed)
    individuals, ranks = len(population), dense_ranks(population.losses)
    wins, selected = np.zeros((2, individuals))
    losses, missed = [], []
    for trial in range(trials):
        parents = _parents(selection, population, ranks, tournaments, Step(seed, "trial", trial))
        won = np.bincount(parents, minlength=individuals)
        wins += won
        selected += won > 0
        losses.append(1 - np.count_nonzero(won) / individuals)
        if isinstance(selection, Tournament):
            entrants = selection.entrants(individuals, tournaments, Step(seed, "trial", trial))
            missed.append(1 - np.count_nonzero(np.bincount(entrants.ravel())) / individuals)

    def mean_by_class(totals: Floats) -> Floats:
        return np.bincount(ranks, totals)[::-1] / (classes * trials)

    return Simulation(
        trials,
        mean_by_class(wins) / tournaments,
        mean_by_class(selected),
        float(np.mean(losses)),
        float(np.std(losses, ddof=1)) / math.sqrt(trials),
        float(np.mean(missed)) if missed else None,
    )


def _draws(selection: Selection, individuals: int, parents: int) -> int:
    """Roughly what one generation costs, in entrants drawn."""
    if isinstance(selection, EpsilonLexicase):
        return individuals * parents
    size = getattr(selection, "size", 0)
    return max(individuals, parents) * max(int(size) if isinstance(size, float | int) else 0, 5)


def _trials(wanted: int | None, draws: int, at_most: int) -> int:
    trials = min(max(_DRAWS_IN_A_SIMULATION // draws, 2), at_most) if wanted is None else wanted
    require_within(2, MOST_TRIALS, trials=trials)
    return trials


def _parents(
    selection: Selection, population: Population, ranks: Ints, count: int, step: Step
) -> Ints:
    parents = np.asarray(selection.select(population, ranks, count, step))
    is_shaped = parents.shape == (count,) and parents.dtype.kind in "iu"
    if not (is_shaped and parents.min() >= 0 and parents.max() < len(ranks)):
        raise BudwoodError(
            f"The selection {selection.name!r} did not return {count} indices of individuals."
        )
    return parents.astype(np.intp, copy=False)


def _population(classes: Ints, seed: int) -> Population:
    require_within(0, math.inf, seed=seed)
    losses = class_losses(classes).repeat(classes)
    return population_of_losses(Step(seed, "population").rng.permutation(losses))


def population_of_losses(losses: Floats) -> Population:
    """Distinct programs of one node each, whose errors on a single case are these losses."""
    evaluator = Evaluator(_Numbers(), _LookUp(losses), Cases())
    return evaluator.score(evaluator.space.create(len(losses), Step(0)), Step(0))


class _Numbers(Space):
    def create(self, count: int, step: Step) -> Programs:
        return Programs(np.arange(count), np.arange(count + 1))

    def text(self, programs: Programs, index: int) -> str:
        return str(programs.nodes[index])

    def keys(self, programs: Programs) -> Ints:
        return programs.nodes


@attrs.frozen(eq=False)
class _LookUp(Scorer):
    losses: Floats

    def score(self, programs: Programs, step: Step) -> Scores:
        return Scores(self.losses[programs.nodes])

    def outputs(self, programs: Programs) -> Floats:
        return self.losses[programs.nodes, None]

    def case_errors(self, programs: Programs, coefficients: Floats) -> Floats:
        return self.outputs(programs)
