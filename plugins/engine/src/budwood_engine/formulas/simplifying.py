"""Algebraic tidying: constants are folded and gathered, and like terms and factors are merged.

Every subexpression is brought to one form, a constant plus a weighted sum of products of powers.
Products of sums are never multiplied out. The result equals the original wherever that is defined.
"""

import math
from collections import Counter
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from budwood import Function
from budwood_engine.formulas.formula import Formula, Leaf, Operator, Variable
from budwood_engine.primitives import arithmetic, logic, transcendental
from budwood_engine.primitives.functions import FUNCTIONS

type _Product = frozenset[tuple[Formula, int]]
"""Factors, each with its exponent."""

INTRODUCED = tuple(
    FUNCTIONS[name]
    for name in ("add", "sub", "mul", "div", "square", "pow", "min", "max", "gt", "lt")
)
"""The functions that a simplified formula may use though the original did not."""

_EXTREME = 1e100
_LARGEST_EXPONENT = 16
_CANCELLED = 1e-12
_AS_GOOD_AS_ONE = 3e-7
"""Weights are fitted in float32, which knows them no better than this."""


class _Sum(NamedTuple):
    constant: float
    terms: dict[_Product, float]


def simplify(formula: Formula, whole: Collection[Formula] = (), negligible: float = 0) -> Formula:
    """An equal formula that is no larger. Sums in `whole`, such as `t - 1.7e9`, are kept intact.

    An intercept that is smaller than `negligible` is dropped.
    """
    if formula.vectors:
        return formula  # Spelled out by component, it would be far larger.

    def combine(operator: Operator, arguments: list[_Sum], is_cautious: bool) -> _Sum:
        result = _combine(operator, arguments)
        if is_cautious and operator not in (FUNCTIONS["add"], FUNCTIONS["sub"]):
            as_given = Formula.call(operator, *map(_write, arguments))
            result = _atom(as_given) if as_given.size < _write(result).size else result
        if len(result.terms) != 1:
            return result
        # Kept beside its variable, a factor of 1e-200 cannot meet another and underflow.
        is_extreme = not 1 / _EXTREME < abs(_commonest_weight(result)) < _EXTREME
        is_whole = is_extreme or (whole and result.constant and _write(result) in whole)
        return _atom(_write(result)) if is_whole else result

    # A step that grows a part mostly pays off further up. If not, do without such steps.
    for is_cautious in (False, True):
        try:
            total = formula.fold(_leaf, partial(combine, is_cautious=is_cautious))
            simpler = _write(
                total._replace(constant=0.0) if abs(total.constant) < negligible else total
            )
        except ArithmeticError, ValueError:
            break
        constants = (token for token in simpler.tokens if isinstance(token, float))
        if all(map(math.isfinite, constants)) and simpler.size <= formula.size:
            return simpler
    return formula


def _leaf(leaf: Leaf) -> _Sum:
    return _atom(Formula.of(leaf)) if isinstance(leaf, Variable) else _Sum(leaf, {})


def _atom(formula: Formula, weight: float = 1.0, constant: float = 0.0) -> _Sum:
    return _Sum(constant, {frozenset([(formula, 1)]): weight})


def _combine(operator: Operator, arguments: list[_Sum]) -> _Sum:
    if isinstance(operator, Function) and not any(argument.terms for argument in arguments):
        return _Sum(float(operator.apply(*(argument.constant for argument in arguments))), {})
    a, b = arguments[0], arguments[-1]
    match operator.apply if isinstance(operator, Function) else None:
        case arithmetic.add:
            return _add(a, b)
        case arithmetic.sub:
            return _add(a, _times(b, -1))
        case arithmetic.neg:
            return _times(a, -1)
        case arithmetic.mul:
            return _multiply(a, b)
        case arithmetic.div:
            return _multiply(a, _power(b, -1))
        case arithmetic.square:
            return _power(a, 2)
        case arithmetic.pow_ if (
            not b.terms and b.constant % 1 == 0 and abs(b.constant) <= _LARGEST_EXPONENT
        ):
            return _power(a, int(b.constant))
        case arithmetic.abs_:
            return _atom(_of_unit_weight(operator, a, is_even=True), abs(_commonest_weight(a)))
        case arithmetic.sqrt:
            return _atom(_of_unit_weight(operator, a), math.sqrt(abs(_commonest_weight(a))))
        case transcendental.log:
            return _atom(_of_unit_weight(operator, a), 1.0, math.log(abs(_commonest_weight(a))))
        case logic.min_:
            return _extreme(operator, FUNCTIONS["max"], a, b)
        case logic.max_:
            return _extreme(operator, FUNCTIONS["min"], a, b)
        case logic.gt:
            return _test(a, b)
        case logic.lt:
            return _test(a, b, is_less=True)
        case transcendental.exp if abs(a.constant) < 10:
            return _atom(Formula.call("exp", _write(_Sum(0.0, a.terms))), math.exp(a.constant))
    return _atom(Formula.call(operator, *map(_write, arguments)))


def _add(a: _Sum, b: _Sum) -> _Sum:
    def total(x: float, y: float) -> float:
        return 0.0 if abs(x + y) <= _CANCELLED * abs(x) else x + y

    terms = a.terms | {key: total(a.terms.get(key, 0.0), w) for key, w in b.terms.items()}
    return _Sum(total(a.constant, b.constant), {key: w for key, w in terms.items() if w})


