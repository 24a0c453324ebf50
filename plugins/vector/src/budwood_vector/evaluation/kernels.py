"""Kernels for vectors: a primitive applied to each component of a tile of rows.

A value holds a tile's rows for each of its components or, if it is constant, one number for each.
An operator has a kernel for each choice of which of its operands are constant.

A kernel is `kernel(out, a, b, c, length, steps, rows)`. The steps are the distances between the
components of `a`, `b`, `c` and `out`; a step of 0 repeats a scalar against a vector. By component,
`out` may be one of the operands, since each number is read before its place is written. The `out`
of a reduction overlaps nothing.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np

from budwood import Function, Reduction
from budwood_engine import parts_of
from budwood_engine.evaluation import version_of
from budwood_engine.jit import (
    address_of,
    assume_no_overlap,
    compile_template,
    explaining_failure,
    inline_into_caller,
    inlined,
    native,
    sweep,
)

STRIP = 64
"""The rows that are computed as one vector operation. A tile is a whole number of strips."""

STEP_BITS = 10
"""A call's steps are packed into one number, with this many bits each."""

# Filled in for each kernel.
FUNCTION: Any = None
FOLD: Any = None
FINISH: Any = None
ARITY = 0
CONSTANTS = 0


def _by_component(out: Any, a: Any, b: Any, c: Any, length: int, steps: int, rows: int) -> None:
    inline_into_caller()
    for row in range(0, rows, STRIP):
        operands = (
            _strip(a, row, steps, CONSTANTS),
            _strip(b, row, steps >> STEP_BITS, CONSTANTS >> 1),
            _strip(c, row, steps >> 2 * STEP_BITS, CONSTANTS >> 2),
        )
        results = _strip(out, row, steps >> 3 * STEP_BITS, 0)
        sweep(FUNCTION, results, operands[:ARITY], 0, length, STRIP)


def _reduce(out: Any, a: Any, b: Any, c: Any, length: int, steps: int, rows: int) -> None:
    assume_no_overlap()
    inline_into_caller()
    count = (address_of(np.float32(length)), 0, 0, 0)
    for row in range(0, rows, STRIP):
        total, vector = _strip(out, row, 0, 0), _strip(a, row, steps, CONSTANTS)
        sweep(FUNCTION, total, (vector,), 0, 1, STRIP)
        sweep(FOLD, total, (total, vector), 1, length, STRIP)
        sweep(FINISH, total, (total, count)[:ARITY], 0, 1, STRIP)


@inlined
def _strip(value: Any, row: int, steps: int, constants: int) -> Any:
    """A value from this row on, as `sweep` takes it. Its step and flag are in the lowest bits."""
    row_step = 1 - (constants & 1)
    return value, row * row_step, steps & (1 << STEP_BITS) - 1, row_step


_UNCHANGED = Function(lambda value: value, "unchanged")
_SIGNATURE = numba.void(*[numba.types.CPointer(numba.float32)] * 4, *[numba.intp] * 3)


def vector_kernels(operator: Function | Reduction) -> list[Any]:
    """The kernels of an operator. In kernel k, operand i is a constant if bit i of k is set."""
    parts = parts_of(operator) if isinstance(operator, Reduction) else (operator,)
    version = "".join(version_of(part) for part in parts if part)
    return [_kernel(operator, constants, version) for constants in range(1 << operator.arity)]


@cache
def _kernel(operator: Function | Reduction, constants: int, version: str) -> Any:
    if isinstance(operator, Function):
        template, parts, arity = _by_component, {"FUNCTION": operator.apply}, operator.arity
    else:
        template, (parts, arity) = _reduce, _steps_of(operator)
    with explaining_failure(f"primitive {operator.name!r}"):
        filled_in = {name: native(part, np.float32) for name, part in parts.items()}
        return compile_template(template, _SIGNATURE, **filled_in, ARITY=arity, CONSTANTS=constants)


def _steps_of(reduction: Reduction) -> tuple[dict[str, Callable[..., float]], int]:
    """What starts a reduction, takes in a component and finishes it; and the last one's arity."""
    each, fold, finish = ((part or _UNCHANGED).apply for part in parts_of(reduction))
    steps = {"FUNCTION": each, "FOLD": lambda total, x: fold(total, each(x)), "FINISH": finish}
    return steps, Function(finish, "finish").arity
