"""Runs programs whose values may be vectors. An output that is a vector is summed."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError, Function, Inputs, Primitive, RandomConstant, Reduction
from budwood_engine import SUM, Graph, GraphSpace, involves_vectors
from budwood_engine.evaluation import FUNCTION, MAX_ARITY, NONE, Job, Machine, Tape, aligned_words
from budwood_engine.jit import call_address, compiled
from budwood_vector.evaluation.kernels import STRIP, vector_kernels
from budwood_vector.evaluation.tape import (
    REDUCTION,
    VECTOR_CONSTANT,
    VECTOR_INPUT,
    VECTOR_SYMBOL,
    execute,
    schedule_vectors,
)

MOST_COMPONENTS = 10_000

_TILES = tuple(strips * STRIP for strips in (12, 6, 4, 3, 2, 1))
"""The rows that a tile may have. Each divides the first, and so divides a block."""

_NUMBERS_IN_A_SLOT = 2048
"""A narrow table gets longer tiles, up to this much a vector, to hide the cost of a call."""

_COMPONENTS_IN_A_BATCH = 1 << 23
"""Nodes × components on one tape. It keeps the scratch of a wide table within bounds."""


class VectorMachine(Machine):
    """A machine for float32 columns. Each vector constant copies rows of its `vectors`, also by
    column."""

    least_block = _TILES[0]

    def __init__(
        self,
        primitives: Sequence[Primitive],
        columns: Sequence[NDArray[np.float32]],
        vectors: Mapping[Any, NDArray[np.float32]],
        threads: int = 1,
    ) -> None:
        if len(columns) > MOST_COMPONENTS:
            raise BudwoodError(
                f"A vector may have {MOST_COMPONENTS:,} components, not {len(columns):,}."
            )
        self._exemplars = np.hstack([np.empty((len(columns), 0), np.float32), *vectors.values()])
        starts = accumulate((each.shape[1] for each in vectors.values()), initial=0)
        self._first_of = dict(zip(vectors, starts, strict=False))
        super().__init__([*primitives, SUM], columns, threads)
        self.batch = min(self.batch, _COMPONENTS_IN_A_BATCH // len(columns))
        self._tile = next((n for n in _TILES if n * len(columns) <= _NUMBERS_IN_A_SLOT), STRIP)
        padded = np.pad(np.array(self.columns), ((0, 0), (0, -self.rows % self._tile)))
        by_tile = padded.reshape(len(columns), -1, self._tile).swapaxes(0, 1)
        self._tiles = np.ascontiguousarray(by_tile)

    @classmethod
    def can_run(cls, primitives: Sequence[Primitive]) -> bool:
        return any(map(involves_vectors, primitives))

    @classmethod
    def for_space(cls, space: GraphSpace, columns: Sequence[NDArray[Any]], threads: int) -> Self:
        constants = (p for p in space.primitives if isinstance(p, RandomConstant) and p.vector)
        vectors = {constant: space.vectors_of(constant).columns for constant in constants}
        return cls(space.primitives, columns, vectors, threads)

    def tape(self, graph: Graph) -> Tape:
        return schedule_vectors(graph, self.symbols, self._exemplars, self._tile)

    def runner(self, tape: Tape) -> Callable[..., None]:
        scratch = _prepared_scratch(tape.constants, tape.slots)
        return partial(_interpret, tape.instructions, self._tiles, scratch)

    def work_a_row(self, tape: Tape) -> int:
        return int(tape.instructions["length"].sum())

    def symbol_table(self, primitives: Sequence[Primitive]) -> NDArray[Any]:
        rows = ((self._role(p), self._first_of.get(p, 0), _kernels(p)) for p in primitives)
        return np.array(list(rows), VECTOR_SYMBOL)

    def _role(self, primitive: Primitive) -> int:
        if isinstance(primitive, Function | Reduction):
            return FUNCTION if isinstance(primitive, Function) else REDUCTION
        if isinstance(primitive, Inputs) and primitive.vector:
            return VECTOR_INPUT
        if isinstance(primitive, RandomConstant) and primitive.vector:
            return VECTOR_CONSTANT
        return self.symbol(primitive)[0]


def _kernels(primitive: Primitive) -> list[int]:
    choices = range(1 << MAX_ARITY)
    if not isinstance(primitive, Function | Reduction):
        return [0 for _ in choices]
    kernels = vector_kernels(primitive)
    return [kernels[choice % len(kernels)].address for choice in choices]


@compiled
def _prepared_scratch(constants: NDArray[np.float32], size: int) -> NDArray[np.float32]:
    scratch = aligned_words(size // 2).view(np.float32)
    for place in range(len(constants)):
        scratch[place] = constants[place]
    return scratch


@compiled
def _interpret(
    instructions: NDArray[Any],
    tiles: NDArray[np.float32],
    scratch: NDArray[np.float32],
    job: Job,
    cells: NDArray[Any],
    start: int,
    stop: int,
) -> None:
    base, first_cell = np.intp(scratch.ctypes.data), np.intp(cells.ctypes.data)
    rows = tiles.shape[2]
    for row in range(start, stop, rows):
        tile, count = tiles[row // rows], min(rows, stop - row)
        call_address(job.copy, (np.intp(tile.ctypes.data), 0, tile.size, 0, 0, base))
        for call in instructions:
            execute(call, base, count)
            if call.result != NONE:
                out, cell = base + 4 * call.out, first_cell + call.result * job.cell_bytes
                call_address(job.sink, (out, row, count, job.target, job.weights, cell))
