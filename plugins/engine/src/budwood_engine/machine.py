"""Runs tapes over tiles of rows, on threads."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError, Floats, Function, Inputs, Primitive, RandomConstant
from budwood_engine import sinks
from budwood_engine.formula import Formula, Leaf, Operator, Variable
from budwood_engine.graph import NONE
from budwood_engine.intrinsics import call_address
from budwood_engine.jit import allocating, compiled
from budwood_engine.kernels import kernel
from budwood_engine.primitives import VARIABLES, Constant
from budwood_engine.space import MAX_ARITY, VERTEX, Graph
from budwood_engine.tape import CONSTANT, FUNCTION, INPUT, SYMBOL, Tape, schedule

TILE_BYTES = 1024
"""Long enough to hide the cost of a call; short enough that the live slots stay in cache."""

_CACHE_LINE = 64
_MOST_BLOCKS = 64
_WORK_WORTH_A_THREAD = 10_000_000


class Job(NamedTuple):
    """What a tape is run on, and where its results go. Functions and arrays are addresses."""

    itemsize: int
    copy: int
    sink: int
    target: int
    weights: int
    cell_bytes: int


class Machine:
    """The kernels of some primitives, and the columns that they run on.

    The columns are float32, float64, or Booleans packed into uint64. Rows are summed in blocks
    that depend on their number alone, so any number of threads gives the identical result.
    """

    batch = 1 << 17
    """The most nodes to put on one tape, so that tape and scratch do not grow with a population."""

    _least_block = 2048

    def __init__(
        self, primitives: Sequence[Primitive], columns: Sequence[NDArray[Any]], threads: int = 1
    ) -> None:
        self._element: Any = columns[0].dtype.type
        self._rows = len(columns[0])
        self._columns = [np.ascontiguousarray(column, self._element) for column in columns]
        if any(column.shape != (self._rows,) for column in self._columns):
            raise BudwoodError("The columns differ in length.")
        self._addresses = np.array([_address(column) for column in self._columns], np.intp)
        self._symbols = self._symbol_table(primitives)
        least = self._least_block
        self._block = least * max(1, -(-self._rows // (least * _MOST_BLOCKS)))
        self._threads = threads

    def tape(self, graph: Graph) -> Tape:
        return schedule(graph, self._symbols, self._element is np.float32)

    def outputs(self, tape: Tape) -> NDArray[Any]:
        """Each result of the tape (rows) on each row of the data (columns)."""
        size = tape.results * self._rows
        memory = np.empty(size + _CACHE_LINE, self._element)
        start = -_address(memory) % _CACHE_LINE // memory.itemsize
        matrix = memory[start : start + size].reshape(tape.results, self._rows)
        blocks = -(-self._rows // self._block)
        self._run(tape, sinks.store(self._element), matrix, matrix, [matrix] * blocks)
        return matrix

    def sums(
        self, tape: Tape, sink: Any, target: NDArray[Any], weights: NDArray[Any], cells: Floats
    ) -> Floats:
        """Give each block of rows a copy of `cells`, a row for each result, and add them all up."""
        by_block = cells[np.newaxis].repeat(-(-self._rows // self._block), axis=0)
        self._run(tape, sink, target, weights, by_block)
        totals: Floats = by_block.sum(axis=0)
        return totals

    def _run(
        self, tape: Tape, sink: Any, target: NDArray[Any], weights: NDArray[Any], cells: Any
    ) -> None:
        if not len(cells):
            return
        itemsize, copy = self._columns[0].itemsize, sinks.store(self._element).address
        references = _address(target), _address(weights)
        job = Job(itemsize, copy, sink.address, *references, cells[0].strides[0])

        def work(blocks: Iterator[int]) -> None:
            run = self._runner(tape)
            for block in blocks:
                rows = block * self._block, min((block + 1) * self._block, self._rows)
                run(job, cells[block], *rows)

        worthwhile = self._work_a_row(tape) * self._rows // _WORK_WORTH_A_THREAD
        helpers = min(self._threads, len(cells), worthwhile) - 1
        shared = iter(range(len(cells)))
        if helpers < 1:
            work(shared)
            return
        # A pool for each call: one that is kept would be left without threads by a fork.
        with ThreadPoolExecutor(helpers) as pool:
            started = [pool.submit(work, shared) for _ in range(helpers)]
            try:
                work(shared)
            finally:
                # After Ctrl-C, leave the helpers no block to go on to.
                deque(shared, maxlen=0)
            for helper in started:
                helper.result()

    def _runner(self, tape: Tape) -> Callable[..., None]:
        """What runs the tape on a block of rows, with scratch memory for one thread."""
        scratch = _prepared_scratch(tape.constants, tape.slots)
        return partial(_interpret, tape.instructions, tape.loads, self._addresses, scratch)

    def _work_a_row(self, tape: Tape) -> int:
        return len(tape.instructions)

    def _symbol_table(self, primitives: Sequence[Primitive]) -> NDArray[Any]:
        return np.array([self._symbol(primitive) for primitive in primitives], SYMBOL)

    def _symbol(self, primitive: Primitive) -> tuple[int, int]:
        is_boolean = self._element is np.uint64
        if isinstance(primitive, Function):
            return FUNCTION, kernel(primitive, self._element).address
        if isinstance(primitive, Inputs) and not primitive.vector:
            return INPUT, 0
        if isinstance(primitive, RandomConstant) and not (primitive.vector or is_boolean):
            return CONSTANT, 0
        values = "truth values" if is_boolean else "numbers"
        raise BudwoodError(f"The primitive {primitive.name!r} cannot be computed on {values}.")


def evaluate(
    formulas: Sequence[Formula], columns: Mapping[Variable, Any], rows: int, threads: int = 1
) -> Floats:
    """The value of each formula (rows) on each row of the columns, in float64."""
    primitives: dict[Primitive, int] = {VARIABLES: 0, Constant(): 1}
    used: dict[Variable, int] = {}
    vertices: dict[tuple[Any, ...], int] = {}

    def vertex(symbol: int, arguments: list[int], value: float) -> int:
        padded = (*arguments, *[NONE] * MAX_ARITY)[:MAX_ARITY]
        # The sign keeps 0.0 and -0.0 apart, though they compare equal.
        return vertices.setdefault((symbol, *padded, value, np.signbit(value)), len(vertices))

    def leaf(token: Leaf) -> int:
        if isinstance(token, Variable):
            return vertex(0, [], used.setdefault(token, len(used)))
        return vertex(1, [], token)

    def call(operator: Operator, arguments: list[int]) -> int:
        return vertex(primitives.setdefault(operator, len(primitives)), arguments, 0.0)

    roots = np.array([formula.fold(leaf, call) for formula in formulas], np.int32)
    graph = Graph(np.array([fields[:-1] for fields in vertices], VERTEX), roots)
    arrays = [np.asarray(columns[variable], np.float64) for variable in used]
    machine = Machine(list(primitives), arrays or [np.zeros(rows)], threads)
    tape = machine.tape(graph)
    outputs = machine.outputs(tape)
    return outputs if tape.results == len(formulas) else outputs[tape.result_of]


def _address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


@allocating
def aligned_words(count: int) -> NDArray[np.int64]:
    """At least this much memory, starting at a cache line."""
    memory = np.empty(count + _CACHE_LINE // 8, np.int64)
    return memory[-np.intp(memory.ctypes.data) % _CACHE_LINE // 8 :]


@compiled
def _prepared_scratch(constants: NDArray[Any], slots: int) -> NDArray[np.int64]:
    """Room for the slots, with the constants filled in."""
    words = TILE_BYTES // 8
    scratch = aligned_words(slots * words)
    for constant in constants:
        slot, bits = scratch[constant.slot * words :], constant.content
        for word in range(words):
            slot[word] = bits
    return scratch


@compiled
def _interpret(
    instructions: NDArray[Any],
    loads: NDArray[Any],
    columns: NDArray[np.intp],
    scratch: NDArray[np.int64],
    job: Job,
    cells: NDArray[Any],
    start: int,
    stop: int,
) -> None:
    base, first_cell = np.intp(scratch.ctypes.data), np.intp(cells.ctypes.data)
    tile = TILE_BYTES // job.itemsize
    for row in range(start, stop, tile):
        count = min(tile, stop - row)
        for load in loads:
            source = columns[load.content] + row * job.itemsize
            call_address(job.copy, (source, 0, count, 0, 0, base + load.slot * TILE_BYTES))
        for step in instructions:
            out = base + step.out * TILE_BYTES
            if step.kernel:
                first, second = base + step.first * TILE_BYTES, base + step.second * TILE_BYTES
                call_address(
                    step.kernel, (out, first, second, base + step.third * TILE_BYTES, count)
                )
            if step.result != NONE:
                cell = first_cell + step.result * job.cell_bytes
                call_address(job.sink, (out, row, count, job.target, job.weights, cell))
