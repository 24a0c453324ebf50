"""Kernels: the loop that applies one primitive to a tile of rows, compiled and cached on its own.

A kernel is `kernel(out, first, second, third, count)` over addresses. `out` overlaps no operand.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numpy.typing import NDArray

from budwood import BudwoodError, Function
from budwood_engine.intrinsics import assume_no_overlap
from budwood_engine.jit import compile_template
from budwood_engine.native import native

# Filled in for each kernel.
FUNCTION: Any = None
TRUTH_TABLE = 0


def _unary(out: Any, first: Any, second: Any, third: Any, count: int) -> None:
    assume_no_overlap()
    for row in range(count):
        out[row] = FUNCTION(first[row])


def _binary(out: Any, first: Any, second: Any, third: Any, count: int) -> None:
    assume_no_overlap()
    for row in range(count):
        out[row] = FUNCTION(first[row], second[row])


def _ternary(out: Any, first: Any, second: Any, third: Any, count: int) -> None:
    assume_no_overlap()
    for row in range(count):
        out[row] = FUNCTION(first[row], second[row], third[row])


def _bit_parallel(out: Any, first: Any, second: Any, third: Any, count: int) -> None:
    """Any Boolean function as the union of its true rows, which the compiler then simplifies."""
    assume_no_overlap()
    for word in range(count):
        result = np.uint64(0)
        for row in range(8):
            if TRUTH_TABLE >> row & 1:
                a = first[word] if row & 1 else ~first[word]
                b = second[word] if row & 2 else ~second[word]
                c = third[word] if row & 4 else ~third[word]
                result |= a & b & c
        out[word] = result


@cache
def kernel(function: Function, element: type[np.generic]) -> Any:
    """The kernel of a function over float32 or float64 rows, or over Booleans packed in uint64."""
    pointer = numba.types.CPointer(numba.from_dtype(np.dtype(element)))
    signature = numba.void(pointer, pointer, pointer, pointer, numba.intp)
    if not issubclass(element, np.floating):
        return compile_template(_bit_parallel, signature, TRUTH_TABLE=_truth_table(function))
    template = (_unary, _binary, _ternary)[function.arity - 1]
    with explaining_failure(function.name):
        return compile_template(template, signature, FUNCTION=native(function.apply, element))


@contextmanager
def explaining_failure(primitive: str) -> Iterator[None]:
    """Turn the compiler's refusal of a primitive into a message for its author."""
    try:
        yield
    except (NumbaError, RecursionError) as error:
        reason = next(line for line in str(error).splitlines() if line and "pipeline" not in line)
        raise BudwoodError(
            f"The primitive {primitive!r} cannot be compiled: {reason}. It must take and "
            "return numbers, using arithmetic, `math` and other such functions, without recursion."
        ) from error


def apply(function: Function, *arguments: Any) -> NDArray[np.float64]:
    """A function of whole arrays or of numbers, in float64, exactly as a formula computes it."""
    arrays = np.broadcast_arrays(*arguments)
    operands = [np.ascontiguousarray(array, np.float64) for array in arrays]
    out = np.empty(arrays[0].shape)
    pointer = ctypes.POINTER(ctypes.c_double)
    addresses = [array.ctypes.data_as(pointer) for array in (out, *(operands * 3)[:3])]
    kernel(function, np.float64).ctypes(*addresses, out.size)
    return out


def _truth_table(function: Function) -> int:
    inputs = ([float(row >> place & 1) for place in range(function.arity)] for row in range(8))
    try:
        return sum(int(function.apply(*values) > 0) << row for row, values in enumerate(inputs))
    except (ArithmeticError, ValueError) as error:
        raise BudwoodError(
            f"The primitive {function.name!r} is not defined on all truth values: {error}."
        ) from error
