"""From a graph whose values may be vectors to a tape, over one block of scratch memory.

The scratch holds a tile of the inputs, a program's output, the constants, and then the slots.
Places in it are counted in float32 numbers.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError
from budwood_engine import Graph
from budwood_engine.evaluation import (
    CONSTANT,
    INPUT,
    MAX_ARITY,
    NONE,
    Tape,
    last_uses,
    number_results,
    operands_of,
)
from budwood_engine.jit import allocating, call_address, compiled, inlined
from budwood_vector.evaluation.kernels import STEP_BITS, STRIP

REDUCTION, VECTOR_INPUT, VECTOR_CONSTANT = range(3, 6)
"""Roles, besides the engine's own."""

VECTOR_SYMBOL = np.dtype(
    [("role", "i8"), ("first", "i8"), ("kernels", "i8", 1 << MAX_ARITY)], align=True
)
"""A primitive's role; for a vector constant, where its vectors start among the exemplars; and for
an operator, its kernel for each choice of constant operands."""

_NARROW_FIELDS = ("out", "first", "second", "third", "length", "result")
VECTOR_INSTRUCTION = np.dtype(
    [("kernel", "i8"), ("steps", "i8"), *((field, "i4") for field in _NARROW_FIELDS)], align=True
)
"""A kernel call. Then, unless `result` is NONE, `out` holds that result of the tape."""

_VALUE = np.dtype([("place", "i4"), ("length", "i4"), ("is_constant", "?")], align=True)
"""Where a vertex's value is, and its number of components: 1 for a scalar."""


class _Slots(NamedTuple):
    """A stack of free slots for scalars and one for vectors, and where the scratch ends."""

    free: NDArray[np.int32]
    counts: NDArray[np.intp]
    end: NDArray[np.intp]
    tile: int


@inlined
def _take(slots: _Slots, length: int) -> int:
    kind = np.intp(length > 1)
    if slots.counts[kind]:
        slots.counts[kind] -= 1
        return int(slots.free[kind, slots.counts[kind]])
    slots.end[0] += length * slots.tile
    return int(slots.end[0] - length * slots.tile)


@inlined
def _release(slots: _Slots, value: Any, is_dead: bool) -> None:
    """Free a value's slot if it is dead: without a branch, which would often be mispredicted."""
    kind = np.intp(value.length > 1)
    slots.free[kind, slots.counts[kind]] = value.place
    slots.counts[kind] += is_dead


@inlined
def _step(value: Any, tile: int) -> int:
    return 0 if value.length == 1 else 1 if value.is_constant else tile


@inlined
def _write_call(call: Any, symbol: Any, a: Any, b: Any, c: Any, tile: int) -> None:
    call.kernel = symbol.kernels[a.is_constant + 2 * b.is_constant + 4 * c.is_constant]
    call.first, call.second, call.third = a.place, b.place, c.place
    call.length, call.result = max(a.length, b.length, c.length), NONE
    call.steps = _step(a, tile) | _step(b, tile) << STEP_BITS | _step(c, tile) << 2 * STEP_BITS
    call.steps |= tile << 3 * STEP_BITS


@inlined
def execute(call: Any, base: np.intp, rows: int) -> None:
    """Run one instruction on the scratch that starts at this address."""
    out, first = base + 4 * call.out, base + 4 * call.first
    second, third = base + 4 * call.second, base + 4 * call.third
    call_address(call.kernel, (out, first, second, third, np.intp(call.length), call.steps, rows))


@allocating
def _describe(vertices: NDArray[Any], symbols: NDArray[Any], width: int, tile: int) -> Any:
    """Each vertex's value, with the inputs and constants placed, and where the constants end."""
    values, end = np.zeros(len(vertices), _VALUE), (width + 1) * tile
    for index in range(len(vertices)):
        vertex, value = vertices[index], values[index]
        role = symbols[vertex.symbol].role
        if vertex.first == NONE:
            value.length = width if role in (VECTOR_INPUT, VECTOR_CONSTANT) else 1
            value.is_constant = role in (CONSTANT, VECTOR_CONSTANT)
            value.place = int(vertex.value) * tile if role == INPUT else 0
        else:
            first, second, third = operands_of(vertex)
            a, b, c = values[first], values[second], values[third]
            value.length = 1 if role == REDUCTION else max(a.length, b.length, c.length)
            value.is_constant = a.is_constant & b.is_constant & c.is_constant
        if value.is_constant:
            value.place = end
            end += value.length
    return values, end + -end % STRIP


