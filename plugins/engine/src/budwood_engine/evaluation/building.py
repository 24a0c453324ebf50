"""Building a graph in compiled code, so that equal subexpressions become one vertex."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood_engine.evaluation.graph import NONE, VERTEX, Graph
from budwood_engine.jit import allocating, inlined


class Builder(NamedTuple):
    vertices: NDArray[Any]
    table: NDArray[np.int32]
    """An open-addressed hash table of indices into `vertices`."""
    filled: NDArray[np.int32]


@allocating
def new_builder(capacity: int) -> Builder:
    """A builder with room for `capacity` vertices."""
    buckets = 16
    while buckets < capacity + capacity // 4:
        buckets *= 2
    table = np.full(buckets, NONE, np.int32)
    return Builder(np.empty(capacity, VERTEX), table, np.zeros(1, np.int32))


@inlined
def intern(builder: Builder, symbol: int, first: int, second: int, third: int, value: float) -> int:
    """The index of the vertex with these fields, which is added if it is new."""
    vertices, table, filled = builder
    bits = np.float64(value).view(np.int64)
    mixed = np.uint64(bits ^ (bits >> 29) ^ symbol ^ (first << 6) ^ (second << 24) ^ (third << 42))
    bucket = np.intp(mixed * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(38)) & (len(table) - 1)
    while table[bucket] != NONE:
        known = vertices[table[bucket]]
        same_call = (known.first == first) & (known.second == second) & (known.third == third)
        if same_call & (known.symbol == symbol) & (np.float64(known.value).view(np.int64) == bits):
            return int(table[bucket])
        bucket = (bucket + 1) & (len(table) - 1)
    index = table[bucket] = filled[0]
    filled[0] += 1
    vertex = vertices[index]
    vertex.symbol, vertex.value = symbol, value
    vertex.first, vertex.second, vertex.third = first, second, third
    return int(index)


@allocating
def finish(builder: Builder, roots: NDArray[np.int32]) -> Graph:
    return Graph(builder.vertices[: builder.filled[0]], roots)
