"""Interval arithmetic on a whole graph, to find what is undefined somewhere near the data.

A pole between two training rows does no harm in training, and ruins a prediction later. This is the
compiled form of `bounds_of`: each primitive's own `bounds` is called by its address.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from budwood import Floats, Function, Inputs, Ints, Primitive, RandomConstant
from budwood_engine.evaluation.graph import MAX_ARITY, Graph
from budwood_engine.evaluation.tape import operands_of
from budwood_engine.formulas.bounds import HUGE, bounding_definition
from budwood_engine.formulas.definitions import through
from budwood_engine.formulas.formula import Leaf, Operator
from budwood_engine.jit import (
    call_address,
    compile_template,
    compiled,
    explaining_failure,
    inlined,
    native,
)
from budwood_engine.primitives.functions import FUNCTIONS

_STEP = np.dtype(
    [("kernel", "i8"), ("if_equal", "i8"), ("operands", "i8", MAX_ARITY), ("value", "f8")],
    align=True,
)
"""One step of a primitive's plan, over registers that start with its arguments. Without a kernel it
is the constant `value` or, if that is NaN, unbounded. `if_equal` is for two operands that are
one."""

_LARGEST = float(np.finfo(np.float32).max)
"""A search computes in float32, so what may grow past this counts as undefined."""

# Filled in for each kernel.
BOUNDS: Any = None
ENDS = 0


class Intervals:
    """Bounds on the programs of some primitives. `ranges` has each input's least and greatest."""

    def __init__(self, primitives: Sequence[Primitive], ranges: Floats) -> None:
        plans = [_plan(primitive) for primitive in primitives]
        self._steps = np.array([step for plan in plans for step in plan], _STEP)
        self._starts = np.cumsum([0, *map(len, plans)])
        self._is_constant = np.array([isinstance(each, RandomConstant) for each in primitives])
        self._ranges = ranges

    def of(self, graph: Graph) -> Floats:
        """The least and greatest value of each program, or NaN if it may be undefined."""
        arguments = self._steps, self._starts, self._is_constant, self._ranges
        found: Floats = _bounds(graph.vertices, *arguments)[graph.roots]
        return found


def _plan(primitive: Primitive) -> list[tuple[Any, ...]]:
    """The steps that bound one primitive: its own kernel, or those of its definition."""
    steps: list[tuple[Any, ...]] = []

    def step(kernel: int, if_equal: int, operands: list[int], value: float) -> int:
        steps.append((kernel, if_equal, (operands * MAX_ARITY)[:MAX_ARITY], value))
        return MAX_ARITY + len(steps) - 1

    def constant(value: Leaf) -> int:
        assert isinstance(value, float)
        return step(0, 0, [0], value)

    def call(operator: Operator, operands: list[int]) -> int:
        if isinstance(operator, Function) and operator.bounds:
            alike = FUNCTIONS["square"] if operator == FUNCTIONS["mul"] else operator
            return step(_address(operator), _address(alike), operands, 0.0)
        if definition := bounding_definition(operator):
            return through(definition, operands, constant, call)
        return step(0, 0, operands, math.nan)

    if not isinstance(primitive, Inputs | RandomConstant):
        result = call(primitive, list(range(primitive.arity)))
        if result != MAX_ARITY + len(steps) - 1 or not steps:  # It is just one of its arguments.
            call(FUNCTIONS["max"], [result, result])
    return steps


def _address(function: Function) -> int:
    with explaining_failure(f"bounds of {function.name!r}"):
        return int(_kernel(function.bounds, function.arity).address)


def _apply(out: Any, a: Any, b: Any, c: Any) -> None:
    out[0], out[1] = BOUNDS(*(a[0], a[1], b[0], b[1], c[0], c[1])[:ENDS])


@cache
def _kernel(bounds: Callable[..., Any], arity: int) -> Any:
    signature = numba.void(*[numba.types.CPointer(numba.float64)] * 4)
    return compile_template(_apply, signature, BOUNDS=native(bounds, np.float64), ENDS=2 * arity)


@inlined
def _are_bounded(found: Floats, a: int, b: int, c: int) -> bool:
    lowest, highest = (
        min(found[a, 0], found[b, 0], found[c, 0]),
        max(found[a, 1], found[b, 1], found[c, 1]),
    )
    return bool(max(-lowest, highest) <= _LARGEST)


@compiled
def _bounds(
    vertices: NDArray[Any],
    steps: NDArray[Any],
    starts: Ints,
    is_constant: NDArray[np.bool_],
    ranges: Floats,
) -> Floats:
    # The vertices come first, and then a register for each step.
    found = np.empty((len(vertices) + len(steps), 2))
    base, place_of = np.intp(found.ctypes.data), np.empty(MAX_ARITY + len(steps), np.intp)
    for index in range(len(vertices)):
        vertex = vertices[index]
        first, stop = starts[vertex.symbol], starts[vertex.symbol + 1]
        if is_constant[vertex.symbol]:
            found[index, 0] = found[index, 1] = vertex.value
        elif first == stop:
            found[index, 0] = ranges[int(vertex.value), 0]
            found[index, 1] = ranges[int(vertex.value), 1]
        place_of[0], place_of[1], place_of[2] = operands_of(vertex)
        for number in range(first, stop):
            step, out = steps[number], index if number == stop - 1 else len(vertices) + number
            a, b = place_of[step.operands[0]], place_of[step.operands[1]]
            c, place_of[MAX_ARITY + number - first] = place_of[step.operands[2]], out
            low, high = (-HUGE, HUGE) if math.isnan(step.value) else (step.value, step.value)
            if step.kernel:
                kernel = step.if_equal if a == b else step.kernel
                call_address(kernel, (base + 16 * out, base + 16 * a, base + 16 * b, base + 16 * c))
                low, high = found[out, 0], found[out, 1]
            overflows = step.kernel and max(-low, high) > _LARGEST and _are_bounded(found, a, b, c)
            if overflows or math.isnan(low + found[a, 0] + found[b, 0] + found[c, 0]):
                found[out, 0] = found[out, 1] = math.nan
            else:
                found[out, 0], found[out, 1] = max(low, -HUGE), min(high, HUGE)
    return found
