"""Interval arithmetic, to find the expressions that are undefined somewhere near the data.

After Keijzer (2003). A pole between two training rows does no harm in training, and ruins a
prediction later.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from budwood import Floats, Inputs, Ints, Primitive, RandomConstant
from budwood_engine.jit import compiled, inlined
from budwood_engine.primitives import FUNCTIONS

_RULES = (
    *("add", "sub", "mul", "div", "aq", "neg", "square", "abs", "min", "max"),
    *("sqrt", "log", "exp", "tanh", "sin", "cos", "gt", "lt"),
)
ADD, SUB, MUL, DIV, AQ, NEG, SQUARE, ABS, MIN, MAX, SQRT, LOG, EXP, TANH, SIN, COS, GT, LT = range(
    18
)
INPUT, CONSTANT, UNKNOWN = -1, -2, -3

_HUGE = 1e150
_MARGIN = 0.1


def rules_of(primitives: Sequence[Primitive]) -> Ints:
    """The rule for each primitive. One that has none is trusted to be defined, but is unbounded."""

    def rule(primitive: Primitive) -> int:
        if isinstance(primitive, Inputs | RandomConstant):
            return INPUT if isinstance(primitive, Inputs) else CONSTANT
        is_known = primitive.name in _RULES and primitive == FUNCTIONS[primitive.name]
        return _RULES.index(primitive.name) if is_known else UNKNOWN

    return np.array(list(map(rule, primitives)), np.intp)


def widened_ranges(columns: NDArray[Any]) -> Floats:
    """Each column's least and greatest value, moved out by a tenth, but never across zero."""
    low, high = columns.min(axis=1).astype(np.float64), columns.max(axis=1).astype(np.float64)
    margin = _MARGIN * (high - low)
    lowest = np.where(low >= 0, np.maximum(low - margin, low / 2), low - margin)
    highest = np.where(high <= 0, np.minimum(high + margin, high / 2), high + margin)
    return np.column_stack((lowest, highest))


@inlined
def _product(a: float, b: float, c: float, d: float) -> tuple[float, float]:
    return min(a * c, a * d, b * c, b * d), max(a * c, a * d, b * c, b * d)


@inlined
def _apply(rule: int, a: float, b: float, c: float, d: float) -> tuple[float, float]:
    """The bounds of a function on [a, b] and [c, d], or NaN if it is undefined anywhere there."""
    nearest, farthest = max(a, -b, 0.0), max(-a, b)
    if rule == ADD:
        return a + c, b + d
    if rule == SUB:
        return a - d, b - c
    if rule == MUL:
        return _product(a, b, c, d)
    if rule == DIV:
        return (math.nan, math.nan) if c <= 0 <= d else _product(a, b, 1 / d, 1 / c)
    if rule == AQ:
        return min(a, 0.0), max(b, 0.0)
    if rule == NEG:
        return -b, -a
    if rule == SQUARE:
        return nearest * nearest, farthest * farthest
    if rule == ABS:
        return nearest, farthest
    if rule == MIN:
        return min(a, c), min(b, d)
    if rule == MAX:
        return max(a, c), max(b, d)
    if rule == SQRT:
        return (math.sqrt(a), math.sqrt(b)) if a >= 0 else (math.nan, math.nan)
    if rule == LOG:
        return (math.log(a), math.log(b)) if a > 0 else (math.nan, math.nan)
    if rule == EXP:
        return (math.exp(a), math.exp(b)) if b < 88 else (math.nan, math.nan)
    if rule == TANH:
        return math.tanh(a), math.tanh(b)
    if rule in (SIN, COS):
        return -1.0, 1.0
    return (0.0, 1.0) if rule in (GT, LT) else (-_HUGE, _HUGE)


@compiled
def bounds(vertices: NDArray[Any], rules: Ints, ranges: Floats) -> Floats:
    """The least and greatest value of each vertex, or NaN if it may be undefined."""
    found = np.empty((len(vertices), 2))
    for index in range(len(vertices)):
        vertex = vertices[index]
        rule = rules[vertex.symbol]
        if rule == INPUT:
            low, high = ranges[int(vertex.value), 0], ranges[int(vertex.value), 1]
        elif rule == CONSTANT:
            low = high = vertex.value
        else:
            first = vertex.first
            second = first if vertex.second < 0 else vertex.second
            third = first if vertex.third < 0 else vertex.third
            rule = SQUARE if rule == MUL and first == second else rule
            a, b, c, d = found[first, 0], found[first, 1], found[second, 0], found[second, 1]
            low, high = _apply(rule, a, b, c, d)
            if math.isnan(low + a + c + found[third, 0]):
                low = high = math.nan
            else:
                low, high = max(low, -_HUGE), min(high, _HUGE)
        found[index, 0], found[index, 1] = low, high
    return found
