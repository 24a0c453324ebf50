"""Sums, products and powers.

PostgreSQL aborts a whole query if one result overflows or underflows. Where that could happen, the
export uses a function's `guarded_sql` form.
"""

import math

from budwood_engine.primitives.defining import UNDEFINED, Interval, built_in
from budwood_engine.primitives.forms import Binding, Form, c_helper, python_helper

_SUM, _PRODUCT, _SIGNED, _ATOM = Binding.SUM, Binding.PRODUCT, Binding.SIGNED, Binding.ATOM


def _unless_huge(sign: str) -> Form:
    test = "ABS({0}) < 8e307 AND ABS({1}) < 8e307"
    return Form(f"CASE WHEN {test} THEN {{0}} {sign} {{1}} END", needs=(_SUM, _PRODUCT))


def _within_range(result: str, root_is_below: str, first: str = "") -> Form:
    """A product that is 0 below 1e-300 and NULL above 1e300, by a test on its square root."""
    tiny, fits = (root_is_below.replace("LIMIT", limit) for limit in ("1e-150", "1e150"))
    text = f"CASE {first}WHEN {tiny} THEN 0.0 WHEN {fits} THEN {result} END"
    return Form(text, needs=(_PRODUCT, _SIGNED))


def _sum_bounds(a_low: float, a_high: float, b_low: float, b_high: float) -> Interval:
    return a_low + b_low, a_high + b_high


@built_in(
    infix="+",
    bounds=_sum_bounds,
    slopes=("1", "1"),
    everywhere=Form("{0} + {1}", _SUM, (_SUM, _PRODUCT)),
    guarded_sql=_unless_huge("+"),
)
def add(a: float, b: float) -> float:
    """Sum."""
    return a + b


def _difference_bounds(a_low: float, a_high: float, b_low: float, b_high: float) -> Interval:
    return a_low - b_high, a_high - b_low


@built_in(
    infix="-",
    bounds=_difference_bounds,
    slopes=("1", "-1"),
    everywhere=Form("{0} - {1}", _SUM, (_SUM, _PRODUCT)),
    guarded_sql=_unless_huge("-"),
)
def sub(a: float, b: float) -> float:
    """Difference."""
    return a - b


def _product_bounds(a_low: float, a_high: float, b_low: float, b_high: float) -> Interval:
    p, q, r, s = a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high
    return min(p, q, r, s), max(p, q, r, s)


@built_in(
    infix="*",
    bounds=_product_bounds,
    slopes=("b", "a"),
    everywhere=Form("{0} * {1}", _PRODUCT, (_PRODUCT, _SIGNED)),
    guarded_sql=_within_range("{0} * {1}", "SQRT(ABS({0})) * SQRT(ABS({1})) < LIMIT"),
    latex=Form(r"{0} \cdot {1}", _PRODUCT, (_PRODUCT, _ATOM)),
)
def mul(a: float, b: float) -> float:
    """Product."""
    return a * b


def _quotient_bounds(a_low: float, a_high: float, b_low: float, b_high: float) -> Interval:
    if b_low <= 0.0 <= b_high:
        return UNDEFINED
    return _product_bounds(a_low, a_high, 1.0 / b_high, 1.0 / b_low)


def _over(nonzero: Form) -> Form:
    """A quotient whose divisor goes through this form, which makes a zero undefined."""
    text = "{0} / " + nonzero.text.format("{1}")
    return Form(text, _PRODUCT, (_PRODUCT, Binding.LOOSE), nonzero.helper)


@built_in(
    infix="/",
    bounds=_quotient_bounds,
    slopes=("1 / b", "-a / b / b"),
    everywhere=Form("{0} / {1}", _PRODUCT, (_PRODUCT, _SIGNED)),
    python=_over(python_helper("nonzero", 1, "return a or math.nan")),
    c=_over(c_helper("nonzero", 1, "a != 0 ? a : NAN")),
    sql=_over(Form("NULLIF({0}, 0)")),
    guarded_sql=_within_range(
        "{0} / {1}", "SQRT(ABS({0})) < LIMIT * SQRT(ABS({1}))", first="WHEN {1} = 0 THEN NULL "
    ),
    latex=Form(r"\frac{{{0}}}{{{1}}}", _PRODUCT),
)
def div(a: float, b: float) -> float:
    """Quotient, unprotected."""
    return a / b if b != 0.0 else math.nan


def _protected_bounds(a_low: float, a_high: float, b_low: float, b_high: float) -> Interval:
    if b_low >= 0.001 or b_high <= -0.001:
        return _quotient_bounds(a_low, a_high, b_low, b_high)
    largest = max(-1000.0 * a_low, 1000.0 * a_high, 1.0)
    return -largest, largest


@built_in(bounds=_protected_bounds)
def pdiv(a: float, b: float) -> float:
    """Protected quotient: 1 where the divisor's magnitude is under 0.001."""
    return 1.0 if abs(b) < 0.001 else a / b


