"""Compiled breeding of sums. A child is its parent with one sum offered new terms."""

import numpy as np

from budwood import Ints
from budwood_engine.jit import Stream, below, compiled, inlined, uniform
from budwood_sums.breeding.operators import DROP, EDIT, EXTEND, LINEAR, MIX, REPLACE
from budwood_sums.breeding.terms import Material, edited_term, fresh_term, plain_variable
from budwood_sums.layout import CHANGED_SUM, LEAVING_TERM, TERM, write_heading
from budwood_trees import NODE, Nodes, copy_nodes

_CLASSES_TO_AN_EDIT = 4
"""With more classes than this a child varies several sums, so each gets enough search."""

_VARIABLES_IN_A_LINEAR_START = 4
"""Times the candidates."""


@inlined
def _random_term(nodes: Nodes, heading: int, random: Stream) -> int:
    """The heading of one of a sum's terms, or 0 if it has none."""
    chosen = seen = 0
    position = heading + 1
    while position < heading + nodes[heading].span:
        seen += 1
        chosen = position if below(random, seen) == 0 else chosen
        position += nodes[position].span
    return chosen


@inlined
def _offer_mates_terms(out: Nodes, used: int, nodes: Nodes, mate: int, random: Stream) -> int:
    position = mate + 1
    while position < mate + nodes[mate].span:
        span = nodes[position].span
        if uniform(random) < 0.5:
            write_heading(out, used, TERM, span, 0.0)
            used = copy_nodes(out, used + 1, nodes, position + 1, position + span)
        position += span
    return used


@inlined
def _vary_sum(
    out: Nodes,
    start: int,
    operator: int,
    parent: int,
    mate: int,
    candidates: int,
    material: Material,
    random: Stream,
) -> int:
    """Write the variant of the sum at `parent` from `start`, and return where it ends."""
    nodes = material.nodes
    used = copy_nodes(out, start, nodes, parent, parent + nodes[parent].span)
    term = _random_term(nodes, parent, random)
    loses_a_term = operator in (EDIT, REPLACE, DROP) or (operator == MIX and uniform(random) < 0.5)
    if term and loses_a_term:
        out[start + term - parent].symbol = LEAVING_TERM
    if operator == MIX:
        used = _offer_mates_terms(out, used, nodes, mate, random)
    candidates *= (
        _VARIABLES_IN_A_LINEAR_START if operator == LINEAR else operator not in (MIX, DROP)
    )
    for _ in range(candidates):
        if operator == EXTEND:
            term = _random_term(nodes, parent, random)
        if operator == LINEAR:
            size = plain_variable(out[used + 1 :], material, random)
        elif term and operator in (EDIT, EXTEND):
            size = edited_term(out[used + 1 :], term + 1, mate, material, random)
        else:
            size = fresh_term(out[used + 1 :], mate, material, random)
        if size:
            write_heading(out, used, TERM, size + 1, 0.0)
            used += size + 1
    write_heading(out, start, CHANGED_SUM, used - start, nodes[parent].value)
    return used


@inlined
def _child(
    out: Nodes,
    used: int,
    operator: int,
    parent: int,
    mate: int,
    sums: int,
    candidates: int,
    material: Material,
    random: Stream,
) -> int:
    nodes, varied = material.nodes, below(random, sums)
    for which in range(sums):
        is_varied = which == varied or uniform(random) < 1 / _CLASSES_TO_AN_EDIT - 1 / sums
        if is_varied or nodes[parent].symbol == CHANGED_SUM:
            used = _vary_sum(out, used, operator, parent, mate, candidates, material, random)
        else:
            # Taking whole sums lets gains that were made on different classes come together.
            source = mate if operator == MIX and uniform(random) < 0.5 else parent
            used = copy_nodes(out, used, nodes, source, source + nodes[source].span)
        parent, mate = parent + nodes[parent].span, mate + nodes[mate].span
    return used


@compiled
def breed_sums(
    offsets: Ints,
    operators: Ints,
    parents: Ints,
    sums: int,
    candidates: int,
    material: Material,
    random: Stream,
) -> tuple[Nodes, Ints]:
    """The nodes and offsets of the children. Child i is of parent 2i, and 2i + 1 is its mate."""
    offered = candidates * max(material.max_size + 1, 2 * _VARIABLES_IN_A_LINEAR_START)
    room = len(operators) * sums * offered
    for parent in parents:
        room += offsets[parent + 1] - offsets[parent]
    out, ends = np.empty(room, NODE), np.zeros(len(operators) + 1, np.intp)
    for index, operator in enumerate(operators):
        parent, mate = offsets[parents[2 * index]], offsets[parents[2 * index + 1]]
        ends[index + 1] = _child(
            out, ends[index], operator, parent, mate, sums, candidates, material, random
        )
    return out[: ends[-1]], ends
