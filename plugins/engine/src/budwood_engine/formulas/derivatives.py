"""The derivative of a formula, as a formula."""

from functools import cache, reduce
from typing import NamedTuple

from budwood import Function
from budwood_engine.formulas.definitions import definition_of, through
from budwood_engine.formulas.formula import ARGUMENTS, Formula, Leaf, Operator, Variable
from budwood_engine.formulas.parser import parse_formula
from budwood_engine.primitives.functions import FUNCTIONS

_ZERO, _ONE = Formula.of(0), Formula.of(1)
_TESTS = FUNCTIONS["gt"], FUNCTIONS["lt"], FUNCTIONS["not"]
_STEP = parse_formula("6e-6 * (abs(a) + 0.01)")
"""About the cube root of float64's precision, at which a central difference is most accurate."""

_parsed = cache(parse_formula)


class _Dual(NamedTuple):
    value: Formula
    slope: Formula


def derivative(formula: Formula, by: Variable) -> Formula:
    """By the slopes that a function states, or else by its definition, or else by differences."""

    def leaf(token: Leaf) -> _Dual:
        return _Dual(Formula.of(token), _ONE if token == by else _ZERO)

    def combine(operator: Operator, arguments: list[_Dual]) -> _Dual:
        values = [argument.value for argument in arguments]
        has_slopes = isinstance(operator, Function) and operator.slopes
        if not has_slopes and (definition := definition_of(operator)):
            slope = through(definition, arguments, leaf, combine).slope
        else:
            moving = (i for i, argument in enumerate(arguments) if argument.slope != _ZERO)
            parts = [_chained(_partial(operator, values, i), arguments[i].slope) for i in moving]
            parts = [part for part in parts if part != _ZERO]
            slope = reduce(lambda a, b: Formula.call("add", a, b), parts) if parts else _ZERO
        return _Dual(Formula.call(operator, *values), slope)

    return formula.fold(leaf, combine).slope


def _partial(operator: Operator, values: list[Formula], index: int) -> Formula:
    if isinstance(operator, Function) and operator.slopes:
        slope = _parsed(operator.slopes[index], (operator,))
        return slope.substitute(dict(zip(ARGUMENTS, values, strict=False)).__getitem__)
    step = _STEP.substitute(lambda _: values[index])

    def moved(sign: str) -> Formula:
        nudged = Formula.call(sign, values[index], step)
        return Formula.call(operator, *values[:index], nudged, *values[index + 1 :])

    rise = Formula.call("sub", moved("add"), moved("sub"))
    return Formula.call("div", rise, Formula.call("mul", 2, step))


def _chained(outer: Formula, inner: Formula) -> Formula:
    if outer == _ZERO or inner == _ONE:
        return outer
    if outer.tokens[-1] in _TESTS:
        # A branch that is not taken may be undefined, and zero times that would be too.
        return Formula.call("if", outer, inner, 0)
    return inner if outer == _ONE else Formula.call("mul", outer, inner)
