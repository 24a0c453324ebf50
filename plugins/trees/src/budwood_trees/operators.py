"""Compiled crossover and mutations.

Each writes a child to `out` and returns its size, or 0 if the parent is to pass on unchanged.
"""

from typing import NamedTuple

import numpy as np

from budwood import Ints
from budwood_engine.jit import Stream, below, compiled, inlined, normal, uniform
from budwood_trees.growth import draw_constant, grow, place_terminal
from budwood_trees.nodes import CONSTANT, CROSSOVER, HOIST, NODE, REGROW, SHRINK, SWAP, Grammar
from budwood_trees.structure import Nodes, copy_nodes, depth_of, enlarged, height_of, splice


class Settings(NamedTuple):
    """The parameters of the `subtree` variation that the operators read."""

    inner: float
    attempts: int
    both_fit: bool
    regrow_depth: int
    swap_inner: float
    jitter: float


@inlined
def _pick(tree: Nodes, inner_share: float, random: Stream) -> int:
    """A uniformly random inner node with this probability, else a uniformly random leaf."""
    wants_inner = len(tree) > 1 and uniform(random) < inner_share
    while True:
        point = below(random, len(tree))
        if (tree[point].span > 1) == wants_inner:
            return point


@inlined
def _fits(tree: Nodes, point: int, donor: Nodes, graft: int, grammar: Grammar, ends: Ints) -> bool:
    span = np.intp(donor[graft].span)
    if len(tree) - tree[point].span + span > grammar.max_size:
        return False
    # A subtree is less high than it is large, which settles most cases without measuring it.
    spare_depth = grammar.max_depth - depth_of(tree, point)
    return bool(span - 1 <= spare_depth or height_of(donor, graft, ends) <= spare_depth)


@inlined
def _crossover(
    out: Nodes,
    tree: Nodes,
    mate: Nodes,
    settings: Settings,
    grammar: Grammar,
    random: Stream,
    ends: Ints,
) -> int:
    for _ in range(settings.attempts):
        point, graft = _pick(tree, settings.inner, random), _pick(mate, settings.inner, random)
        if _fits(tree, point, mate, graft, grammar, ends) and (
            not settings.both_fit or _fits(mate, graft, tree, point, grammar, ends)
        ):
            return splice(out, tree, point, mate, graft)
    return 0


@inlined
def _regrow(
    out: Nodes, tree: Nodes, depth: int, grammar: Grammar, random: Stream, ends: Ints, sprout: Nodes
) -> int:
    point = below(random, len(tree))
    depth = min(depth, grammar.max_depth - depth_of(tree, point))
    grow(sprout, 0, depth, grammar.max_size - len(tree) + tree[point].span, grammar, random, ends)
    return splice(out, tree, point, sprout, 0)


@inlined
def _swap(out: Nodes, tree: Nodes, inner_share: float, grammar: Grammar, random: Stream) -> int:
    point = _pick(tree, inner_share, random)
    arity = grammar.arities[tree[point].symbol]
    copy_nodes(out, 0, tree, 0, len(tree))
    if arity == 0:
        place_terminal(out, point, grammar, random)
        return len(tree)
    while True:
        out[point].symbol = grammar.functions[below(random, len(grammar.functions))]
        if grammar.arities[out[point].symbol] == arity:
            return len(tree)


@inlined
def _shrink(out: Nodes, tree: Nodes, grammar: Grammar, random: Stream) -> int:
    if len(tree) == 1:
        return 0
    point = _pick(tree, 1.0, random)
    child = point + 1
    for _ in range(below(random, grammar.arities[tree[point].symbol])):
        child += tree[child].span
    return splice(out, tree, point, tree, child)


@inlined
def _hoist(out: Nodes, tree: Nodes, random: Stream) -> int:
    if len(tree) == 1:
        return 0
    point = 1 + below(random, len(tree) - 1)
    return copy_nodes(out, 0, tree, point, point + tree[point].span)


@inlined
def _change_constant(
    out: Nodes, tree: Nodes, jitter: float, grammar: Grammar, random: Stream, found: Ints
) -> int:
    count = 0
    for position in range(len(tree)):
        found[count] = position
        count += grammar.pool_of[tree[position].symbol] >= 0
    if count == 0:
        return 0
    copy_nodes(out, 0, tree, 0, len(tree))
    constant = out[found[below(random, count)]]
    if jitter:
        constant.value += jitter * max(abs(constant.value), 1.0) * normal(random)
    else:
        constant.value = draw_constant(constant.symbol, grammar, random)
    return len(tree)


@inlined
def _child(
    children: Nodes,
    start: int,
    operator: int,
    nodes: Nodes,
    parent: int,
    mate: int,
    settings: Settings,
    grammar: Grammar,
    random: Stream,
    scratch: Ints,
    sprout: Nodes,
) -> int:
    """Apply an operator to the trees whose roots are at `parent` and `mate`."""
    out, tree = children[start:], nodes[parent : parent + nodes[parent].span]
    if operator == CROSSOVER:
        donor = nodes[mate : mate + nodes[mate].span]
        return _crossover(out, tree, donor, settings, grammar, random, scratch)
    if operator == REGROW:
        return _regrow(out, tree, settings.regrow_depth, grammar, random, scratch, sprout)
    if operator == SWAP:
        return _swap(out, tree, settings.swap_inner, grammar, random)
    if operator == SHRINK:
        return _shrink(out, tree, grammar, random)
    if operator == HOIST:
        return _hoist(out, tree, random)
    if operator == CONSTANT:
        return _change_constant(out, tree, settings.jitter, grammar, random, scratch)
    return 0


@compiled
def breed(
    nodes: Nodes,
    offsets: Ints,
    operators: Ints,
    parents: Ints,
    settings: Settings,
    grammar: Grammar,
    random: Stream,
) -> tuple[Nodes, Ints, Ints]:
    """The nodes and offsets of the new children, and the parents that pass on unchanged."""
    children = np.empty(len(nodes) + len(nodes) // 4 + grammar.max_size, NODE)
    ends, copies = np.zeros(len(operators) + 1, np.intp), np.empty(len(operators), np.intp)
    scratch, sprout = np.empty(grammar.max_size, np.intp), np.empty(grammar.max_size, NODE)
    made = copied = used = 0
    for operator in operators:
        start = ends[made]
        if start + grammar.max_size > len(children):
            children = enlarged(children, start, grammar.max_size)
        parent = parents[used]
        used += 2 if operator == CROSSOVER else 1
        root, mate = offsets[parent], offsets[parents[used - 1]]
        size = _child(
            children, start, operator, nodes, root, mate, settings, grammar, random, scratch, sprout
        )
        if size:
            ends[made + 1] = start + size
            made += 1
        else:
            copies[copied] = parent
            copied += 1
    return children[: ends[made]], ends[: made + 1], copies[:copied]
