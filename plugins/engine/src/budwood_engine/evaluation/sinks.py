"""Sinks: what becomes of a program's output on a tile, while that is still in cache.

A sink is `sink(values, start, count, target, weights, cell)` over addresses. `values` holds the
rows from `start`; `target` and `weights` hold all rows; `cell` is this program's own memory.
"""

from functools import cache
from typing import Any

import numba
import numpy as np

from budwood_engine.jit import SUMS_IN_ANY_ORDER, compile_template, count_ones

# Filled in for each sink.
WEIGHTED = False


def _store(values: Any, start: int, count: int, target: Any, weights: Any, cell: Any) -> None:
    for row in range(count):
        cell[start + row] = values[row]


def _moments(values: Any, start: int, count: int, target: Any, weights: Any, cell: Any) -> None:
    total = squares = products = 0.0
    for row in range(count):
        value = np.float64(values[row])
        weighted = value * weights[start + row] if WEIGHTED else value
        total += weighted
        squares += weighted * value
        products += weighted * target[start + row]
    cell[0] += total
    cell[1] += squares
    cell[2] += products


def _wrong_bits(values: Any, start: int, count: int, target: Any, mask: Any, cell: Any) -> None:
    wrong = np.uint64(0)
    for word in range(count):
        wrong += count_ones((values[word] ^ target[start + word]) & mask[start + word])
    cell[0] += wrong


def _signature(*elements: type[np.generic]) -> Any:
    value, reference, cell = (numba.types.CPointer(numba.from_dtype(np.dtype(e))) for e in elements)
    return numba.void(value, numba.intp, numba.intp, reference, reference, cell)


NARROW_TO_SUMS = _signature(np.float32, np.float64, np.float64)


@cache
def store(element: type[np.generic]) -> Any:
    """Keeps every output; the cell is a row of a matrix."""
    return compile_template(_store, _signature(element, element, element))


@cache
def moments(weighted: bool) -> Any:
    """Adds up Σwf, Σwf² and Σwfy, for outputs f."""
    return compile_template(_moments, NARROW_TO_SUMS, SUMS_IN_ANY_ORDER, WEIGHTED=weighted)


@cache
def wrong_bits() -> Any:
    """Counts the bits that differ from the target's; the weights are a mask of the real cases."""
    return compile_template(_wrong_bits, _signature(np.uint64, np.uint64, np.float64))
