"""What a term must earn, in nats, to stay in a sum."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import Floats, Function, Ints, Primitive
from budwood_engine import Dataset
from budwood_engine.evaluation import NONE, operands_of
from budwood_engine.jit import compiled
from budwood_sums.fitting.settings import Settings
from budwood_sums.layout import Weights

_USUAL_PRICES = {0: (1.0, 3.0), 2: (0.4, 1.0), 3: (0.4, 0.6)}
"""Of a variable and of a node, by classes. A classifier's ridge does part of a price's work."""

_NORMAL_KURTOSIS = 3

_MARGIN_OVER_LUCK = 2.0
_MOST_INPUTS_OF_A_TRUTH_TABLE = 16
_DISCOUNT_WITHOUT_NOISE = 0.02


class Prices(NamedTuple):
    variable: float = 0.0
    node: float = 0.0
    constant: float = 0.0
    tail: float = 0.0
    choice: float = 0.0
    """For each time that a term picks one of the inputs, if they are too many for the rows."""

    @classmethod
    def of(cls, settings: Settings, training: Dataset) -> Prices:
        variable, node = _USUAL_PRICES[min(training.classes, 3)]
        discount = _DISCOUNT_WITHOUT_NOISE if is_truth_table(training) else 1.0
        # The best of p useless inputs gains about log p by luck (Chen and Chen 2008).
        inputs, rows = len(training.columns), training.row_weights.sum()
        crowding = float(np.clip(2 * inputs / rows - 1, 0, 1)) if inputs > 10 else 0.0
        return cls(
            discount * variable if settings.variable_price is None else settings.variable_price,
            discount * node if settings.node_price is None else settings.node_price,
            discount * settings.constant_price,
            0.0 if training.classes else settings.tail_price,
            crowding * (math.log(inputs) + _MARGIN_OVER_LUCK),
        )

    def of_terms(self, weights: Weights, kurtoses: Floats) -> Floats:
        other = weights.sizes * self.node + weights.constants * self.constant
        # A term that stands out on a few rows can fit them alone, and explode just past them.
        other = other + self.tail * np.maximum(kurtoses - _NORMAL_KURTOSIS, 0)
        picks = np.maximum((weights.sizes + 1) // 2 - weights.constants, 1)
        # An input that prints as a table of numbers pays for each of them.
        alone = self.variable * np.maximum((weights.sizes - 1) // 2, 1)
        return np.asarray(np.where(weights.is_variable, alone, other) + self.choice * picks)


def is_step(primitive: Primitive) -> bool:
    """Whether a function is flat but for its jumps, as a comparison is."""
    return isinstance(primitive, Function) and set(primitive.slopes) == {"0"}


@compiled
def greatest_below(vertices: NDArray[Any], marked: NDArray[np.int32], values: Floats) -> Floats:
    """For each vertex of a graph, the greatest value of the marked vertices in its subtree."""
    greatest = np.zeros(len(vertices))
    for place in range(len(marked)):
        greatest[marked[place]] = values[place]
    for index in range(len(vertices)):
        if vertices[index].first != NONE:
            a, b, c = operands_of(vertices[index])
            greatest[index] = max(greatest[index], greatest[a], greatest[b], greatest[c])
    return greatest


def small_sample_price(constants: Ints, rows: float) -> Floats:
    """The correction of Hurvich and Tsai (1989), kept finite so that an exact law can still pay
    it."""
    return np.asarray(constants * (constants + 1) / np.maximum(rows - constants - 1, 0.5))


def is_truth_table(cases: Dataset) -> bool:
    """Whether the class follows without fail from inputs of two values, seen in most
    combinations."""
    if not cases.classes or len(cases.columns) > _MOST_INPUTS_OF_A_TRUTH_TABLE:
        return False
    is_high = cases.columns == cases.columns.max(axis=1, keepdims=True)
    if not (is_high | (cases.columns == cases.columns.min(axis=1, keepdims=True))).all():
        return False
    combinations = 2 ** np.arange(len(is_high)) @ is_high
    seen = len(np.unique(combinations))
    is_consistent = seen == len(np.unique(combinations * cases.classes + cases.target))
    return is_consistent and seen > 2 ** len(is_high) / 2
