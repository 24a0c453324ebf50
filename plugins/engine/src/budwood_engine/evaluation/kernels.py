"""Kernels: the loop that applies one primitive to a tile of rows, compiled and cached on its own.

A kernel is `kernel(out, first, second, third, count)` over addresses. `out` overlaps no operand.
"""

from functools import cache
from typing import Any

import numba
import numpy as np

from budwood import BudwoodError, Function
from budwood_engine.jit import (
    assume_no_overlap,
    compile_template,
    explaining_failure,
    fingerprint,
    native,
)
from budwood_engine.primitives.functions import is_built_in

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


def kernel(function: Function, element: Any) -> Any:
    """The kernel of a function over float32 or float64 rows, or over Booleans packed in uint64."""
    return _kernel(function, element, version_of(function))


def version_of(function: Function) -> str:
    """For the key of a cache: a user's function may read a global that changes between runs."""
    return "" if is_built_in(function) else fingerprint(function.apply)


@cache
def _kernel(function: Function, element: Any, version: str) -> Any:
    pointer = numba.types.CPointer(numba.from_dtype(np.dtype(element)))
    signature = numba.void(pointer, pointer, pointer, pointer, numba.intp)
    if not issubclass(element, np.floating):
        return compile_template(_bit_parallel, signature, TRUTH_TABLE=_truth_table(function))
    template = (_unary, _binary, _ternary)[function.arity - 1]
    with explaining_failure(f"primitive {function.name!r}"):
        return compile_template(template, signature, FUNCTION=native(function.apply, element))


def _truth_table(function: Function) -> int:
    inputs = ([float(row >> place & 1) for place in range(function.arity)] for row in range(8))
    try:
        return sum(int(function.apply(*values) > 0) << row for row, values in enumerate(inputs))
    except (ArithmeticError, ValueError) as error:
        raise BudwoodError(
            f"The primitive {function.name!r} is not defined on all truth values: {error}."
        ) from error
