"""The ways in which an edit can wrap a subtree, written as formulas.

`s` is the subtree, and `u` a variable or a small subtree. The other letters are constants taken
from the values of the two on the data, so that a wrap means the same in any units:

    q, p    the values of s and of u on a random row
    t       s / u on that row
    k       about ±1 / deviation of s
    r       about ±deviation of s / deviation of u
    m, n    somewhat more than it takes to make s, or u, positive
    a, b    a little above q and p: a test at a value that rows have would hang on its last bit
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import Floats, Function, Ints, Primitive, Programs, RandomConstant
from budwood_engine import Formula, Leaf, Operator, Variable, parse_formula
from budwood_trees.nodes import NODE

LETTERS = "suqptkrmnab"
"""In a template, the symbol of letter number i is -1 - i."""

WEIGHTS = {
    "s * u": 3.0,
    "s / u": 2.0,
    "u / s": 0.7,
    "s + u": 0.7,
    "s - u": 0.7,
    "s + r * u": 2.0,
    "s + m": 0.3,
    "s - q": 0.3,
    "s * (u - p)": 1.5,
    "s / (u + n)": 1.0,
    "s * (u > b)": 0.3,
    "min(s, q)": 1.5,
    "max(s, q)": 1.5,
    "min(s, u)": 0.3,
    "max(s, u)": 0.3,
    "min(s, t * u)": 0.5,
    "max(s, t * u)": 0.5,
    "s > a": 1.0,
    "abs(s - q)": 0.8,
    "square(s)": 0.7,
    "square(s - q)": 0.7,
    "sqrt(s)": 1.0,
    "log(s)": 0.7,
    "log(s + m)": 0.7,
    "tanh(k * s)": 0.5,
    "tanh(k * (s - q))": 0.7,
    "exp(k * s)": 0.7,
}

_FOR_ANY_FUNCTION = {1: ("s", "k * s"), 2: ("s, u", "s, q"), 3: ("s, u, p", "s - q, u, p")}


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
        needs_constant = any(variable.name not in "su" for variable in formula.variables)
        return set(_operators(formula)) <= set(primitives) and bool(constants or not needs_constant)

    written = ((parse_formula(text), weight) for text, weight in WEIGHTS.items())
    chosen = {formula: weight for formula, weight in written if can_spell(formula)}
    covered = {formula.tokens[-1] for formula in chosen}
    for function in primitives:
        if isinstance(function, Function) and function not in covered:
            texts = (f"{function.name}({given})" for given in _FOR_ANY_FUNCTION[function.arity])
            calls = (parse_formula(text, primitives) for text in texts)
            chosen |= {formula: 1.0 for formula in calls if can_spell(formula)}
    chosen = chosen or {parse_formula("u"): 1.0}

    def leaf(letter: Leaf) -> list[int]:
        assert isinstance(letter, Variable)
        return [-1 - LETTERS.index(letter.name)]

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


def _operators(formula: Formula) -> Iterator[Operator]:
    return (token for token in formula.tokens if isinstance(token, Operator))
