"""What a plain Python function computes, found by running it on symbols.

Each time that the function asks whether something is true, it is run again for both answers. Unlike
reading its source, this works for lambdas, closures and whatever was typed at a prompt.
"""

import inspect
import math
from collections.abc import Callable
from functools import reduce
from numbers import Real
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from budwood_engine.formulas.formula import ARGUMENTS, Formula
from budwood_engine.primitives.functions import FUNCTIONS
from budwood_engine.rebinding import rebound

_MOST_RUNS = 200
_MOST_TOKENS = 5000
_UNDEFINED = Formula.call("div", 0, 0)


def traced(function: Callable[..., float], arity: int) -> Formula | None:
    """The function as a formula in `ARGUMENTS`, or None if it does more than a formula can."""
    runs = iter(range(_MOST_RUNS))

    def explore(answers: dict[Formula, bool]) -> Formula:
        next(runs)
        try:
            return _formula(symbolic(*(_Symbol(Formula.of(a), answers) for a in ARGUMENTS[:arity])))
        except _Question as question:
            branches = [explore(answers | {question.test: answer}) for answer in (True, False)]
            return Formula.call("if", question.test, *branches)
        except ArithmeticError, ValueError:
            return _UNDEFINED

    try:
        source = inspect.unwrap(function)
        is_plain = isinstance(source, FunctionType)
        symbolic = rebound(source, _symbolic, _BUILT_INS) if is_plain else _symbolic(source)
        return explore({})
    except TypeError, AttributeError, StopIteration, RecursionError, NameError:
        return None


class _Question(BaseException):
    """The function wants to know if `test` is above zero. Its own `except` must not catch this."""

    def __init__(self, test: Formula) -> None:
        self.test = test


