"""Programs as one graph, in which equal subexpressions are one vertex."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_ARITY = 3

NONE = -1
"""Stands for an argument that a vertex does not have."""

VERTEX = np.dtype(
    [("symbol", "i4"), ("first", "i4"), ("second", "i4"), ("third", "i4"), ("value", "f8")],
    align=True,
)
"""One vertex of a graph. `symbol` indexes the space's primitives; `first` to `third` are earlier
vertices, or -1. The `value` of a terminal is its constant, or the index of its input."""


class Graph(NamedTuple):
    """Programs with every repeated subexpression stored once, and the vertex of each program."""

    vertices: NDArray[Any]
    roots: NDArray[np.int32]
