"""How a tree is stored: its nodes in prefix order, so that every subtree is a slice."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError, Ints

NODE = np.dtype([("symbol", "i2"), ("span", "u2"), ("value", "f4")], align=True)
"""`symbol` indexes the space's primitives, and `span` counts the nodes of the subtree. The `value`
of a terminal is its constant, or the index of its input."""

MOST_NODES = int(np.iinfo(np.uint16).max)
MOST_NODES_IN_A_POPULATION = 1_000_000_000

CROSSOVER, REGROW, SWAP, SHRINK, HOIST, CONSTANT, REPRODUCTION = range(7)
"""The operators of the variation `subtree`, as a plan numbers them."""


def check_room(population: int, max_size: int) -> None:
    if population * max_size > MOST_NODES_IN_A_POPULATION:
        raise BudwoodError(
            f"A population of {population:,} × max_size {max_size:,} is over the limit of "
            f"{MOST_NODES_IN_A_POPULATION:,} nodes."
        )


class Grammar(NamedTuple):
    """What compiled code may build trees from, and within which limits."""

    arities: Ints
    functions: Ints
    terminals: NDArray[Any]
    """One node for each variable and each kind of random constant."""
    pool_of: Ints
    """For each symbol, its row of `pools`, or -1 if it is not a random constant."""
    pools: NDArray[np.float32]
    """Freshly drawn values for the random constants."""
    function_share: float
    """The chance that `grow` places a function where it may place either."""
    max_size: int
    max_depth: int


def check_layout(nodes: NDArray[Any], offsets: Ints) -> None:
    if nodes.dtype != NODE or nodes.ndim != 1:
        raise BudwoodError(f"its nodes are {nodes.dtype}, not budwood_trees.NODE.")
    if not (np.diff(offsets) > 0).all():
        raise BudwoodError("one is empty.")