@built_in()
def aq(a: float, b: float) -> float:
    """Analytic quotient, a / sqrt(1 + b²), which has no pole."""
    return a / math.sqrt(1.0 + b * b)


def _negation_bounds(low: float, high: float) -> Interval:
    return -high, -low


@built_in(bounds=_negation_bounds, slopes=("-1",), everywhere=Form("-{0}", _SIGNED, (_ATOM,)))
def neg(a: float) -> float:
    """Negation."""
    return -a


def _magnitude_bounds(low: float, high: float) -> Interval:
    return max(low, -high, 0.0), max(-low, high)


@built_in(
    bounds=_magnitude_bounds,
    slopes=("(a > 0) - (a < 0)",),
    python="abs({0})",
    c="fabs({0})",
    sql="ABS({0})",
    excel="ABS({0})",
    latex=r"\left|{0}\right|",
    sympy="sympy.Abs({0})",
)
def abs_(a: float) -> float:
    """Magnitude."""
    return abs(a)


def _square_bounds(low: float, high: float) -> Interval:
    nearest, farthest = _magnitude_bounds(low, high)
    return nearest * nearest, farthest * farthest


@built_in(
    bounds=_square_bounds,
    slopes=("2 * a",),
    python=python_helper("square", 1, "return a * a"),
    c=c_helper("square", 1, "a * a"),
    sql="POWER({0}, 2)",
    guarded_sql=_within_range("POWER({0}, 2)", "ABS({0}) < LIMIT"),
    excel="POWER({0},2)",
    latex=Form("{{{0}}}^{{2}}", _SIGNED, (_ATOM,)),
    sympy="sympy.Pow({0}, 2)",
)
def square(a: float) -> float:
    """Square."""
    return a * a


def _root_bounds(low: float, high: float) -> Interval:
    return (math.sqrt(low), math.sqrt(high)) if low >= 0.0 else UNDEFINED


@built_in(
    bounds=_root_bounds,
    slopes=("0.5 / sqrt(a)",),
    python=python_helper("sqrt", 1, "return math.sqrt(a) if a >= 0 else math.nan"),
    c="sqrt({0})",
    sql="CASE WHEN {0} >= 0 THEN SQRT({0}) END",
    excel="SQRT({0})",
    latex=r"\sqrt{{{0}}}",
    sympy="sympy.sqrt({0})",
)
def sqrt(a: float) -> float:
    """Square root, unprotected."""
    return math.sqrt(a)


@built_in()
def psqrt(a: float) -> float:
    """Protected square root: that of the magnitude."""
    return math.sqrt(abs(a))


def _power_bounds(a_low: float, a_high: float, b_low: float, b_high: float) -> Interval:
    is_whole = b_low == b_high and b_low % 1.0 == 0.0
    if (a_low < 0.0 and not is_whole) or (a_low <= 0.0 <= a_high and b_low < 0.0):
        return UNDEFINED
    if is_whole and b_low % 2.0 == 0.0:
        a_low, a_high = _magnitude_bounds(a_low, a_high)
    p, q = math.pow(a_low, b_low), math.pow(a_low, b_high)
    r, s = math.pow(a_high, b_low), math.pow(a_high, b_high)
    return (min(p, q, r, s), max(p, q, r, s)) if math.isfinite(p + q + r + s) else UNDEFINED


@built_in(
    infix="^",
    bounds=_power_bounds,
    slopes=("b * a^(b - 1)", "a^b * log(a)"),
    python=python_helper(
        "power",
        2,
        "try:\n        return math.pow(a, b) if a == a and b == b else math.nan\n"
        "    except (ValueError, OverflowError):\n        return math.nan",
    ),
    c=c_helper("power", 2, "isfinite(pow(a, b)) && !isnan(a) && !isnan(b) ? pow(a, b) : NAN"),
    sql=Form(
        "CASE WHEN {0} = 0 THEN CASE WHEN {1} > 0 THEN 0.0 WHEN {1} = 0 THEN 1.0 END"
        " WHEN {0} < 0 AND {1} <> FLOOR({1}) THEN NULL"
        " WHEN {1} * LN(ABS({0})) < -708 THEN 0.0"
        " WHEN {1} * LN(ABS({0})) < 709 THEN POWER({0}, {1}) END",
        needs=(Binding.LOOSE, _PRODUCT),
    ),
    excel="POWER({0},{1})",
    latex=Form("{{{0}}}^{{{1}}}", _SIGNED, (_ATOM, Binding.LOOSE)),
    sympy="sympy.Pow({0}, {1})",
)
def pow_(a: float, b: float) -> float:
    """Power. It runs without vector instructions."""
    power = math.pow(a, b)
    return power if math.isfinite(power) and a == a and b == b else math.nan
