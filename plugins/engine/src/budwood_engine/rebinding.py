"""A copy of a plain Python function with what it refers to swapped for something else."""

import dis
from collections.abc import Callable, Mapping
from types import CellType, CodeType, FunctionType, LazyImportType
from typing import Any


def rebound(
    function: FunctionType,
    adapted: Callable[[Any], Any],
    built_ins: Mapping[str, Any] = frozendict(),
) -> FunctionType:
    """The function with each literal, global and enclosed value adapted, and these built-ins."""
    code = function.__code__.replace(co_consts=tuple(map(adapted, function.__code__.co_consts)))
    used = _globals_read(code) & function.__globals__.keys()
    # Under this module's name: numba's cache would import the user's, which may be a past script.
    scope = {"__name__": __name__, **built_ins}
    scope |= {name: adapted(resolved(function.__globals__[name])) for name in used}
    cells = tuple(CellType(adapted(cell.cell_contents)) for cell in function.__closure__ or ())
    copy = FunctionType(code, scope, argdefs=function.__defaults__, closure=cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def resolved(value: Any) -> Any:
    """A value as code would see it, though it was read from the namespace of a `lazy import`."""
    return value.resolve() if isinstance(value, LazyImportType) else value


def _globals_read(code: CodeType) -> set[str]:
    inner = (_globals_read(value) for value in code.co_consts if isinstance(value, CodeType))
    own = {op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL"}
    return own.union(*inner)
