"""Compiling with numba, through a disk cache that is never stale and that processes can share.

numba keys its cache by a function's own file and bytecode, so it would serve old code after a
change to a callee in another file. Here the name under which a function is cached carries a hash
of everything that it reaches.
"""

import getpass
import hashlib
import inspect
import logging
import pickle
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import is_jitted

from budwood_engine.jit.interrupts import uninterrupted
from budwood_engine.rebinding import resolved

# Division by zero must give an infinity: a branch that raises would stop a loop from vectorising.
_OPTIONS = {"error_model": "numpy", "nogil": True}
_HELPER_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}

SUMS_IN_ANY_ORDER = frozenset({"reassoc", "contract"})
"""The `fastmath` flags that let a sum use vector instructions, and leave NaN as NaN."""


def compiled[F: Callable[..., Any]](function: F, fastmath: frozenset[str] = frozenset()) -> F:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    named, folder = _for_the_cache(function, {}, sorted(fastmath))
    dispatcher = numba.njit(named, cache=bool(folder), fastmath=set(fastmath), **_OPTIONS)
    dispatcher.compile = partial(_through_the_cache, named, folder, dispatcher.compile)
    return cast(F, uninterrupted(dispatcher))


def inlined[F: Callable[..., Any]](function: F, fastmath: frozenset[str] = frozenset()) -> F:
    """Compile a helper into each compiled function that calls it. It may not make arrays.

    It is built without reference counting, whose atomic operations would cost more than its work.
    """
    options = {"forceinline": True, "_nrt": False, "fastmath": set(fastmath)}
    return cast(F, numba.njit(function, **options, **_HELPER_OPTIONS))


def allocating[F: Callable[..., Any]](function: F) -> F:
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
    return _through_the_cache(named, folder, numba.cfunc(signature, **options), named)


def fingerprint(*values: Any) -> str:
    """A digest of some functions and all that they reach. It changes whenever their code would."""
    return hashlib.sha256(repr(_essence(values, set())).encode()).hexdigest()[:16]


def _names_used(code: CodeType) -> set[str]:
    """The globals and attributes that a code object or any function inside it mentions."""
    inner = (_names_used(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _for_the_cache(function: Any, filled_in: dict[str, Any], key: Any) -> tuple[Any, Path | None]:
    """A copy of the function under its cache name, and its cache folder if any can be written."""
    scope = function.__globals__ | filled_in if filled_in else function.__globals__
    named = FunctionType(function.__code__, scope, argdefs=function.__defaults__)
    named.__qualname__ = f"{function.__name__}_{fingerprint(repr(key), named)}"
    named.__doc__ = function.__doc__
    try:
        return named, Path(numba.njit(named, cache=True).stats.cache_path)
    except RuntimeError:
        return named, None


def _with_attributes(values: list[Any], names: list[str]) -> list[Any]:
    """The values and, of the modules among them, the attributes of these names, however nested."""
    opened: set[int] = set()
    for value in values:  # It grows on the way.
        # What a library has loaded so far must not matter. Only our stand-ins in it do.
        if isinstance(value, ModuleType) and id(value) not in opened:
            opened.add(id(value))
            is_library = value.__name__.partition(".")[0] in ("numpy", "numba", "math")
            found = [resolved(vars(value)[name]) for name in names if name in vars(value)]
            values += filter(is_jitted, found) if is_library else found
    return values


def _essence(value: Any, seen: set[int]) -> Any:
    """All about a value that could change compiled code, in a form whose repr is stable."""
    value = inspect.unwrap(value) if callable(value) else value
    if isinstance(value, FunctionType) and id(value) not in seen:
        seen.add(id(value))
        names = sorted(_names_used(value.__code__))
        reached = [value.__globals__[name] for name in names if name in value.__globals__]
        reached += [cell.cell_contents for cell in value.__closure__ or ()]
        reached = _with_attributes(list(map(resolved, reached)), names)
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


def _through_the_cache(
    named: FunctionType, folder: Path | None, compile_or_load: Callable[[Any], Any], argument: Any
) -> Any:
    with global_compiler_lock, event.install_listener("numba:run_pass", _ANNOUNCER):
        if folder is None:
            return compile_or_load(argument)
        # numba numbers its cache files without a lock, so two writers could swap their entries.
        with _locked(folder):
            try:
                return compile_or_load(argument)
            except EOFError, pickle.UnpicklingError:
                for damaged in folder.glob(f"*.{named.__qualname__}-*"):
                    damaged.unlink()
                return compile_or_load(argument)


def _locked(folder: Path) -> AbstractContextManager[Any]:
    try:
        return FileLock(folder / "budwood.lock", mode=0o666, is_singleton=True).acquire()
    except OSError:  # It is another user's.
        return FileLock(folder / f"budwood-{getpass.getuser()}.lock", is_singleton=True).acquire()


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
