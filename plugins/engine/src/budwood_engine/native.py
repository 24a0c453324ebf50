"""Makes a user's plain Python function fit to be inlined in a vector loop."""

import dis
import inspect
import math
from collections.abc import Callable
from functools import cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from budwood_engine.jit import inlined
from budwood_engine.maths import VECTORISED


@cache
def _with_vectorised_maths(library: ModuleType) -> ModuleType:
    stand_in = ModuleType(library.__name__)
    vars(stand_in).update(vars(library) | {name: _in_float32(name) for name in VECTORISED})
    return stand_in


@cache
def _in_float32(name: str) -> Callable[[float], float]:
    vectorised: Any = VECTORISED[name]
    return inlined(lambda x: vectorised(np.float32(x)))


def native(function: Callable[..., float], precision: type[np.floating[Any]]) -> Any:
    """Compile a function of numbers, and the plain functions that it calls.

    For float32 its float literals become float32, since one wider literal would widen all that it
    touches, and exp, log, sin, cos and tanh of `math` or NumPy become their vectorised forms.
    """
    source: Any = inspect.unwrap(function)
    if not isinstance(source, FunctionType):
        return source
    is_narrow = precision is np.float32

    def adapted(value: Any) -> Any:
        if isinstance(value, FunctionType) and not value.__module__.startswith("numpy"):
            return native(value, precision)
        if is_narrow and (value is math or value is np):
            return _with_vectorised_maths(value)
        for name in VECTORISED if is_narrow else ():
            if value is getattr(math, name) or value is getattr(np, name):
                return _in_float32(name)
        return precision(value) if is_narrow and isinstance(value, float) else value

    code = source.__code__.replace(co_consts=tuple(map(adapted, source.__code__.co_consts)))
    used = _globals_read(code) & source.__globals__.keys()
    # Under this module's name: numba's cache would import the user's, which may be a past script.
    scope = {"__name__": __name__} | {n: adapted(source.__globals__[n]) for n in used}
    cells = tuple(CellType(adapted(cell.cell_contents)) for cell in source.__closure__ or ())
    return inlined(FunctionType(code, scope, argdefs=source.__defaults__, closure=cells))


def _globals_read(code: CodeType) -> set[str]:
    inner = (_globals_read(value) for value in code.co_consts if isinstance(value, CodeType))
    return {op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL"}.union(
        *inner
    )
