"""Comparisons, choices and steps. As truth values, numbers above zero are true."""

import math

from budwood_engine.primitives.defining import Interval, built_in
from budwood_engine.primitives.forms import Binding, Form, c_helper, python_helper

# In SQL these use CASE, not LEAST and GREATEST, which some databases lack and others let skip NULL.


def _least_bounds(a_low: float, a_high: float, b_low: float, b_high: float) -> Interval:
    return min(a_low, b_low), min(a_high, b_high)


@built_in(
    bounds=_least_bounds,
    slopes=("a < b", "not(a < b)"),
    python=python_helper("lesser", 2, "return a if a < b or a != a else b"),
    c=c_helper("lesser", 2, "a < b || isnan(a) ? a : b"),
    sql="CASE WHEN {0} < {1} THEN {0} WHEN {0} >= {1} THEN {1} END",
    excel="MIN({0},{1})",
    latex=r"\min\left({0}, {1}\right)",
    sympy="sympy.Min({0}, {1})",
)
def min_(a: float, b: float) -> float:
    """The lesser of two."""
    lesser = a if a < b else b
    return lesser if a == a else a


def _greatest_bounds(a_low: float, a_high: float, b_low: float, b_high: float) -> Interval:
    return max(a_low, b_low), max(a_high, b_high)


@built_in(
    bounds=_greatest_bounds,
    slopes=("a > b", "not(a > b)"),
    python=python_helper("greater", 2, "return a if a > b or a != a else b"),
    c=c_helper("greater", 2, "a > b || isnan(a) ? a : b"),
    sql="CASE WHEN {0} > {1} THEN {0} WHEN {0} <= {1} THEN {1} END",
    excel="MAX({0},{1})",
    latex=r"\max\left({0}, {1}\right)",
    sympy="sympy.Max({0}, {1})",
)
def max_(a: float, b: float) -> float:
    """The greater of two."""
    greater = a if a > b else b
    return greater if a == a else a


def _truth_bounds(a_low: float, a_high: float, b_low: float, b_high: float) -> Interval:
    return 0.0, 1.0


@built_in(
    infix=">",
    bounds=_truth_bounds,
    slopes=("0", "0"),
    python=python_helper("above", 2, "return 1.0 if a > b else 0.0 if a <= b else math.nan"),
    c=c_helper("above", 2, "a > b ? 1 : a <= b ? 0 : NAN"),
    sql="CASE WHEN {0} > {1} THEN 1.0 WHEN {0} <= {1} THEN 0.0 END",
    excel=Form("IF({0}>{1},1,0)", needs=(Binding.SUM, Binding.SUM)),
    latex=r"\left[{0} > {1}\right]",
    # Not Piecewise, whose branches SymPy carries into a divisor or a test, taken or not.
    sympy=Form("sympy.Heaviside({0} - {1}, 0)", needs=(Binding.SUM, Binding.PRODUCT)),
)
def gt(a: float, b: float) -> float:
    """1 if a is greater than b, else 0."""
    return 1.0 if a > b else 0.0 if a <= b else math.nan


@built_in(infix="<", latex=r"\left[{0} < {1}\right]")
def lt(a: float, b: float) -> float:
    """1 if a is less than b, else 0."""
    return gt(b, a)


def _choice_bounds(
    a_low: float, a_high: float, b_low: float, b_high: float, c_low: float, c_high: float
) -> Interval:
    return min(b_low, c_low), max(b_high, c_high)


_SYMPY_CHOICE = """class choice(sympy.Function):
    \"\"\"The second argument if the first is above zero, else the third.\"\"\"

    @classmethod
    def eval(cls, test, a, b):
        if test.is_comparable:
            return a if test > 0 else b

    def fdiff(self, argindex=1):
        return choice(self.args[0], int(argindex == 2), int(argindex == 3))

    @staticmethod
    def _imp_(test, a, b):
        import numpy

        return numpy.where(test > 0, a, b)"""


@built_in(
    bounds=_choice_bounds,
    slopes=("0", "a > 0", "not(a)"),
    python=python_helper("either", 3, "return b if a > 0 else c if a <= 0 else math.nan"),
    c=c_helper("either", 3, "a > 0 ? b : a <= 0 ? c : NAN"),
    sql="CASE WHEN {0} > 0 THEN {1} WHEN {0} <= 0 THEN {2} END",
    excel="IF({0}>0,{1},{2})",
    latex=r"\begin{{cases}}{1} & {0} > 0 \\ {2} & \text{{otherwise}}\end{{cases}}",
    sympy=Form("choice({0}, {1}, {2})", helper=_SYMPY_CHOICE),
)
def if_(condition: float, then: float, otherwise: float) -> float:
    """The second argument if the first is true (above zero), else the third."""
    return then if condition > 0.0 else otherwise if condition <= 0.0 else math.nan


def _floor_bounds(low: float, high: float) -> Interval:
    return low // 1.0, high // 1.0


@built_in(
    bounds=_floor_bounds,
    slopes=("0",),
    python=python_helper("floor", 1, "return a // 1.0"),
    c="floor({0})",
    sql="FLOOR({0})",
    excel="INT({0})",
    latex=r"\left\lfloor {0} \right\rfloor",
    sympy="sympy.floor({0})",
)
def floor(a: float) -> float:
    """The greatest whole number that is no larger."""
    return a // 1.0


@built_in()
def and_(a: float, b: float) -> float:
    """True if both are."""
    return gt(min_(a, b), 0.0)


@built_in()
def or_(a: float, b: float) -> float:
    """True if either is."""
    return gt(max_(a, b), 0.0)


@built_in()
def not_(a: float) -> float:
    """True if its argument is not."""
    return 1.0 - gt(a, 0.0)


@built_in()
def nand(a: float, b: float) -> float:
    """True unless both are."""
    return not_(and_(a, b))


@built_in()
def nor(a: float, b: float) -> float:
    """True if neither is."""
    return not_(or_(a, b))


@built_in()
def xor(a: float, b: float) -> float:
    """True if exactly one is."""
    return abs(gt(a, 0.0) - gt(b, 0.0))
