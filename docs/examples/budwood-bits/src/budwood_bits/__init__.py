"""Bit strings for budwood: what this package offers."""

import attrs
import numpy as np

from budwood import Preset, Problem, Selection, hookimpl
from budwood_bits.scoring import Traps
from budwood_bits.strings import Bits, CrossAndFlip


@attrs.frozen
class Duel(Selection):
    """The better of two, drawn at random."""

    def select(self, population, ranks, count, step):
        a, b = step.rng.integers(len(ranks), size=(2, count))
        return np.where(ranks[a] <= ranks[b], a, b)


@attrs.frozen
class OneMax(Problem):
    """Make every bit a one."""

    preset = "one-max"


@attrs.frozen
class Trap(Problem):
    """Make every bit a one, though each block's slope leads to zeros."""

    preset = "trap"


@hookimpl
def budwood_representations():
    return [Bits]


@hookimpl
def budwood_variations():
    return [CrossAndFlip]


@hookimpl
def budwood_fitnesses():
    return [Traps]


@hookimpl
def budwood_selections():
    return [Duel]


@hookimpl
def budwood_problems():
    return [OneMax, Trap]


@hookimpl
def budwood_presets():
    one_max = {"representation": "bits", "fitness": "traps:block=1", "selection": "duel"}
    trap = {
        "preset": "one-max",
        "fitness": "traps:block=4",
        "variation": "cross-and-flip:flips=0.2",
        "population": 2000,
    }
    return [
        Preset("one-max", "A plain genetic algorithm.", one_max),
        Preset("trap", "The same, with enough strings for crossover to join full blocks.", trap),
    ]
