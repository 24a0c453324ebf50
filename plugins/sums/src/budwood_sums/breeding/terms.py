"""Compiled making of terms: fresh ones, and edits of a term.

Each writes a tree at the start of `out` and returns its size, or 0 if it would be too large.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import Ints
from budwood_engine.jit import SUMS_IN_ANY_ORDER, Stream, below, inlined, normal, uniform
from budwood_sums.breeding.wraps import FIRST_CONSTANT, OTHER, SUBTREE, Constants, Wraps
from budwood_trees import Nodes, copy_nodes, set_spans, splice

_JITTER, _WRAP, _SUBSTITUTE = 0.3, 0.55, 0.25
"""The chance of a jitter, if there is a constant. Else a wrap, a substitution or a hoist."""

_PLAIN_VARIABLE = 0.4
_SMALL = 5


class Material(NamedTuple):
    """What new terms are made from. Subtrees are known by their positions in `nodes`."""

    nodes: Nodes
    """The population, and after it one node for each variable."""
    variables: int
    values: NDArray[np.float32]
    """Every distinct subtree on a sample of the rows."""
    values_of: NDArray[np.int32]
    arities: Ints
    wraps: Wraps
    max_size: int
    spare: Nodes


@inlined
def _variable(material: Material, random: Stream) -> int:
    return len(material.nodes) - 1 - below(random, material.variables)


@inlined
def _other(mate: int, material: Material, random: Stream) -> int:
    """A variable or, now and then, a small subtree of the sum whose heading is at `mate`."""
    if uniform(random) < 0.35:
        point = mate + below(random, material.nodes[mate].span)
        node = material.nodes[point]
        if node.symbol >= 0 and node.symbol != material.wraps.constant and node.span <= _SMALL:
            return point
    return _variable(material, random)


def _least_and_deviation(values: NDArray[np.float32]) -> tuple[float, float]:
    least, total, squares = values[0], np.float32(0), np.float32(0)
    for row in range(len(values)):
        offset = values[row] - values[0]
        total += offset
        squares += offset * offset
        least = values[row] if values[row] < least else least
    variance = float(squares) / len(values) - (float(total) / len(values)) ** 2
    return float(least), float(np.sqrt(variance)) if variance > 0 else 1.0


_least_and_deviation = inlined(_least_and_deviation, SUMS_IN_ANY_ORDER | {"nnan", "nsz"})


@inlined
def _draw_constants(s: int, u: int, material: Material, random: Stream) -> Constants:
    of_s, of_u = material.values[material.values_of[s]], material.values[material.values_of[u]]
    least_s, deviation_s = _least_and_deviation(of_s)
    least_u, deviation_u = _least_and_deviation(of_u)
    row = below(random, len(of_s))
    near_one = 2.0 ** (4 * uniform(random) - 2) * (1 if uniform(random) < 0.5 else -1)
    margin = 2.0 ** (7 * uniform(random) - 6)
    return Constants(
        s_there=np.float64(of_s[row]),
        u_there=np.float64(of_u[row]),
        ratio_there=np.float64(of_s[row] / of_u[row]),
        per_s=near_one / deviation_s,
        s_per_u=near_one * deviation_s / deviation_u,
        lift_s=margin * deviation_s - np.float64(least_s),
        lift_u=margin * deviation_u - np.float64(least_u),
        past_s=of_s[row] + deviation_s / 50,
        past_u=of_u[row] + deviation_u / 50,
    )


@inlined
def _wrap(out: Nodes, s: int, mate: int, material: Material, random: Stream) -> int:
    """Write a wrap of the subtree at `s`. It may be larger than a term may be."""
    nodes, wraps, u = material.nodes, material.wraps, _other(mate, material, random)
    chance, choice, size, has_constants = uniform(random), 0, 0, False
    while wraps.thresholds[choice] < chance:
        choice += 1
    for position in range(wraps.offsets[choice], wraps.offsets[choice + 1]):
        symbol = wraps.nodes[position].symbol
        if symbol in (SUBTREE, OTHER):
            source = s if symbol == SUBTREE else u
            size = copy_nodes(out, size, nodes, source, source + nodes[source].span)
            continue
        out[size] = wraps.nodes[position]
        if symbol <= FIRST_CONSTANT:
            if not has_constants:
                constants, has_constants = _draw_constants(s, u, material, random), True
            out[size].symbol, out[size].value = wraps.constant, constants[FIRST_CONSTANT - symbol]
        size += 1
    set_spans(out[:size], material.arities)
    return size


@inlined
def plain_variable(out: Nodes, material: Material, random: Stream) -> int:
    out[0] = material.nodes[_variable(material, random)]
    return 1


@inlined
def fresh_term(out: Nodes, mate: int, material: Material, random: Stream) -> int:
    if uniform(random) < _PLAIN_VARIABLE:
        return plain_variable(out, material, random)
    size = _wrap(material.spare, _variable(material, random), mate, material, random)
    return copy_nodes(out, 0, material.spare, 0, size) if size <= material.max_size else 0


@inlined
def _jitter(out: Nodes, tree: Nodes, constant: int, random: Stream) -> int:
    """Move one constant, by a relative step of any size from a half down to a ten-thousandth."""
    chosen = seen = 0
    for position in range(len(tree)):
        if tree[position].symbol == constant and tree[position].span == 1:
            seen += 1
            chosen = position if below(random, seen) == 0 else chosen
    if not seen:
        return 0
    copy_nodes(out, 0, tree, 0, len(tree))
    out[chosen].value *= 1 + 0.5 * 2.0 ** (-12 * uniform(random) ** 2) * normal(random)
    return len(tree)


@inlined
def edited_term(out: Nodes, root: int, mate: int, material: Material, random: Stream) -> int:
    """An edit of the term whose tree starts at `root`."""
    nodes = material.nodes
    tree = nodes[root : root + nodes[root].span]
    if uniform(random) < _JITTER and _jitter(out, tree, material.wraps.constant, random):
        return len(tree)
    point, chance = below(random, len(tree)), uniform(random)
    is_constant = tree[point].symbol == material.wraps.constant and tree[point].span == 1
    if chance < _WRAP or (len(tree) == 1 and chance > _WRAP + _SUBSTITUTE):
        point = 0 if is_constant else point
        _wrap(material.spare, root + point, mate, material, random)
        donor, graft = material.spare, 0
    elif chance < _WRAP + _SUBSTITUTE:
        donor, graft = nodes, _other(mate, material, random)
    else:
        while tree[point].span == 1:
            point -= 1
        donor, graft = nodes, root + point + 1 + below(random, tree[point].span - 1)
    if len(tree) - tree[point].span + donor[graft].span > material.max_size:
        return 0
    return splice(out, tree, point, donor, graft)
