"""From a graph to a tape: a straight line of kernel calls over reusable slots of scratch memory."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood_engine.evaluation.graph import NONE, Graph
from budwood_engine.jit import allocating, call_address, compiled, inlined

FUNCTION, INPUT, CONSTANT = range(3)

SYMBOL = np.dtype([("role", "i8"), ("kernel", "i8")], align=True)
"""How to run one primitive: its role and, for a function, the address of its kernel."""

INSTRUCTION = np.dtype(
    [("kernel", "i8"), *((slot, "i4") for slot in ("out", "first", "second", "third", "result"))],
    align=True,
)
"""A kernel call over slots, or none if `kernel` is 0. Then, unless `result` is NONE, slot `out`
holds that result of the tape."""

PRESET = np.dtype([("slot", "i8"), ("content", "i8")], align=True)
"""A slot that is filled from outside: with a column by its index, or with a constant's bits."""

_FOR_EVER = np.iinfo(np.int32).max


class Tape(NamedTuple):
    instructions: NDArray[Any]
    loads: NDArray[Any]
    constants: NDArray[Any]
    slots: int
    results: int
    result_of: NDArray[np.int32]
    """Each program's result. Programs that are the same share one."""


@allocating
def _fold_constants(vertices: NDArray[Any], symbols: NDArray[Any], is_narrow: bool) -> Any:
    """Which vertices are the same on every row, and eight bytes of that value for each."""
    is_constant = np.zeros(len(vertices), np.bool_)
    bits = np.empty(len(vertices), np.int64)
    base = np.intp(bits.ctypes.data)
    for index in range(len(vertices)):
        vertex = vertices[index]
        symbol = symbols[vertex.symbol]
        if symbol.role == CONSTANT:
            is_constant[index] = True
            narrow = np.int64(np.float32(vertex.value).view(np.uint32))
            wide = np.float64(vertex.value).view(np.int64)
            bits[index] = narrow << 32 | narrow if is_narrow else wide
        elif symbol.role == FUNCTION:
            a, b, c = operands_of(vertex)
            if is_constant[a] & is_constant[b] & is_constant[c]:
                is_constant[index] = True
                out, count = base + 8 * index, 2 if is_narrow else 1
                call_address(symbol.kernel, (out, base + 8 * a, base + 8 * b, base + 8 * c, count))
    return is_constant, bits


@inlined
def operands_of(vertex: Any) -> tuple[int, int, int]:
    """Three vertices in every case: the first stands in for those that a function lacks."""
    second = vertex.first if vertex.second == NONE else vertex.second
    return vertex.first, second, vertex.first if vertex.third == NONE else vertex.third


@allocating
def number_results(graph: Graph) -> Any:
    """The result at each vertex or NONE, the result of each program, and how many there are."""
    result_at = np.full(len(graph.vertices), NONE, np.int32)
    result_of = np.empty(len(graph.roots), np.int32)
    results = 0
    for program, root in enumerate(graph.roots):
        if result_at[root] == NONE:
            result_at[root] = results
            results += 1
        result_of[program] = result_at[root]
    return result_at, result_of, results


@allocating
def last_uses(vertices: NDArray[Any], is_constant: NDArray[np.bool_]) -> NDArray[np.int32]:
    """For each vertex, the last one whose instruction reads it, or NONE."""
    last_use = np.full(len(vertices), NONE, np.int32)
    for index in range(len(vertices)):
        if vertices[index].first != NONE and not is_constant[index]:
            a, b, c = operands_of(vertices[index])
            last_use[a] = last_use[b] = last_use[c] = index
    return last_use


@compiled
def schedule(graph: Graph, symbols: NDArray[Any], is_narrow: bool) -> Tape:
    """Order a graph's work. A slot is reused as soon as it is free, and so is still in cache."""
    vertices = graph.vertices
    is_constant, bits = _fold_constants(vertices, symbols, is_narrow)
    result_at, result_of, results = number_results(graph)
    last_use = last_uses(vertices, is_constant)

    instructions = np.empty(len(vertices), INSTRUCTION)
    loads, constants = np.empty(len(vertices), PRESET), np.empty(len(vertices), PRESET)
    slot_of, free = np.empty(len(vertices), np.int32), np.empty(len(vertices) + 1, np.int32)
    length = load_count = constant_count = slots = free_count = 0
    for index in range(len(vertices)):
        vertex, step = vertices[index], instructions[length]
        if is_constant[index] or vertex.first == NONE:
            if last_use[index] == NONE and result_at[index] == NONE:
                continue
            if is_constant[index]:
                preset, content = constants[constant_count], bits[index]
                constant_count += 1
            else:
                preset, content = loads[load_count], int(vertex.value)
                load_count += 1
            preset.slot, preset.content = slots, content
            slot_of[index], last_use[index], step.kernel = slots, _FOR_EVER, 0
            slots += 1
        else:
            if free_count == 0:
                free[0], free_count, slots = slots, 1, slots + 1
            # Taken before the operands' slots are freed: a kernel must not write over its input.
            free_count -= 1
            slot_of[index] = free[free_count]
            a, b, c = operands_of(vertex)
            step.kernel = symbols[vertex.symbol].kernel
            step.first, step.second, step.third = slot_of[a], slot_of[b], slot_of[c]
            last_use[index] = max(last_use[index], index)
            for done in (np.int64(a), np.int64(b), np.int64(c), index):
                # Without a branch, which would be mispredicted half of the time.
                is_dead = last_use[done] == index
                free[free_count] = slot_of[done]
                free_count += is_dead
                last_use[done] -= is_dead
        step.out, step.result = slot_of[index], result_at[index]
        length += step.kernel != 0 or step.result != NONE
    loads, constants = loads[:load_count], constants[:constant_count]
    return Tape(instructions[:length], loads, constants, slots, results, result_of)
