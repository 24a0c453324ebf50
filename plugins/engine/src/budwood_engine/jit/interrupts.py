"""Keeping Ctrl-C out of compiled calls.

numba runs Python code to hand back an array or a named tuple, and does not check whether that
raised. A KeyboardInterrupt there, which is just where one that came during the call is raised,
would crash the process.
"""

import signal
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

from numba.core.compiler_lock import global_compiler_lock


def uninterrupted(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with Ctrl-C put off until it returns. Compiling it can still be broken off."""

    @wraps(function, updated=())
    def call(*arguments: Any) -> Any:
        is_main = threading.current_thread() is threading.main_thread()
        if not (is_main and callable(usual := signal.getsignal(signal.SIGINT))):
            return function(*arguments)
        held: list[tuple[Any, ...]] = []

        def hold(*event: Any) -> None:
            if global_compiler_lock.is_locked():
                usual(*event)
            else:
                held.append(event)

        try:
            signal.signal(signal.SIGINT, hold)
            return function(*arguments)
        finally:
            signal.signal(signal.SIGINT, usual)
            if held:
                usual(*held[0])

    return call
