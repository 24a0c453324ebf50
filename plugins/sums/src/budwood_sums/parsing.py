"""From a user's formula to the terms of a sum, over the columns as the search sees them."""

from collections.abc import Sequence
from itertools import chain

from budwood import Primitive, unknown
from budwood_engine import FUNCTIONS, Dataset, Formula, Leaf, Operator, Variable, parse_formula

_ADD, _SUB, _MUL, _DIV, _NEG = (FUNCTIONS[name] for name in ("add", "sub", "mul", "div", "neg"))

type _Terms = tuple[Formula, list[Formula]]
"""A subexpression whole, and as the terms of which it is a weighted sum."""


def parse_sums(
    text: str, primitives: Sequence[Primitive], training: Dataset
) -> list[list[Formula]]:
    """The terms of the formula on each line. An input is known by its name, or as it prints."""
    index_of = {variable.key: index for index, variable in enumerate(training.variables)}
    for index, variable in enumerate(training.variables):
        index_of.setdefault(variable.name, index)

    def scaled(variable: Variable) -> Formula:
        if variable.name not in index_of:
            raise unknown("input", variable.name, index_of)
        index = index_of[variable.name]
        known = Formula.of(training.variables[index])
        return known.affine(training.shifts[index], training.scales[index])

    formulas = (parse_formula(line, primitives).substitute(scaled) for line in text.splitlines())
    return [formula.fold(_leaf, _combine)[1] for formula in formulas]


def _leaf(leaf: Leaf) -> _Terms:
    return Formula.of(leaf), [Formula.of(leaf)] * isinstance(leaf, Variable)


def _combine(operator: Operator, arguments: list[_Terms]) -> _Terms:
    wholes, terms = zip(*arguments, strict=True)
    is_scaling = (operator == _MUL and not all(terms)) or (operator == _DIV and not terms[1])
    is_linear = operator in (_ADD, _SUB, _NEG) or is_scaling or not any(terms)
    whole = _without_powers(operator, *wholes)
    return whole, [*chain(*terms)] if is_linear else [whole]


def _without_powers(operator: Operator, *arguments: Formula) -> Formula:
    """A call, with signs and small powers spelt in the functions that a search usually has."""
    first, exponent = arguments[0], arguments[-1].tokens
    if operator == _NEG:
        return Formula.call("mul", -1, first)
    if operator == FUNCTIONS["lt"]:
        return Formula.call("gt", *reversed(arguments))
    if operator != FUNCTIONS["pow"] or exponent not in [(float(n),) for n in range(1, 9)]:
        return Formula.call(operator, *arguments)
    power = first
    for _ in range(int(str(arguments[1])) - 1):
        power = Formula.call("mul", power, first)
    return power
