"""How a sum is stored: a heading that holds the intercept, then each term under its weight.

Headings are nodes with negative symbols, and their spans are those of ordinary nodes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import Floats, Ints
from budwood_engine.jit import compiled, inlined
from budwood_trees import NODE, Nodes, copy_nodes

SUM, CHANGED_SUM, TERM, LEAVING_TERM = -1, -2, -3, -4

NODES_TO_ATTACH_A_TERM = 3
"""Its weight, the product with it, and the sum with the rest."""


class Weights(NamedTuple):
    """The weights of some programs' sums. Sum i has the terms from `starts[i]` to `starts[i + 1]`.

    A program has one sum or, for more than two classes, one for each class.
    """

    starts: Ints
    intercepts: Floats
    is_changed: NDArray[np.bool_]
    """For each sum: whether it has gained or lost terms since its weights were fitted."""
    of_terms: Floats
    is_leaving: NDArray[np.bool_]
    """For each term: whether it is to go. Until then it shows the fitness where to start from."""
    sizes: Ints
    """For each term: its nodes as it prints, without its weight."""
    constants: Ints
    """For each term: how many of those nodes are constants."""
    is_variable: NDArray[np.bool_]


class Printing(NamedTuple):
    """What the terminals count for in the size of a printed formula."""

    variable: int
    """The symbol of a variable."""
    variable_sizes: Ints
    constant: int


@inlined
def write_heading(out: Nodes, position: int, symbol: int, span: int, value: float) -> None:
    heading = out[position]
    heading.symbol, heading.span, heading.value = symbol, span, value


@inlined
def _printed_size(nodes: Nodes, position: int, printing: Printing) -> int:
    node = nodes[position]
    if node.symbol == printing.variable:
        return int(printing.variable_sizes[int(node.value)])
    return NODES_TO_ATTACH_A_TERM if node.symbol <= TERM else 1


@compiled
def printed_sizes(nodes: Nodes, offsets: Ints, printing: Printing) -> Ints:
    sizes = np.zeros(len(offsets) - 1, np.intp)
    for index in range(len(sizes)):
        size = 0
        for position in range(offsets[index], offsets[index + 1]):
            size += _printed_size(nodes, position, printing)
        sizes[index] = size
    return sizes


@compiled
def take_apart(nodes: Nodes, sums: int, printing: Printing) -> tuple[Nodes, Ints, Weights]:
    """The terms as ordinary trees, by their nodes and offsets, and all that the headings say."""
    most = len(nodes) // 2
    trees, offsets = np.empty(len(nodes), NODE), np.zeros(most + 1, np.intp)
    starts, intercepts = np.empty(sums + 1, np.intp), np.empty(sums)
    is_changed, is_leaving = np.empty(sums, np.bool_), np.empty(most, np.bool_)
    weights, sizes = np.empty(most), np.zeros(most, np.intp)
    constants = np.zeros(most, np.intp)
    which = terms = used = 0
    for position in range(len(nodes)):
        node = nodes[position]
        if node.symbol >= 0:
            trees[used] = node
            used += 1
            offsets[terms] = used
            sizes[terms - 1] += _printed_size(nodes, position, printing)
            constants[terms - 1] += node.symbol == printing.constant
        elif node.symbol <= TERM:
            weights[terms], is_leaving[terms] = node.value, node.symbol == LEAVING_TERM
            terms += 1
        else:
            starts[which], intercepts[which] = terms, node.value
            is_changed[which] = node.symbol == CHANGED_SUM
            which += 1
    starts[sums] = terms
    is_variable = np.empty(terms, np.bool_)
    for term in range(terms):
        is_variable[term] = offsets[term + 1] - offsets[term] == 1
    found = Weights(
        starts,
        intercepts,
        is_changed,
        weights[:terms],
        is_leaving[:terms],
        sizes[:terms],
        constants[:terms],
        is_variable,
    )
    return trees[:used], offsets[: terms + 1], found


@compiled
def reweighted(nodes: Nodes, programs: int, weights: Weights) -> tuple[Nodes, Ints]:
    """The nodes and offsets of the programs with these weights, and without the leaving terms."""
    out, offsets = np.empty(len(nodes), NODE), np.zeros(programs + 1, np.intp)
    sums = len(weights.intercepts) // programs
    position = used = 0
    for which in range(programs * sums):
        heading = used
        position, used = position + 1, used + 1
        for term in range(weights.starts[which], weights.starts[which + 1]):
            span = int(nodes[position].span)
            if not weights.is_leaving[term]:
                write_heading(out, used, TERM, span, weights.of_terms[term])
                used = copy_nodes(out, used + 1, nodes, position + 1, position + span)
            position += span
        write_heading(out, heading, SUM, used - heading, weights.intercepts[which])
        offsets[which // sums + 1] = used
    return out[:used], offsets
