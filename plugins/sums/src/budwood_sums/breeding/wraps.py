"""The ways in which an edit can wrap a subtree, written as formulas.

`s` is the subtree, and `u` a variable or a small subtree. The other names are the `Constants`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import Floats, Function, Ints, Primitive, Programs, RandomConstant
from budwood_engine import Formula, Leaf, Operator, Variable, parse_formula
from budwood_trees import NODE


class Constants(NamedTuple):
    """Taken from the values of s and u on the data, so that a wrap means the same in any units."""

    s_there: float
    """The value of s on a random row."""
    u_there: float
    ratio_there: float
    """s / u on that row."""
    per_s: float
    """About ±1 over the deviation of s."""
    s_per_u: float
    """About ±the deviation of s over that of u."""
    lift_s: float
    """Somewhat more than it takes to make s positive."""
    lift_u: float
    past_s: float
    """A little above `s_there`: a test at a value that rows have would hang on its last bit."""
    past_u: float


SUBTREE, OTHER, FIRST_CONSTANT = -1, -2, -3
"""The symbols of s and u in a template. Those of the constants count down from the last."""

_SYMBOLS = {name: -1 - index for index, name in enumerate(("s", "u", *Constants._fields))}

WEIGHTS = {
    "s * u": 3.0,
    "s / u": 2.0,
    "u / s": 0.7,
    "s + u": 0.7,
    "s - u": 0.7,
    "s + s_per_u * u": 2.0,
    "s + lift_s": 0.3,
    "s - s_there": 0.3,
    "s * (u - u_there)": 1.5,
    "s / (u + lift_u)": 1.0,
    "s * (u > past_u)": 0.3,
    "min(s, s_there)": 1.5,
    "max(s, s_there)": 1.5,
    "min(s, u)": 0.3,
    "max(s, u)": 0.3,
    "min(s, ratio_there * u)": 0.5,
    "max(s, ratio_there * u)": 0.5,
    "s > past_s": 1.0,
    "abs(s - s_there)": 0.8,
    "square(s)": 0.7,
    "square(s - s_there)": 0.7,
    "sqrt(s)": 1.0,
    "log(s)": 0.7,
    "log(s + lift_s)": 0.7,
    "tanh(per_s * s)": 0.5,
    "tanh(per_s * (s - s_there))": 0.7,
    "exp(per_s * s)": 0.7,
}

_FOR_ANY_FUNCTION = {
    1: ("s", "per_s * s"),
    2: ("s, u", "s, s_there"),
    3: ("s, u, u_there", "s - s_there, u, u_there"),
}


class Wraps(NamedTuple):
    nodes: NDArray[Any]
    offsets: Ints
    thresholds: Floats
    """Cumulative probabilities."""
    constant: int
    """The symbol of a constant or, if there is none, one that no node has."""


def wraps_for(primitives: Sequence[Primitive]) -> Wraps:
    """The wraps that these primitives can spell, and plain ones for each function in none."""
    constants = [i for i, p in enumerate(primitives) if isinstance(p, RandomConstant)]

    def can_spell(formula: Formula) -> bool:
        needs_constant = any(_SYMBOLS[v.name] <= FIRST_CONSTANT for v in formula.variables)
        return set(formula.operators) <= set(primitives) and bool(constants or not needs_constant)

    written = ((parse_formula(text), weight) for text, weight in WEIGHTS.items())
    chosen = {formula: weight for formula, weight in written if can_spell(formula)}
    covered = {formula.tokens[-1] for formula in chosen}
    for function in primitives:
        if isinstance(function, Function) and function not in covered:
            texts = (f"{function.name}({given})" for given in _FOR_ANY_FUNCTION[function.arity])
            calls = (parse_formula(text, primitives) for text in texts)
            chosen |= {formula: 1.0 for formula in calls if can_spell(formula)}
    chosen = chosen or {parse_formula("u"): 1.0}

    def leaf(place: Leaf) -> list[int]:
        assert isinstance(place, Variable)
        return [_SYMBOLS[place.name]]

    def call(operator: Operator, arguments: list[list[int]]) -> list[int]:
        return sum(arguments, [primitives.index(operator)])

    packed = Programs.of(np.array([(s, 0, 0) for s in f.fold(leaf, call)], NODE) for f in chosen)
    totals = np.cumsum(list(chosen.values()))
    return Wraps(
        packed.nodes,
        packed.offsets,
        totals / totals[-1],
        constants[0] if constants else len(primitives),
    )
