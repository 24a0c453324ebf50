"""Crossover and mutation, compiled. Each operator writes a child and returns its length."""

from typing import Any, NamedTuple

import numpy as np

from budwood import Ints
from budwood_engine.jit import Stream, below, compiled, inlined, normal
from budwood_linear.creation import draw_function, draw_operand, draw_used
from budwood_linear.flow import trace
from budwood_linear.layout import (
    CONSTANT,
    CROSSOVER,
    DELETE,
    INSERT,
    INSTRUCTION,
    REGISTER,
    REPRODUCTION,
    Code,
    Grammar,
)

_LARGEST_CONSTANT = 1e30


class Settings(NamedTuple):
    segment: int
    jitter: float
    attempts: int


class _Bench(NamedTuple):
    """What the operators work with. `reads` and `uses` are scratch space for `trace`."""

    grammar: Grammar
    state: Stream
    reads: Ints
    uses: Ints


@compiled
def breed(
    code: Code,
    offsets: Ints,
    operators: Ints,
    parents: Ints,
    settings: Settings,
    grammar: Grammar,
    state: Stream,
) -> tuple[Code, Ints, Ints]:
    """The new programs' code and offsets, and the parents that pass on as they are."""
    room, longest = 0, 0
    for index in parents:
        length = offsets[index + 1] - offsets[index]
        room, longest = room + length + 1, max(longest, length)
    reads, uses = np.empty(grammar.registers, np.intp), np.empty(2 * longest + 1, np.intp)
    bench = _Bench(grammar, state, reads, uses)
    children, ends = np.empty(room, INSTRUCTION), np.zeros(len(operators) + 1, np.intp)
    copies = np.empty(len(operators), np.intp)
    made = copied = taken = 0
    for operator in operators:
        first, second = parents[taken], parents[taken + (operator == CROSSOVER)]
        taken += 1 + (operator == CROSSOVER)
        parent = code[offsets[first] : offsets[first + 1]]
        mate = code[offsets[second] : offsets[second + 1]]
        child = children[ends[made] :]
        for _ in range(0 if operator == REPRODUCTION else settings.attempts):
            if operator == CROSSOVER:
                length = _cross(child, parent, mate, settings.segment, state)
            elif operator == INSERT:
                length = _insert(child, parent, bench)
            elif operator == DELETE:
                length = _delete(child, parent, bench)
            else:
                length = _append(child, 0, parent)
                if operator != CONSTANT or not _move_constant(child[:length], settings, bench):
                    _change(child[:length], bench)
            if _fits(child[:length], bench) and _differs(child[:length], parent):
                ends[made + 1] = ends[made] + length
                made += 1
                break
        else:
            copies[copied] = first
            copied += 1
    return children[: ends[made]], ends[: made + 1], copies[:copied]


@inlined
def _cross(child: Code, parent: Code, mate: Code, segment: int, state: Stream) -> int:
    """Two-point linear crossover: the two runs may differ in place and in length."""
    cut, start = below(state, len(parent)), below(state, len(mate))
    removed = 1 + below(state, min(segment, len(parent) - cut))
    brought = 1 + below(state, min(segment, len(mate) - start))
    length = _append(child, 0, parent[:cut])
    length = _append(child, length, mate[start : start + brought])
    return _append(child, length, parent[cut + removed :])


@inlined
def _insert(child: Code, parent: Code, bench: _Bench) -> int:
    """Insert an instruction, or return 0 if no register is read after the place that was drawn."""
    place = below(bench.state, len(parent) + 1)
    _trace(parent[place:], bench)
    child[place].destination = draw_used(bench.reads, bench.state)
    if not bench.reads[child[place].destination]:
        return 0
    draw_function(child[place], 0, bench.grammar, bench.state)
    return _append(child, _append(child, 0, parent[:place]) + 1, parent[place:])


@inlined
def _delete(child: Code, parent: Code, bench: _Bench) -> int:
    place = _draw_effective(parent, bench)
    return _append(child, _append(child, 0, parent[:place]), parent[place + 1 :])


@inlined
def _change(program: Code, bench: _Bench) -> None:
    """Micro mutation: draw one part of an effective instruction again, and keep it effective."""
    place = _draw_effective(program, bench)
    instruction = program[place]
    arity = bench.grammar.arities[instruction.function]
    part = below(bench.state, arity + 2)
    if part < arity:
        draw_operand(instruction, part, bench.grammar, bench.state)
    elif part == arity:
        draw_function(instruction, arity, bench.grammar, bench.state)
    else:
        _trace(program[place + 1 :], bench)
        instruction.destination = draw_used(bench.reads, bench.state)


@inlined
def _move_constant(program: Code, settings: Settings, bench: _Bench) -> bool:
    """Add noise to one of the numbers in the effective code, if there is any."""
    _trace(program, bench)
    seen = chosen = chosen_place = 0
    for index in range(len(program)):
        for place in range(bench.grammar.arities[program[index].function]):
            symbol = program[index].symbols[place]
            if bench.uses[index] and symbol != REGISTER and bench.grammar.is_number[symbol]:
                seen += 1
                if not below(bench.state, seen):
                    chosen, chosen_place = index, place
    if seen:
        value = program[chosen].values[chosen_place]
        moved = value + settings.jitter * max(abs(value), 1.0) * normal(bench.state)
        program[chosen].values[chosen_place] = moved if abs(moved) < _LARGEST_CONSTANT else value
    return seen > 0


@inlined
def _trace(program: Code, bench: _Bench) -> int:
    return trace(program, bench.grammar.arities, bench.reads, bench.uses)


@inlined
def _draw_effective(program: Code, bench: _Bench) -> int:
    _trace(program, bench)
    return draw_used(bench.uses[: len(program)], bench.state)


@inlined
def _fits(program: Code, bench: _Bench) -> bool:
    limits = bench.grammar
    return 0 < len(program) <= limits.max_length and _trace(program, bench) <= limits.max_size


@inlined
def _differs(child: Code, parent: Code) -> bool:
    if len(child) != len(parent):
        return True
    index = 0
    while index < len(child) and _is_same(child[index], parent[index]):
        index += 1
    return index < len(child)


@inlined
def _is_same(a: Any, b: Any) -> bool:
    same: bool = a.function == b.function and a.destination == b.destination
    for place in range(len(a.symbols)):
        same &= a.symbols[place] == b.symbols[place] and a.values[place] == b.values[place]
    return same


@inlined
def _append(child: Code, length: int, part: Code) -> int:
    for index in range(len(part)):
        child[length + index] = part[index]
    return length + len(part)
