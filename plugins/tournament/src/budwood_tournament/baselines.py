"""The roulette wheels that tournaments are compared with."""

import attrs
import numpy as np

from budwood import Floats, Ints, Population, Selection, Step, parameter
from budwood_tournament import models, sampling
from budwood_tournament.schemes import Model


def class_losses(classes: Ints) -> Floats:
    """The losses that models and simulations give to classes: …, 2, 1 and, for the best, 0."""
    return np.arange(len(classes) - 1, -1, -1, dtype=np.float64)


@attrs.frozen
class Proportionate(Selection):
    """Chances in proportion to 1 / (1 + loss), or to a maximised score. Ranks play no part."""

    paper = "Holland 1975; Koza 1992"

    def select(self, population: Population, ranks: Ints, count: int, step: Step) -> Ints:
        chances = models.proportionate_probability(population.losses)
        return sampling.in_proportion(chances, count, step.rng)

    def model(self, classes: Ints, tournaments: int) -> Model:
        chances = models.proportionate_probability(class_losses(classes).repeat(classes))
        return Model.of_independent(chances[classes.cumsum() - 1], tournaments)


@attrs.frozen
class LinearRanking(Selection):
    """Chances that rise in a straight line from the worst individual to the best."""

    paper = "Grefenstette and Baker 1989"

    pressure: float = parameter(
        2.0, help="The best's chance, as a multiple of the average.", at_least=1, at_most=2
    )

    def select(self, population: Population, ranks: Ints, count: int, step: Step) -> Ints:
        by_rank = models.linear_ranking_probability(np.bincount(ranks)[::-1], self.pressure)[::-1]
        return sampling.in_proportion(by_rank[ranks], count, step.rng)

    def model(self, classes: Ints, tournaments: int) -> Model:
        chances = models.linear_ranking_probability(classes, self.pressure)
        return Model.of_independent(chances, tournaments)