@allocating
def _fold_constants(
    vertices: NDArray[Any],
    symbols: NDArray[Any],
    values: NDArray[Any],
    exemplars: NDArray[np.float32],
    end: int,
) -> NDArray[np.float32]:
    """The start of the scratch, with every constant in its place."""
    scratch, call = np.zeros(end, np.float32), np.zeros(1, VECTOR_INSTRUCTION)[0]
    for index in range(len(vertices)):
        vertex, value = vertices[index], values[index]
        if not value.is_constant:
            continue
        role = symbols[vertex.symbol].role
        if role == CONSTANT:
            scratch[value.place] = vertex.value
        elif role == VECTOR_CONSTANT:
            row = symbols[vertex.symbol].first + int(vertex.value)
            if not (vertex.value >= 0 and 0 <= row < exemplars.shape[1]):
                raise BudwoodError(
                    "A vector constant's value must be the index of a training case."
                )
            for component in range(value.length):
                scratch[value.place + component] = exemplars[component, row]
        else:
            # Computed where the inputs will go, for a whole strip, of which one row is kept.
            a, b, c = operands_of(vertex)
            _write_call(call, symbols[vertex.symbol], values[a], values[b], values[c], STRIP)
            execute(call, np.intp(scratch.ctypes.data), STRIP)
            for component in range(value.length):
                scratch[value.place + component] = scratch[component * STRIP]
    return scratch


@compiled
def schedule_vectors(
    graph: Graph, symbols: NDArray[Any], exemplars: NDArray[np.float32], tile: int
) -> Tape:
    """Order a graph's work. The last symbol is the sum, which makes each program's output.

    `exemplars` are the columns whose rows the vector constants copy. The tape's `constants` are the
    start of its scratch, and its `slots` the size of the whole.
    """
    vertices, width = graph.vertices, len(exemplars)
    values, end = _describe(vertices, symbols, width, tile)
    constants = _fold_constants(vertices, symbols, values, exemplars, end)
    result_at, result_of, results = number_results(graph)
    last_use = last_uses(vertices, values["is_constant"])

    free = np.empty((2, len(vertices) + 1), np.int32)
    slots = _Slots(free, np.zeros(2, np.intp), np.full(1, end, np.intp), tile)
    instructions, length = np.empty(len(vertices) + results, VECTOR_INSTRUCTION), 0
    for index in range(len(vertices)):
        vertex, value = vertices[index], values[index]
        if vertex.first != NONE and not value.is_constant:
            call, (a, b, c) = instructions[length], operands_of(vertex)
            _write_call(call, symbols[vertex.symbol], values[a], values[b], values[c], tile)
            # A reduction's kernel is promised that its result overlaps nothing.
            is_reduction = symbols[vertex.symbol].role == REDUCTION
            call.out = _take(slots, 1) if is_reduction else NONE
            for operand in (np.intp(a), np.intp(b), np.intp(c)):
                is_dead = last_use[operand] == index
                _release(slots, values[operand], is_dead)
                last_use[operand] -= is_dead
            # Any other may reuse an operand's slot, so that a chain of calls stays in the cache.
            call.out = value.place = call.out if is_reduction else _take(slots, value.length)
            length += 1
        else:
            last_use[index] = len(vertices)  # It has no slot to free.
        if result_at[index] != NONE:
            call = instructions[length]
            _write_call(call, symbols[-1], value, value, value, tile)
            call.out, call.result = width * tile, result_at[index]
            length += 1
        _release(slots, value, last_use[index] == NONE)
    return Tape(instructions[:length], constants[:0], constants, slots.end[0], results, result_of)
