"""Compiling with numba, through a disk cache that is never stale and that processes can share.

numba keys its cache by a function's own file and bytecode, so it would serve old code after a
change to a callee in another file. Here the name under which a function is cached carries a hash
of everything that it reaches.
"""

import hashlib
import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from budwood_engine.interrupts import uninterrupted

F = TypeVar("F", bound=Callable[..., Any])

# Division by zero must give an infinity: a branch that raises would stop a loop from vectorising.
_OPTIONS = {"error_model": "numpy", "nogil": True}
_HELPER_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}

SUMS_IN_ANY_ORDER = frozenset({"reassoc", "contract"})
"""The `fastmath` flags that let a sum use vector instructions, and leave NaN as NaN."""


def compiled(function: F, fastmath: frozenset[str] = frozenset()) -> F:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    named, folder = _for_the_cache(function, {}, sorted(fastmath))
    dispatcher = numba.njit(named, cache=bool(folder), fastmath=set(fastmath), **_OPTIONS)
    dispatcher.compile = _compiling(folder)(dispatcher.compile)
    return cast(F, uninterrupted(dispatcher))


def inlined(function: F, fastmath: frozenset[str] = frozenset()) -> F:
    """Compile a helper into each compiled function that calls it. It may not make arrays.

    It is built without reference counting, whose atomic operations would cost more than its work.
    """
    options = {"forceinline": True, "_nrt": False, "fastmath": set(fastmath)}
    return cast(F, numba.njit(function, **options, **_HELPER_OPTIONS))


def allocating(function: F) -> F:
    """Compile a helper that makes or returns arrays."""
    return cast(F, numba.njit(function, _nrt=True, fastmath=False, **_HELPER_OPTIONS))


def compile_template(
    template: Callable[..., None],
    signature: Any,
    fastmath: frozenset[str] = frozenset(),
    **filled_in: Any,
) -> Any:
    """Compile a function, with some of its globals filled in, to be called by address."""
    named, folder = _for_the_cache(template, filled_in, (str(signature), sorted(fastmath)))
    options = {"cache": bool(folder), "fastmath": set(fastmath), "error_model": "numpy"}
    with _compiling(folder):
        return numba.cfunc(signature, **options)(named)


def _names_used(code: CodeType) -> set[str]:
    """The globals and attributes that a code object or any function inside it mentions."""
    inner = (_names_used(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _for_the_cache(function: Any, filled_in: dict[str, Any], key: Any) -> tuple[Any, Path | None]:
    """A copy of the function under its cache name, and its cache folder if any can be written."""
    scope = function.__globals__ | filled_in if filled_in else function.__globals__
    named = FunctionType(function.__code__, scope, argdefs=function.__defaults__)
    digest = hashlib.sha256(repr((key, _essence(named, set()))).encode()).hexdigest()
    named.__qualname__ = f"{function.__name__}_{digest[:16]}"
    named.__doc__ = function.__doc__
    try:
        return named, Path(numba.njit(named, cache=True).stats.cache_path)
    except RuntimeError:
        return named, None


def _essence(value: Any, seen: set[int]) -> Any:
    """All about a value that could change compiled code, in a form whose repr is stable."""
    value = inspect.unwrap(value) if callable(value) else value
    if isinstance(value, FunctionType) and id(value) not in seen:
        seen.add(id(value))
        names = sorted(_names_used(value.__code__))
        reached = [value.__globals__[name] for name in names if name in value.__globals__]
        modules = [vars(item) for item in reached if isinstance(item, ModuleType)]
        reached += [module[name] for module in modules for name in names if name in module]
        reached += [cell.cell_contents for cell in value.__closure__ or ()]
        return _essence((value.__code__, value.__defaults__, *reached), seen)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _essence(value.co_consts, seen)
    if isinstance(value, tuple):
        return [_essence(item, seen) for item in value]
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    is_plain = isinstance(value, int | float | str | np.generic | np.dtype)
    return value if is_plain else (getattr(value, "__name__", None), getattr(value, "_fields", ()))


@contextmanager
def _compiling(folder: Path | None) -> Iterator[None]:
    # numba numbers its cache files without a lock, so two writers could swap their entries.
    with global_compiler_lock, event.install_listener("numba:run_pass", _ANNOUNCER):
        if folder is None:
            yield
        else:
            with FileLock(folder / "budwood.lock", is_singleton=True):
                yield


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the wait, the first time that anything is really compiled."""

    announced = False

    def on_start(self, _: Any) -> None:
        if not self.announced:
            self.announced = True
            message = "Compiling for this machine. It is done once; later runs start at once."
            logging.getLogger("budwood.engine").info(message)

    def on_end(self, _: Any) -> None:
        pass


_ANNOUNCER = _Announcer()
