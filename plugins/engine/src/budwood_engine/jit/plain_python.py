"""Makes a user's plain Python function fit to be inlined in a vector loop."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from budwood import BudwoodError
from budwood_engine.jit.compiling import inlined
from budwood_engine.jit.maths import VECTORISED
from budwood_engine.rebinding import rebound

type _Precision = Any
"""NumPy's float32 or float64."""


def native(function: Callable[..., Any], precision: _Precision, vectorised: bool = False) -> Any:
    """Compile a function of numbers, and the plain functions that it calls.

    For float32 its float literals become float32, since one wider literal would widen all that it
    touches, and exp, log, sin, cos and tanh of `math` or NumPy become their vectorised forms. For
    float64 the C library's are kept, to its last bit, unless `vectorised` asks otherwise.
    """
    source: Any = inspect.unwrap(function)
    if not isinstance(source, FunctionType):
        return source
    is_narrow = precision is np.float32
    stand_ins = _stand_ins(precision) if is_narrow or vectorised else {}

    def adapted(value: Any) -> Any:
        if isinstance(value, FunctionType) and not (value.__module__ or "").startswith("numpy"):
            return native(value, precision, vectorised)
        if stand_ins and (value is math or value is np):
            return _with_stand_ins(value, precision)
        for name, stand_in in stand_ins.items():
            if value is getattr(math, name) or value is getattr(np, name):
                return stand_in
        return precision(value) if is_narrow and isinstance(value, float) else value

    return inlined(rebound(source, adapted))


@contextmanager
def explaining_failure(what: str) -> Iterator[None]:
    """Turn the compiler's refusal of a user's function into a message for its author."""
    try:
        yield
    except (NumbaError, RecursionError) as error:
        reason = next(line for line in str(error).splitlines() if line and "pipeline" not in line)
        raise BudwoodError(
            f"The {what} cannot be compiled: {reason}. It must take and return numbers, using "
            "arithmetic, `math` and other such functions, without recursion."
        ) from error


@cache
def _stand_ins(precision: _Precision) -> Mapping[str, Any]:
    def converting(vectorised: Any) -> Any:
        return inlined(lambda x: vectorised(precision(x)))

    return {name: converting(form) for name, form in VECTORISED[precision].items()}


@cache
def _with_stand_ins(library: ModuleType, precision: _Precision) -> ModuleType:
    stand_in = ModuleType(library.__name__)
    vars(stand_in).update(vars(library) | dict(_stand_ins(precision)))
    return stand_in