def _times(a: _Sum, factor: float) -> _Sum:
    terms = {product: weight * factor for product, weight in a.terms.items() if factor}
    return _Sum(a.constant * factor, terms)


def _over(a: _Sum, divisor: float) -> _Sum:
    """Unlike multiplying by the reciprocal, this makes a weight equal to the divisor exactly 1."""
    return _Sum(a.constant / divisor, {product: w / divisor for product, w in a.terms.items()})


def _commonest_weight(a: _Sum) -> float:
    """The weight that, taken out as a factor, leaves the most terms with none."""
    counts = Counter(map(abs, a.terms.values()))
    return max(a.terms.values(), key=lambda weight: counts[abs(weight)])


def _as_product(a: _Sum) -> tuple[float, _Product]:
    weight = _commonest_weight(a)
    if len(a.terms) == 1 and not a.constant:
        return weight, next(iter(a.terms))
    return weight, frozenset([(_write(_over(a, weight)), 1)])


def _multiply(a: _Sum, b: _Sum) -> _Sum:
    if not (a.terms and b.terms):
        return _times(a, b.constant) if a.terms else _times(b, a.constant)
    (left_weight, left), (right_weight, right) = _as_product(a), _as_product(b)
    exponents = Counter(dict(left))
    exponents.update(dict(right))
    product = frozenset((factor, n) for factor, n in exponents.items() if n)
    weight = left_weight * right_weight
    return _Sum(0.0, {product: weight}) if product else _Sum(weight, {})


def _power(a: _Sum, exponent: int) -> _Sum:
    if not (a.terms and exponent):
        return _Sum(a.constant**exponent, {})
    weight, product = _as_product(a)
    return _Sum(0.0, {frozenset((factor, n * exponent) for factor, n in product): weight**exponent})


def _of_unit_weight(operator: Operator, a: _Sum, is_even: bool = False) -> Formula:
    """A call whose argument has been divided by its scale and, for an even function, its sign."""
    weight = _commonest_weight(a)
    return Formula.call(operator, _write(_over(a, weight if is_even else abs(weight))))


def _sides(a: _Sum, b: _Sum) -> tuple[Formula, Formula]:
    """Move the left side's weight and constant to the right: `2*x + 1` and `7` become `x` and
    `3`."""
    weight = _commonest_weight(a)
    left = _write(_over(_Sum(0.0, a.terms), weight))
    return left, _write(_over(_add(b, _Sum(-a.constant, {})), weight))


def _extreme(operator: Operator, opposite: Operator, a: _Sum, b: _Sum) -> _Sum:
    gap = _add(a, _times(b, -1))
    if not gap.terms:
        return a if (gap.constant > 0) == (operator == FUNCTIONS["max"]) else b
    a, b = (a, b) if a.terms else (b, a)
    weight = _commonest_weight(a)
    return _atom(
        Formula.call(operator if weight > 0 else opposite, *_sides(a, b)), weight, a.constant
    )


def _test(a: _Sum, b: _Sum, is_less: bool = False) -> _Sum:
    gap = _add(a, _times(b, -1))
    if not gap.terms:
        return _Sum(float(gap.constant < 0 if is_less else gap.constant > 0), {})
    if not a.terms:
        a, b, is_less = b, a, not is_less
    is_less ^= _commonest_weight(a) < 0
    return _atom(Formula.call("lt" if is_less else "gt", *_sides(a, b)))


def _write(a: _Sum) -> Formula:
    plain = _write_terms(a)
    if len(a.terms) < 2 or abs(weight := _commonest_weight(a)) == 1:
        return plain
    factored = _write_terms(_over(_Sum(0.0, a.terms), weight)).affine(a.constant, weight)
    return factored if factored.size < plain.size else plain


def _write_terms(a: _Sum) -> Formula:
    parts: list[tuple[_Product, float]] = [*a.terms.items()]
    if a.constant or not parts:
        parts.append((frozenset(), a.constant))
    # Something positive goes first, if there is any, so that the rest can be subtracted.
    first = next((index for index, (_, weight) in enumerate(parts) if weight > 0), 0)
    written = _write_product(*parts.pop(first))
    for product, weight in parts:
        sign = "add" if weight > 0 else "sub"
        written = Formula.call(sign, written, _write_product(product, abs(weight)))
    return written


def _write_product(product: _Product, weight: float) -> Formula:
    # Sorted, because the order of a set differs from one process to the next.
    factors = list(product)
    if len(factors) > 1:
        factors.sort(key=lambda pair: (len(pair[0].tokens), str(pair[0])))
    above = [_write_power(factor, n) for factor, n in factors if n > 0]
    below = [_write_power(factor, -n) for factor, n in factors if n < 0]
    if abs(weight - 1) > _AS_GOOD_AS_ONE or not above:
        above.insert(0, Formula.of(weight))
    return Formula.call("div", _chain(above), _chain(below)) if below else _chain(above)


def _write_power(factor: Formula, exponent: int) -> Formula:
    if exponent == 2:
        return Formula.call("square", factor)
    return factor if exponent == 1 else Formula.call("pow", factor, exponent)


def _chain(factors: list[Formula]) -> Formula:
    product = factors[0]
    for factor in factors[1:]:
        product = Formula.call("mul", product, factor)
    return product
