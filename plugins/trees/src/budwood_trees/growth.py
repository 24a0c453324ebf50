"""Compiled initialisers: Koza's full and grow."""

import numpy as np
from numpy.typing import NDArray

from budwood import Ints
from budwood_engine.jit import Stream, below, compiled, inlined, uniform
from budwood_trees.nodes import NODE, Grammar
from budwood_trees.structure import Nodes, enlarged, set_spans


@inlined
def draw_constant(symbol: int, grammar: Grammar, random: Stream) -> float:
    return float(grammar.pools[grammar.pool_of[symbol], below(random, grammar.pools.shape[1])])


@inlined
def place_terminal(out: Nodes, position: int, grammar: Grammar, random: Stream) -> None:
    out[position] = grammar.terminals[below(random, len(grammar.terminals))]
    if grammar.pool_of[out[position].symbol] >= 0:
        out[position].value = draw_constant(out[position].symbol, grammar, random)


@inlined
def grow(
    out: Nodes,
    least_depth: int,
    depth: int,
    room: int,
    grammar: Grammar,
    random: Stream,
    open_slots: Ints,
) -> int:
    """Write a random tree, and return its size. `open_slots` is scratch, `room` long.

    Functions are placed down to `least_depth` and terminals at `depth`, so equal depths give a full
    tree. A function that would take the tree past `room` nodes gives way to a terminal.
    """
    size, waiting = 0, 1
    open_slots[0] = 0
    while waiting:
        waiting -= 1
        level = open_slots[waiting]
        symbol = grammar.functions[below(random, len(grammar.functions))]
        arity = grammar.arities[symbol]
        wants_function = level < least_depth or uniform(random) < grammar.function_share
        if wants_function and level < depth and size + 1 + waiting + arity <= room:
            out[size].symbol, out[size].value = symbol, 0
            for _ in range(arity):
                open_slots[waiting] = level + 1
                waiting += 1
        else:
            place_terminal(out, size, grammar, random)
        size += 1
    set_spans(out[:size], grammar.arities)
    return size


@compiled
def grow_trees(
    depths: Ints, is_full: NDArray[np.bool_], grammar: Grammar, random: Stream
) -> tuple[Nodes, Ints]:
    """A tree for each depth, with a function at its root unless the depth is 0."""
    nodes, offsets = np.empty(16 * len(depths), NODE), np.zeros(len(depths) + 1, np.intp)
    open_slots = np.empty(grammar.max_size, np.intp)
    for index, depth in enumerate(depths):
        used, least = offsets[index], depth if is_full[index] else 1
        if used + grammar.max_size > len(nodes):
            nodes = enlarged(nodes, used, grammar.max_size)
        size = grow(nodes[used:], least, depth, grammar.max_size, grammar, random, open_slots)
        offsets[index + 1] = used + size
    return nodes[: offsets[-1]], offsets
