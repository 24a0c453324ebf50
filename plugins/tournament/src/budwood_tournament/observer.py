"""Selection pressure as it turns out in a real run."""

import math

import attrs
import numpy as np

from budwood import Mating, Observer, State, Step
from budwood_tournament import models

_MEASURES = ("loss_of_diversity", "selection_intensity", "parent_quantile", "distinct_ranks")


@attrs.frozen
class SelectionPressure(Observer):
    """Add the loss of diversity and the pressure of each generation's selection to the history."""

    paper = "Motoki 2002; Fang and Li 2010"

    def observe(self, state: State, step: Step) -> None:
        state.history[-1] |= dict.fromkeys(_MEASURES)
        if state.mating is not None and len(state.mating.parents):
            state.history[-1] |= zip(_MEASURES, _measure(state.mating), strict=True)


def _measure(mating: Mating) -> tuple[float, float | None, float, int]:
    population, ranks, parents = mating
    wins, tied = np.bincount(parents, minlength=len(population)), np.bincount(ranks)
    intensity = models.selection_intensity(population.losses, wins)
    quantiles = 1 - (tied.cumsum() - tied / 2) / len(population)
    return (
        float(np.mean(wins == 0)),
        None if math.isnan(intensity) else intensity,
        float(quantiles[ranks[parents]].mean()),
        len(tied),
    )
