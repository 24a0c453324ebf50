"""What a primitive carries, and what is derived for a user's plain function, against plain
Python."""

import itertools
import math
from math import log1p

import numpy as np
import pytest

from budwood import Function
from budwood_engine import (
    ARGUMENTS,
    FUNCTIONS,
    Dataset,
    Formula,
    bounds_of,
    definition_of,
    derivative,
    evaluate,
    parse_formula,
    self_contained,
)
from budwood_engine.evaluation import Intervals
from budwood_trees import Trees

SCALE = 0.5


def softplus(a):
    return a if a > 30 else log1p(math.exp(a))


def gelu(a):
    return SCALE * a * (1 + math.erf(a / math.sqrt(2)))


def clamp(a, low, high):
    if low >= high or a != a:
        return math.nan
    return max(low, min(a, high))


def series(a):
    total = 0.0
    for power in range(1, 4):
        total += a**power / math.factorial(power)
    return total


def guarded_root(a):
    return math.sqrt(a) if a > 0 else 0.0


OWN = [
    *map(Function, (softplus, gelu, clamp, series, guarded_root)),
    Function(lambda a, b: math.hypot(a, b) * math.atan2(a, b), "polar"),
    Function(lambda a, b: a % 2 + b // 1.5 + math.ceil(a), "saw"),
    Function(lambda a: math.sinh(a) - math.cbrt(a) + math.tan(a / 4), "mixed"),
    Function(lambda a, b: 1.0 if -1 < a <= b and not b > 2 else float(a == b) + b, "tests"),
    Function(lambda a: np.exp(-np.square(a)) * softplus(a) + math.log10(2 + a * a), "nested"),
]
OPAQUE = Function(lambda a: math.gamma(a * a + 1), "factorial")
EVERY = [*FUNCTIONS.values(), *OWN]
POINTS = np.random.default_rng(0).uniform(-3, 3, (3, 300))


def in_python(function, points):
    def value(point):
        try:
            return function.apply(*point[: function.arity])
        except ValueError:
            return math.nan

    return np.array(list(map(value, points.T.tolist())))


def call(function):
    return Formula.call(function, *ARGUMENTS[: function.arity])


def values(formula):
    return evaluate([formula], dict(zip(ARGUMENTS, POINTS, strict=True)), POINTS.shape[1])[0]


def name(function):
    return function.name


@pytest.mark.parametrize("function", [f for f in EVERY if not f.slopes], ids=name)
def test_a_definition_is_the_function_and_survives_as_text(function):
    definition = parse_formula(str(definition_of(function)))
    np.testing.assert_allclose(values(definition), in_python(function, POINTS), 1e-12, 1e-14)


@pytest.mark.parametrize("function", [*EVERY, OPAQUE], ids=name)
def test_the_derivative_is_the_slope(function):
    for index, variable in enumerate(ARGUMENTS[: function.arity]):
        step = 1e-6 * (np.arange(3) == index)[:, np.newaxis]
        rise = in_python(function, POINTS + step) - in_python(function, POINTS - step)
        found = values(derivative(call(self_contained(function)), variable))
        np.testing.assert_allclose(found[~np.isnan(rise)], rise[~np.isnan(rise)] / 2e-6, 1e-5, 1e-6)


@pytest.mark.parametrize("function", EVERY, ids=name)
def test_bounds_hold_every_value_and_are_the_same_when_compiled(function):
    rng, defined = np.random.default_rng(1), 0
    cases = Dataset(ARGUMENTS, POINTS, POINTS[0])
    space = Trees().bind((function,), cases)
    graph = space.lower(space.parse(str(call(function))))
    for _ in range(60):
        ranges = np.sort(rng.uniform(-3, 3, (3, 1)) + rng.normal(0, 0.7, (3, 2)))
        low, high = bounds_of(
            call(function), dict(zip(ARGUMENTS, ranges.tolist(), strict=True)).get
        )
        np.testing.assert_allclose(Intervals(space.primitives, ranges).of(graph)[0], (low, high))
        if not math.isnan(low):
            corners = np.array(list(itertools.product(*ranges)))
            found = in_python(function, np.vstack((rng.uniform(*ranges.T, (100, 3)), corners)).T)
            assert low - 1e-12 <= found.min() <= found.max() <= high + 1e-12
            defined += 1
    assert defined > 3 or function.name in ("clamp", "polar")  # Which have undefined branches.


def test_a_branch_is_bounded_by_what_its_test_lets_through():
    assert bounds_of(call(Function(guarded_root)), lambda _: (-4, 9)) == (0, 3)


def test_what_is_stated_is_used():
    stated = Function(
        OPAQUE.apply, "factorial", bounds=lambda low, high: (0.8, 1e9), slopes=("7 * a",)
    )
    assert bounds_of(call(stated), lambda _: (0, 1)) == (0.8, 1e9)
    assert str(derivative(call(stated), ARGUMENTS[0])) == "7 * a"


@pytest.mark.parametrize(
    "apply",
    [
        OPAQUE.apply,
        lambda a: a + next(TICKS),
        lambda a: (
            a if isinstance(a, np.floating | np.ndarray) or type(a).__name__ == "float" else 0
        ),
        lambda a: next(n for n in itertools.count() if a / 2**n < 1),
    ],
)
def test_a_function_that_no_formula_is_gets_no_definition(apply):
    assert definition_of(Function(apply, "f")) is None


TICKS = itertools.count()


def test_a_function_under_a_built_in_name_keeps_its_own_meaning():
    impostor = Function(lambda a, b: a - b, "mul")
    formula = parse_formula("mul(a, b) * 2", [impostor])
    assert str(formula.with_operators(self_contained)) == "own_mul(a, b) * 2"
    np.testing.assert_array_equal(values(formula), 2 * (POINTS[0] - POINTS[1]))
