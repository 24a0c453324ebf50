"""Interval arithmetic: the least and the greatest value that a formula can take (Keijzer 2003)."""

import math
from collections.abc import Callable

from budwood import Function
from budwood_engine.formulas.definitions import definition_of, through
from budwood_engine.formulas.formula import Formula, Leaf, Operator, Variable
from budwood_engine.primitives.defining import UNDEFINED, Interval
from budwood_engine.primitives.functions import FUNCTIONS

HUGE = 1e150
"""Stands for no bound at all. The product of two is still finite."""


def bounds_of(formula: Formula, range_of: Callable[[Variable], Interval]) -> Interval:
    """Bounds on the formula while its variables keep to their ranges, or NaN if it may be
    undefined.

    A function with no known bounds counts as unbounded.
    """

    def leaf(token: Leaf) -> _Bounded:
        return token, range_of(token) if isinstance(token, Variable) else (token, token)

    def combine(operator: Operator, arguments: list[_Bounded]) -> _Bounded:
        key = object()
        if operator == FUNCTIONS["mul"] and arguments[0][0] == arguments[1][0]:
            operator, arguments = FUNCTIONS["square"], arguments[:1]
        ends = [end for _, interval in arguments for end in interval]
        if any(map(math.isnan, ends)):
            return key, UNDEFINED
        if isinstance(operator, Function) and operator.bounds:
            try:
                low, high = operator.bounds(*ends)
            except ArithmeticError, ValueError:
                return key, UNDEFINED
            return key, (max(low, -HUGE), min(high, HUGE))
        definition = bounding_definition(operator)
        return through(definition, arguments, leaf, combine) if definition else (key, (-HUGE, HUGE))

    return formula.fold(leaf, combine)[1]


type _Bounded = tuple[object, Interval]
"""What a value is, so that a product can tell when it is a square, and its bounds."""


def bounding_definition(operator: Operator) -> Formula | None:
    """A function's definition, with each branch told what its test has ruled out.

    So `sqrt(a) if a > 0 else 0` is seen to be defined everywhere, as `sqrt(max(a, 0))` is.
    """

    def combine(operator: Operator, arguments: list[Formula]) -> Formula:
        if operator != FUNCTIONS["if"]:
            return Formula.call(operator, *arguments)
        test, then, otherwise = arguments
        above, below = test.operands if test.tokens[-1] == FUNCTIONS["gt"] else (test, _ZERO)
        if below.variables and above.variables:
            above, below = Formula.call("sub", above, below), _ZERO
        value, limit = (above, below) if above.variables else (below, above)
        if_true, if_false = ("max", "min") if above.variables else ("min", "max")
        then = _replaced(then, value, Formula.call(if_true, value, limit))
        otherwise = _replaced(otherwise, value, Formula.call(if_false, value, limit))
        return Formula.call(operator, test, then, otherwise)

    definition = definition_of(operator)
    return definition and definition.fold(Formula.of, combine)


_ZERO = Formula.of(0)


def _replaced(formula: Formula, old: Formula, new: Formula) -> Formula:
    def swapped(part: Formula) -> Formula:
        return new if part == old else part

    return formula.fold(
        lambda leaf: swapped(Formula.of(leaf)),
        lambda operator, arguments: swapped(Formula.call(operator, *arguments)),
    )
