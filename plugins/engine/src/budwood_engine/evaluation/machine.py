"""Runs tapes over tiles of rows, on threads."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import entry_points
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError, Floats, Function, Inputs, Primitive, RandomConstant
from budwood_engine.evaluation import sinks
from budwood_engine.evaluation.datasets import Dataset
from budwood_engine.evaluation.graph import NONE, Graph
from budwood_engine.evaluation.kernels import kernel
from budwood_engine.evaluation.space import GraphSpace
from budwood_engine.evaluation.tape import CONSTANT, FUNCTION, INPUT, SYMBOL, Tape, schedule
from budwood_engine.formulas.reductions import involves_vectors
from budwood_engine.jit import allocating, call_address, compiled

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

    A subclass with other kinds of value overrides `symbol_table`, `tape` and `runner`.
    """

    batch = 1 << 17
    """The most nodes to put on one tape, so that tape and scratch do not grow with a population."""

    least_block = 2048

    def __init__(
        self, primitives: Sequence[Primitive], columns: Sequence[NDArray[Any]], threads: int = 1
    ) -> None:
        self._element: Any = columns[0].dtype.type
        self.rows = len(columns[0])
        self.columns = [np.ascontiguousarray(column, self._element) for column in columns]
        if any(column.shape != (self.rows,) for column in self.columns):
            raise BudwoodError("The columns differ in length.")
        self._addresses = np.array([_address(column) for column in self.columns], np.intp)
        self.symbols = self.symbol_table(primitives)
        least = self.least_block
        self._block = least * max(1, -(-self.rows // (least * _MOST_BLOCKS)))
        self._threads = threads

    @classmethod
    def can_run(cls, primitives: Sequence[Primitive]) -> bool:
        return not any(map(involves_vectors, primitives))

    @classmethod
    def for_space(cls, space: GraphSpace, columns: Sequence[NDArray[Any]], threads: int) -> Self:
        return cls(space.primitives, columns, threads)

    def tape(self, graph: Graph) -> Tape:
        return schedule(graph, self.symbols, self._element is np.float32)

    def outputs(self, tape: Tape) -> NDArray[Any]:
        """Each result of the tape (rows) on each row of the data (columns)."""
        size = tape.results * self.rows
        memory = np.empty(size + _CACHE_LINE, self._element)
        start = -_address(memory) % _CACHE_LINE // memory.itemsize
        matrix = memory[start : start + size].reshape(tape.results, self.rows)
        blocks = -(-self.rows // self._block)
        self._run(tape, sinks.store(self._element), matrix, matrix, [matrix] * blocks)
        return matrix

    def sums(
        self, tape: Tape, sink: Any, target: NDArray[Any], weights: NDArray[Any], cells: Floats
    ) -> Floats:
        """Give each block of rows a copy of `cells`, a row for each result, and add them all up."""
        by_block = cells[np.newaxis].repeat(-(-self.rows // self._block), axis=0)
        self._run(tape, sink, target, weights, by_block)
        with np.errstate(over="ignore", invalid="ignore"):  # Such a program simply ranks last.
            totals: Floats = by_block.sum(axis=0)
        return totals

    def _run(
        self, tape: Tape, sink: Any, target: NDArray[Any], weights: NDArray[Any], cells: Any
    ) -> None:
        if not len(cells):
            return
        itemsize, copy = self.columns[0].itemsize, sinks.store(self._element).address
        references = _address(target), _address(weights)
        job = Job(itemsize, copy, sink.address, *references, cells[0].strides[0])

        def work(blocks: Iterator[int]) -> None:
            run = self.runner(tape)
            for block in blocks:
                rows = block * self._block, min((block + 1) * self._block, self.rows)
                run(job, cells[block], *rows)

        worthwhile = self.work_a_row(tape) * self.rows // _WORK_WORTH_A_THREAD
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

    def runner(self, tape: Tape) -> Callable[..., None]:
        """What runs the tape on a block of rows, with scratch memory for one thread."""
        scratch = _prepared_scratch(tape.constants, tape.slots)
        return partial(_interpret, tape.instructions, tape.loads, self._addresses, scratch)

    def work_a_row(self, tape: Tape) -> int:
        return len(tape.instructions)

    def symbol_table(self, primitives: Sequence[Primitive]) -> NDArray[Any]:
        return np.array([self.symbol(primitive) for primitive in primitives], SYMBOL)

    def symbol(self, primitive: Primitive) -> tuple[int, int]:
        is_boolean = self._element is np.uint64
        if isinstance(primitive, Function):
            return FUNCTION, kernel(primitive, self._element).address
        if isinstance(primitive, Inputs) and not primitive.vector:
            return INPUT, 0
        if isinstance(primitive, RandomConstant) and not (primitive.vector or is_boolean):
            return CONSTANT, 0
        if involves_vectors(primitive) and not is_boolean:
            raise BudwoodError(
                f"The primitive {primitive.name!r} works on vectors, which need budwood-vector and "
                "a representation of single trees or instructions."
            )
        values = "truth values" if is_boolean else "numbers"
        raise BudwoodError(f"The primitive {primitive.name!r} cannot be computed on {values}.")


def machine_for(space: GraphSpace, columns: Sequence[NDArray[Any]], threads: int) -> Machine:
    """The machine that runs a space's programs on these columns.

    A package offers a subclass of `Machine` under the entry-point group `budwood_engine.machines`.
    It is used for numeric programs that it can run and this one cannot.
    """
    machine: type[Machine] = Machine
    if isinstance(space.training, Dataset) and not Machine.can_run(space.primitives):
        offered = (entry.load() for entry in entry_points(group="budwood_engine.machines"))
        machine = next((each for each in offered if each.can_run(space.primitives)), Machine)
    return machine.for_space(space, columns, threads)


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
