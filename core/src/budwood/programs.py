"""A whole population's programs in two arrays."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from budwood.arrays import Ints


@attrs.frozen(eq=False)
class Programs:
    """Every program's nodes end to end; program i is `nodes[offsets[i]:offsets[i + 1]]`.

    What a node is, a bit or a record, is the representation's business. Nothing writes to these
    arrays once they are made.
    """

    nodes: NDArray[Any]
    offsets: Ints

    @classmethod
    def of(cls, programs: Iterable[ArrayLike]) -> Self:
        """Pack one-dimensional arrays, or the rows of a matrix."""
        arrays = [np.asarray(program) for program in programs]
        return cls(np.concatenate(arrays), _offsets(np.array([len(a) for a in arrays], np.intp)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> NDArray[Any]:
        index = range(len(self))[index]
        return self.nodes[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (self[index] for index in range(len(self)))

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    def take(self, indices: Ints) -> Self:
        lengths = self.lengths[indices]
        offsets = _offsets(lengths)
        positions = (self.offsets[:-1][indices] - offsets[:-1]).repeat(lengths)
        positions += np.arange(len(positions))
        return type(self)(self.nodes.take(positions), offsets)

    def between(self, start: int, stop: int) -> Self:
        """The programs from `start` up to `stop`, without copying their nodes."""
        offsets = self.offsets[start : stop + 1]
        return type(self)(self.nodes[offsets[0] : offsets[-1]], offsets - offsets[0])

    def join(self, other: Self) -> Self:
        # NumPy copies records field by field, forty times slower than it copies their bytes.
        raw = np.concatenate((self.nodes.view(np.uint8), other.nodes.view(np.uint8)))
        offsets = np.concatenate((self.offsets, other.offsets[1:] + self.offsets[-1]))
        return type(self)(raw.view(self.nodes.dtype), offsets)


def _offsets(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.intp)
    lengths.cumsum(out=offsets[1:])
    return offsets
