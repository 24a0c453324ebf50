"""Compiled initialisers that aim at a size: Luke's PTC1 and PTC2, and uniformly random shapes."""

import numpy as np

from budwood import BudwoodError, Floats, Ints, Programs
from budwood_engine.jit import Stream, below, compiled, inlined, stream, uniform
from budwood_trees.growth import grow, place_terminal
from budwood_trees.nodes import NODE, Grammar
from budwood_trees.shape import Shape
from budwood_trees.structure import Nodes, enlarged, height_of, set_spans

_PTC1, _PTC2, _UNIFORM = range(3)
_METHODS = {"ptc1": _PTC1, "ptc2": _PTC2, "uniform": _UNIFORM}
_LEAF = -1
_PATIENCE = 20_000_000
"""Arities that may be drawn in search of one uniform shape within the depth limit."""


def sized_trees(trees: Shape, count: int, grammar: Grammar, rng: np.random.Generator) -> Programs:
    """`count` trees from the initialiser that `trees` names, each with a size drawn afresh."""
    method, arities = _METHODS[trees.initialiser], grammar.arities[grammar.functions]
    sizes = np.arange(trees.initial_sizes[0], trees.initial_sizes[-1] + 1).clip(max=trees.max_size)
    weights = np.array(trees.size_weights or np.ones(len(sizes)), np.float64)
    if method == _UNIFORM:
        weights *= _has_shapes(sizes, arities)
        if not weights.any():
            raise BudwoodError(
                f"No tree of these functions has a size that initial_sizes={trees.initial_sizes} "
                "and max_size allow. With binary functions alone, every size is odd."
            )
    chances = weights / weights.sum()
    if method == _PTC1:
        share = ptc1_function_share(float(sizes @ chances), float(arities.mean()))
        grammar = grammar._replace(function_share=share)
    targets, odds = rng.choice(sizes, count, p=chances), _arity_odds(arities, int(sizes[-1]))
    programs = Programs(*_trees(method, targets, odds, grammar, stream(rng)))
    if len(programs) < count:
        raise BudwoodError(
            f"Hardly any shape of {targets[len(programs)]:,} nodes is within "
            f"max_depth={trees.max_depth}. Raise max_depth, or lower initial_sizes."
        )
    return programs


def ptc1_function_share(expected_size: float, mean_arity: float) -> float:
    """The chance of a function that gives this mean size where no limit binds (Luke 2000)."""
    return (1 - 1 / expected_size) / mean_arity


def _has_shapes(sizes: Ints, arities: Ints) -> Floats:
    """1 for each size whose edges are a sum of arities, else 0."""
    divisor, least = np.gcd.reduce(arities), arities.min()
    # That is all there is to it while no arity is above 3.
    return np.where(((sizes - 1) % divisor == 0) & ((sizes == 1) | (sizes > least)), 1.0, 0.0)


def _arity_odds(arities: Ints, size: int) -> Floats:
    """Cumulative chances of the arities from 0 up, each in proportion to `x ** arity`.

    Any x makes all shapes of one size equally likely. This one makes `size` likely too.
    """
    powers = np.arange(arities.max() + 1)
    is_used = np.isin(powers, (0, *arities))
    roots = np.roots((is_used * (powers - size / (size + 1)))[::-1])
    odds = np.cumsum(is_used * roots.real.max() ** powers, dtype=np.float64)
    return odds / float(odds[-1])


@inlined
def _ptc2(out: Nodes, target: int, grammar: Grammar, random: Stream, scratch: Ints) -> int:
    """Luke (2000): fill open slots with functions, in random order, until the size is reached."""
    symbols, first_child, levels, slots = scratch[0], scratch[1], scratch[2], scratch[3]
    symbols[0], levels[0], slots[0] = _LEAF, 0, 0
    size = waiting = 1
    while waiting and size < target:
        chosen = below(random, waiting)
        waiting -= 1
        node, slots[chosen] = slots[chosen], slots[waiting]
        symbol = grammar.functions[below(random, len(grammar.functions))]
        if levels[node] < grammar.max_depth and size + grammar.arities[symbol] <= grammar.max_size:
            symbols[node], first_child[node] = symbol, size
            for _ in range(grammar.arities[symbol]):
                symbols[size], levels[size], slots[waiting] = _LEAF, levels[node] + 1, size
                size, waiting = size + 1, waiting + 1

    # The nodes are numbered as they were made; write them out in prefix order.
    slots[0], waiting = 0, 1
    for position in range(size):
        waiting -= 1
        node = slots[waiting]
        if symbols[node] == _LEAF:
            place_terminal(out, position, grammar, random)
            continue
        out[position].symbol, out[position].value = symbols[node], 0
        for child in range(grammar.arities[symbols[node]] - 1, -1, -1):
            slots[waiting] = first_child[node] + child
            waiting += 1
    set_spans(out[:size], grammar.arities)
    return size


@inlined
def _draw_arities(arities: Ints, odds: Floats, random: Stream) -> int:
    """Draw each arity. Return where to start reading them, in a ring, as a tree; or -1 if nowhere.

    By the cycle lemma there is exactly one such place if they sum to one less than their number.
    """
    balance = lowest = start = 0
    for position in range(len(arities)):
        draw, arity = uniform(random), 0
        for threshold in odds:
            arity += draw >= threshold
        arities[position] = arity
        balance += arity - 1
        if balance < lowest:
            lowest, start = balance, position + 1
    return start if balance == -1 else -1


@inlined
def _place(out: Nodes, position: int, arity: int, grammar: Grammar, random: Stream) -> None:
    """Place any primitive of this arity."""
    if arity == 0:
        place_terminal(out, position, grammar, random)
        return
    while True:
        symbol = grammar.functions[below(random, len(grammar.functions))]
        if grammar.arities[symbol] == arity:
            out[position].symbol, out[position].value = symbol, 0
            return


@inlined
def _uniform(
    out: Nodes, size: int, odds: Floats, grammar: Grammar, random: Stream, scratch: Ints
) -> int:
    """Any shape of this size within the depth limit, all equally likely; 0 if none is found."""
    arities, drawn = scratch[0, :size], 0
    while True:
        start = _draw_arities(arities, odds, random)
        drawn += size
        if start < 0:
            continue
        for position in range(size):
            _place(out, position, arities[(start + position) % size], grammar, random)
        set_spans(out[:size], grammar.arities)
        if height_of(out, 0, scratch[1]) <= grammar.max_depth:
            return size
        if drawn > _PATIENCE:
            return 0


@compiled
def _trees(
    method: int, targets: Ints, odds: Floats, grammar: Grammar, random: Stream
) -> tuple[Nodes, Ints]:
    """A tree for each target size, up to the first that cannot be made."""
    room = grammar.max_size
    nodes, offsets = np.empty(targets.sum() + room, NODE), np.zeros(len(targets) + 1, np.intp)
    scratch = np.empty((4, room), np.intp)
    for index, target in enumerate(targets):
        used = offsets[index]
        if used + room > len(nodes):
            nodes = enlarged(nodes, used, room)
        if method == _PTC1:
            size = grow(nodes[used:], 0, grammar.max_depth, room, grammar, random, scratch[0])
        elif method == _PTC2:
            size = _ptc2(nodes[used:], target, grammar, random, scratch)
        else:
            size = _uniform(nodes[used:], target, odds, grammar, random, scratch)
        if not size:
            return nodes[:used], offsets[: index + 1]
        offsets[index + 1] = used + size
    return nodes[: offsets[-1]], offsets
