"""Compiled operations on the structure of trees: measuring, splicing, comparing and lowering."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from budwood import Floats, Ints
from budwood_engine import Graph
from budwood_engine.evaluation import NONE, finish, intern, new_builder
from budwood_engine.jit import allocating, compiled, inlined

Nodes = NDArray[Any]


@inlined
def set_spans(tree: Nodes, arities: Ints) -> None:
    """Fill in the spans of a tree whose symbols are in place."""
    for position in range(len(tree) - 1, -1, -1):
        span = 1
        for _ in range(arities[tree[position].symbol]):
            span += tree[position + span].span
        tree[position].span = span


@inlined
def child_toward(tree: Nodes, ancestor: int, point: int) -> int:
    """The child of `ancestor` whose subtree holds `point`."""
    child = ancestor + 1
    while child + tree[child].span <= point:
        child += tree[child].span
    return child


@inlined
def depth_of(tree: Nodes, point: int) -> int:
    """The number of edges from the root to a node."""
    depth = position = 0
    while position != point:
        position = child_toward(tree, position, point)
        depth += 1
    return depth


@inlined
def height_of(tree: Nodes, point: int, ends: Ints) -> int:
    """The edges from a node down to its deepest leaf. `ends` is scratch, as long as the tree."""
    height = depth = 0
    for position in range(point, point + tree[point].span):
        while depth and ends[depth - 1] == position:
            depth -= 1
        height = max(height, depth)
        ends[depth] = position + tree[position].span
        depth += 1
    return height


@inlined
def copy_nodes(out: Nodes, to: int, source: Nodes, start: int, stop: int) -> int:
    """Copy `source[start:stop]` to `out[to:]`, and return where the copy ends."""
    for offset in range(stop - start):
        out[np.uintp(to + offset)] = source[np.uintp(start + offset)]
    return to + stop - start


@inlined
def splice(out: Nodes, tree: Nodes, point: int, donor: Nodes, graft: int) -> int:
    """Write the tree with its subtree at `point` replaced by the donor's at `graft`."""
    length = copy_nodes(out, 0, tree, 0, point)
    length = copy_nodes(out, length, donor, graft, graft + donor[graft].span)
    length = copy_nodes(out, length, tree, point + tree[point].span, len(tree))
    ancestor = 0
    while ancestor != point:
        out[ancestor].span += length - len(tree)
        ancestor = child_toward(tree, ancestor, point)
    return length


@allocating
def enlarged(nodes: Nodes, used: int, wanted: int) -> Nodes:
    """A buffer that starts as `nodes[:used]` and has room for `wanted` more."""
    larger = np.empty(2 * (used + wanted), nodes.dtype)
    copy_nodes(larger, 0, nodes, 0, used)
    return larger


@compiled
def heights(nodes: Nodes, offsets: Ints) -> Ints:
    """The depth of each tree, in edges."""
    found, ends = np.empty(len(offsets) - 1, np.intp), np.empty(len(nodes), np.intp)
    for index in range(len(found)):
        found[index] = height_of(nodes, offsets[index], ends)
    return found


@compiled
def lower_subtrees(nodes: Nodes, arities: Ints) -> Graph:
    """A graph with a root for every node. A node of negative symbol, a heading, gets vertex 0."""
    builder = new_builder(len(nodes))
    vertex_at, stack = np.zeros(len(nodes), np.int32), np.zeros(len(nodes) + 3, np.int32)
    top = 2
    for position in range(len(nodes) - 1, -1, -1):
        node = nodes[position]
        if node.symbol >= 0:
            arity = arities[node.symbol]
            # Read first and chosen after, so that the compiler needs no branch on the arity.
            first, second, third = stack[top], stack[top - 1], stack[top - 2]
            first = first if arity > 0 else NONE
            second = second if arity > 1 else NONE
            third = third if arity > 2 else NONE
            top += 1 - arity
            vertex = intern(builder, node.symbol, first, second, third, node.value)
            stack[top] = vertex_at[position] = vertex
    return finish(builder, vertex_at)


def lower(nodes: Nodes, offsets: Ints, arities: Ints) -> Graph:
    """A graph with a root for every tree."""
    vertices, vertex_at = lower_subtrees(nodes, arities)
    return Graph(vertices, vertex_at[offsets[:-1]])


@compiled
def overlay_distances(
    left: Nodes, left_offsets: Ints, right: Nodes, right_offsets: Ints, arities: Ints
) -> Floats:
    """Lay each pair of trees over one another: the share of places where they are not alike."""
    distances = np.empty(len(left_offsets) - 1)
    for index in range(len(distances)):
        shared = alike = 0
        waiting = [(left_offsets[index], right_offsets[index])]
        while waiting:
            a, b = waiting.pop()
            shared += 1
            alike += left[a].symbol == right[b].symbol and left[a].value == right[b].value
            common_children = min(arities[left[a].symbol], arities[right[b].symbol])
            a, b = a + 1, b + 1
            for _ in range(common_children):
                waiting.append((a, b))
                a, b = a + left[a].span, b + right[b].span
        nodes = np.intp(left[left_offsets[index]].span) + np.intp(right[right_offsets[index]].span)
        distances[index] = 1 - alike / (nodes - shared)
    return distances