def _operator(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    return lambda *values: _call(name, *(reversed(values) if is_reflected else values))


class _Symbol:
    """A value that depends on the arguments. `answers` are those given on this run."""

    __array_ufunc__ = None  # So that NumPy's scalars leave their operators to these.

    def __init__(self, formula: Formula, answers: dict[Formula, bool]) -> None:
        if len(formula.tokens) > _MOST_TOKENS:
            raise TypeError
        self.formula, self.answers = formula, answers

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", True)
    __gt__, __lt__ = _operator("gt"), _operator("gt", True)
    __and__, __or__ = _operator("and"), _operator("or")
    __neg__, __abs__ = _operator("neg"), _operator("abs")

    def __pos__(self) -> Any:
        return self

    def __le__(self, other: Any) -> Any:
        return _call("not", self > other)

    def __ge__(self, other: Any) -> Any:
        return _call("not", self < other)

    def __ne__(self, other: Any) -> Any:
        # `a != a` asks for NaN, which every function passes on anyway.
        return False if other is self else abs(self - other) > 0

    def __eq__(self, other: Any) -> Any:
        return True if other is self else _call("not", self != other)

    def __floordiv__(self, other: Any) -> Any:
        return _call("floor", self / other)

    def __mod__(self, other: Any) -> Any:
        return self - other * (self // other)

    def __bool__(self) -> bool:
        *operands, root = self.formula.tokens
        if root == FUNCTIONS["not"]:
            return not _Symbol(Formula(tuple(operands)), self.answers)
        if root != FUNCTIONS["gt"]:
            return bool(abs(self) > 0)
        test = Formula(tuple(operands[:-1])) if operands[-1] == 0.0 else self.formula
        if test not in self.answers:
            raise _Question(test)
        return self.answers[test]


def _formula(value: Any) -> Formula:
    if isinstance(value, _Symbol):
        return value.formula
    if not isinstance(value, Real) or math.isinf(value):
        raise TypeError
    return _UNDEFINED if math.isnan(value) else Formula.of(float(value))


def _call(name: str, *values: Any) -> Any:
    symbol = next((value for value in values if isinstance(value, _Symbol)), None)
    if symbol is None:
        return FUNCTIONS[name].apply(*values)
    return _Symbol(Formula.call(name, *map(_formula, values)), symbol.answers)


_exp, _log, _sqrt, _sin, _cos = map(_operator, ("exp", "log", "sqrt", "sin", "cos"))
_asin, _atan, _erf, _floor = map(_operator, ("asin", "atan", "erf", "floor"))


def _copysign(size: Any, sign: Any) -> Any:
    return _call("if", sign < 0, -abs(size), abs(size))


def _trunc(a: Any) -> Any:
    return _copysign(_floor(abs(a)), a)


def _atan2(y: Any, x: Any) -> Any:
    if x == 0:
        return 0.0 if y == 0 else _copysign(math.pi / 2, y)
    return _atan(y / x) if x > 0 else _atan(y / x) + _copysign(math.pi, y)


_MATHS: dict[str, Callable[..., Any]] = {
    **{n: _operator(n) for n in FUNCTIONS if hasattr(math, n)},
    "fabs absolute": abs,
    "power": _operator("pow"),
    "square": _operator("square"),
    "fmin minimum": _operator("min"),
    "fmax maximum": _operator("max"),
    "log": lambda a, base=None: _log(a) if base is None else _log(a) / _log(base),
    "log1p": lambda a: _log(1 + a),
    "log2": lambda a: _log(a) / math.log(2),
    "log10": lambda a: _log(a) / math.log(10),
    "exp2": lambda a: 2**a,
    "expm1": lambda a: _exp(a) - 1,
    "cbrt": lambda a: _copysign(abs(a) ** (1 / 3), a),
    "hypot": lambda *sides: _sqrt(reduce(_operator("add"), (side * side for side in sides))),
    "tan": lambda a: _sin(a) / _cos(a),
    "arcsin": _asin,
    "arctan": _atan,
    "acos arccos": lambda a: math.pi / 2 - _asin(a),
    "atan2 arctan2": _atan2,
    "sinh": lambda a: (_exp(a) - _exp(-a)) / 2,
    "cosh": lambda a: (_exp(a) + _exp(-a)) / 2,
    "asinh arcsinh": lambda a: _copysign(_log(abs(a) + _sqrt(a * a + 1)), a),
    "acosh arccosh": lambda a: _log(a + _sqrt(a - 1) * _sqrt(a + 1)),
    "atanh arctanh": lambda a: _log((1 + a) / (1 - a)) / 2,
    "erfc": lambda a: 1 - _erf(a),
    "degrees": lambda a: a * (180 / math.pi),
    "radians": lambda a: a * (math.pi / 180),
    "ceil": lambda a: -_floor(-a),
    "trunc": _trunc,
    "fmod": lambda a, b: a - b * _trunc(a / b),
    "copysign": _copysign,
    "sign": lambda a: (a > 0) - (a < 0),
    "isnan isinf": lambda a: False,
    "isfinite": lambda a: True,
}
"""The functions of `math` and NumPy in terms of the built-in ones, under each of their names."""

_STAND_INS = {name: stand_in for names, stand_in in _MATHS.items() for name in names.split()}

_BUILT_INS = {
    "min": lambda *values: reduce(_operator("min"), values),
    "max": lambda *values: reduce(_operator("max"), values),
    "float": lambda value: value if isinstance(value, _Symbol) else float(value),
    "int": _trunc,
}


def _symbolic(value: Any) -> Any:
    """What stands for a function or a library when the arguments are symbols."""
    if value is math or value is np:
        return SimpleNamespace(vars(value) | _STAND_INS)
    if not callable(value):
        return value
    for name, built_in in FUNCTIONS.items():
        if value is built_in.apply:
            return _operator(name)
    for name, stand_in in _STAND_INS.items():
        if value is vars(math).get(name) or value is vars(np).get(name):
            return stand_in
    source = inspect.unwrap(value)
    return rebound(source, _symbolic, _BUILT_INS) if isinstance(source, FunctionType) else value
