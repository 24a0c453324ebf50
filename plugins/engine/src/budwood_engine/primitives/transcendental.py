"""Exponentials, logarithms, waves and their inverses."""

import math
from typing import Any

from budwood_engine.primitives.defining import UNDEFINED, Interval, built_in
from budwood_engine.primitives.forms import Form, c_helper, python_helper


def _by_name(name: str, in_latex: str = "", **others: Form | str) -> dict[str, Any]:
    """The forms of a function that every language has, under its usual name, but for `others`."""
    return {
        "python": f"math.{name}({{0}})",
        "c": f"{name}({{0}})",
        "sql": f"{name.upper()}({{0}})",
        "excel": f"{name.upper()}({{0}})",
        "latex": rf"\{in_latex or name}\left({{0}}\right)",
        "sympy": f"sympy.{name}({{0}})",
        **others,
    }


def _where(name: str, test: str) -> Form:
    """Python raises outside a function's domain."""
    return python_helper(name, 1, f"return math.{name}(a) if {test} else math.nan")


def _exp_bounds(low: float, high: float) -> Interval:
    return (math.exp(low), math.exp(high)) if high < 709.0 else UNDEFINED


@built_in(
    bounds=_exp_bounds,
    slopes=("exp(a)",),
    **_by_name(
        "exp",
        python=_where("exp", "a < 709"),
        c=c_helper("modest_exp", 1, "a < 709 ? exp(a) : NAN"),
        sql="CASE WHEN {0} < -708 THEN 0.0 WHEN {0} < 709 THEN EXP({0}) END",
    ),
)
def exp(a: float) -> float:
    """Exponential; undefined from 709, where it nears the largest float64."""
    return math.exp(a) if a < 709.0 else math.nan


def _log_bounds(low: float, high: float) -> Interval:
    return (math.log(low), math.log(high)) if low > 0.0 else UNDEFINED


@built_in(
    bounds=_log_bounds,
    slopes=("1 / a",),
    python=_where("log", "a > 0"),
    c=c_helper("positive_log", 1, "a > 0 ? log(a) : NAN"),
    sql="CASE WHEN {0} > 0 THEN LN({0}) END",
    excel="LN({0})",
    latex=r"\ln\left({0}\right)",
    sympy="sympy.log({0})",
)
def log(a: float) -> float:
    """Natural logarithm, unprotected."""
    return math.log(a) if a > 0.0 else math.nan


def _protected_log_bounds(low: float, high: float) -> Interval:
    nearest, farthest = max(low, -high, 0.001), max(-low, high)
    return math.log(nearest), math.log(farthest if nearest > 0.001 else max(farthest, 1.0))


@built_in(bounds=_protected_log_bounds)
def plog(a: float) -> float:
    """Protected logarithm: that of the magnitude, and 0 where the magnitude is under 0.001."""
    return 0.0 if abs(a) < 0.001 else math.log(abs(a))


def _reaches(low: float, high: float, point: float, period: float) -> bool:
    """Whether the interval holds the point, or any whole number of periods from it."""
    return low + (point - low) % period <= high


def _sine_bounds(low: float, high: float) -> Interval:
    a, b = math.sin(low), math.sin(high)
    least = -1.0 if _reaches(low, high, -math.pi / 2, 2 * math.pi) else min(a, b)
    return least, 1.0 if _reaches(low, high, math.pi / 2, 2 * math.pi) else max(a, b)


@built_in(
    bounds=_sine_bounds,
    slopes=("cos(a)",),
    **_by_name("sin", python=_where("sin", "math.isfinite(a)")),
)
def sin(a: float) -> float:
    """Sine."""
    return math.sin(a)


def _cosine_bounds(low: float, high: float) -> Interval:
    a, b = math.cos(low), math.cos(high)
    least = -1.0 if _reaches(low, high, math.pi, 2 * math.pi) else min(a, b)
    return least, 1.0 if _reaches(low, high, 0.0, 2 * math.pi) else max(a, b)


@built_in(
    bounds=_cosine_bounds,
    slopes=("-sin(a)",),
    **_by_name("cos", python=_where("cos", "math.isfinite(a)")),
)
def cos(a: float) -> float:
    """Cosine."""
    return math.cos(a)


def _tanh_bounds(low: float, high: float) -> Interval:
    return math.tanh(low), math.tanh(high)


@built_in(bounds=_tanh_bounds, slopes=("1 - square(tanh(a))",), **_by_name("tanh"))
def tanh(a: float) -> float:
    """Hyperbolic tangent."""
    return math.tanh(a)


def _asin_bounds(low: float, high: float) -> Interval:
    return (math.asin(low), math.asin(high)) if low >= -1.0 and high <= 1.0 else UNDEFINED


@built_in(
    bounds=_asin_bounds,
    slopes=("1 / sqrt(1 - square(a))",),
    **_by_name(
        "asin",
        "arcsin",
        python=_where("asin", "abs(a) <= 1"),
        sql="CASE WHEN ABS({0}) <= 1 THEN ASIN({0}) END",
    ),
)
def asin(a: float) -> float:
    """Inverse sine. It runs without vector instructions."""
    return math.asin(a)


def _atan_bounds(low: float, high: float) -> Interval:
    return math.atan(low), math.atan(high)


@built_in(bounds=_atan_bounds, slopes=("1 / (1 + square(a))",), **_by_name("atan", "arctan"))
def atan(a: float) -> float:
    """Inverse tangent. It runs without vector instructions."""
    return math.atan(a)


def _erf_bounds(low: float, high: float) -> Interval:
    return math.erf(low), math.erf(high)


@built_in(
    bounds=_erf_bounds,
    slopes=(f"{2 / math.sqrt(math.pi)!r} * exp(-square(a))",),
    python="math.erf({0})",
    c="erf({0})",
    excel="ERF({0})",
    latex=r"\operatorname{{erf}}\left({0}\right)",
    sympy="sympy.erf({0})",
)
def erf(a: float) -> float:
    """The error function, which standard SQL lacks. It runs without vector instructions."""
    return math.erf(a)
