"""A table once it is read and typed: columns of numbers or categories, and a target."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any, Literal, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError, Floats, Ints
from budwood_tabular.tables.labels import label_key, plainly_spaced
from budwood_tabular.tables.limits import LARGEST_TARGET, MOST_CLASSES, check_shape

Task = Literal["classification", "regression"]
type Label = str | int | float | bool


@attrs.frozen(eq=False)
class Categories:
    """A column of text: `codes` index `labels`, and -1 is an empty cell."""

    labels: tuple[str, ...]
    codes: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.labels, self.codes[rows])

    def counts(self, weights: Floats | None = None) -> NDArray[Any]:
        """The cells, or their total weight, that have each label."""
        return np.bincount(self.codes + 1, weights, minlength=len(self.labels) + 1)[1:]

    def among(self, keys: Collection[str]) -> NDArray[np.bool_]:
        """Whether each cell has a label with one of these keys."""
        return np.array([*(key in keys for key in self.keys), False])[self.codes]

    def merged(self, key: Callable[[str], str]) -> Self:
        """With the labels of one key as one, in its commonest spelling, sorted by key."""
        counts = self.counts()
        keys = list(map(key, self.labels))
        spelling = {keys[i]: plainly_spaced(self.labels[i]) for i in counts.argsort(kind="stable")}
        places = {each: place for place, each in enumerate(sorted(spelling.keys() - {""}))}
        renumbered = np.array([*(places.get(each, -1) for each in keys), -1], np.int32)
        return type(self)(tuple(map(spelling.__getitem__, places)), renumbered[self.codes])

    def notes_on_case(self, name: str) -> list[str]:
        """If two common labels differ only in case, as genotypes do, a note that they are one."""
        counts = self.counts()
        seen: dict[str, str] = {}
        for label in (self.labels[i] for i in np.flatnonzero(counts >= max(5, len(self) / 50))):
            if (
                other := seen.setdefault(label_key(label), plainly_spaced(label))
            ) != plainly_spaced(label):
                advice = "If they are not, rename one."
                return [f"In {name!r}, {other!r} and {label!r} count as one label. {advice}"]
        return []

    @cached_property
    def keys(self) -> list[str]:
        return list(map(label_key, self.labels))


type Columns = Mapping[str, Floats | Categories]
"""Columns by name. An empty cell among numbers is NaN."""


@attrs.frozen
class Layout:
    """How a table was laid out, so that another can be read the same way."""

    header: tuple[str, ...]
    """All its columns, used or not."""
    target: str
    has_header: bool = True
    decimal: str | None = None
    positions: tuple[int, ...] = ()
    """Where each column stood in the sheet, from 0, if blank ones stood between or before them."""
    per_cent_is_hundredth: bool = True
    """False in a model of format 1, which reads 12% as 12."""


@attrs.frozen(eq=False)
class Examples:
    """Rows that all have a target. With `classes`, the target is an index into them."""

    columns: Columns
    layout: Layout
    target: Floats
    classes: tuple[Label, ...] = ()
    weights: Floats | None = None
    notes: list[str] = attrs.field(factory=list)
    """What was guessed or left out in reading."""
    row_numbers: Ints | None = None
    """Each row's number in the file, from 1, if some were left out."""

    def __attrs_post_init__(self) -> None:
        if not len(self):
            raise BudwoodError(f"No row has a value for the target {self.layout.target!r}.")
        check_shape(len(self), len(self.columns))
        if len(self.classes) > MOST_CLASSES:
            raise BudwoodError(
                f"The target {self.layout.target!r} has {len(self.classes):,} classes; the limit "
                f"is {MOST_CLASSES}. Is it the right column, and is it not a quantity?"
            )
        counted = self.target if self.weights is None else self.target[self.weights > 0]
        if self.classes and np.ptp(counted) == 0:
            raise BudwoodError(
                f"The target {self.layout.target!r} has only one class, "
                f"{self.classes[int(counted[0])]!r}, so there is nothing to tell apart."
            )
        if not np.abs(self.target).max() <= LARGEST_TARGET:
            raise BudwoodError(f"The target must be finite, and within ±{LARGEST_TARGET:g}.")

    def __len__(self) -> int:
        return len(self.target)

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((list(self.columns), self.classes)).encode())
        for part in (*self.columns.values(), self.target, self.weights):
            if isinstance(part, Categories):
                digest.update(repr(part.labels).encode() + part.codes.tobytes())
            elif part is not None:
                digest.update(part.tobytes())
        return digest.hexdigest()

    @cached_property
    def originals(self) -> Ints | None:
        """If any rows are copies, but for a count of the rows: for each, the first that it
        equals."""
        others = [column for column in self.columns.values() if not counts_rows(column)]
        # Among measurements, a match is no chance. Among a few levels it is, and a count may
        # matter.
        are_measured = any(
            not isinstance(c, Categories) and (c[:100] % 1 > 0).any() for c in others
        )
        mixed = np.zeros(len(self), np.uint64)
        for column in (self.target, *(others if are_measured else self.columns.values())):
            values = column.codes if isinstance(column, Categories) else column
            # Adding zero makes one pattern of bits for 0.0 and -0.0.
            mixed += (np.nan_to_num(values, nan=np.inf) + 0.0).view(np.uint64)
            mixed ^= mixed >> np.uint64(29)
            mixed *= np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(32)
        if np.diff(np.sort(mixed)).all():
            return None
        _, firsts, places = np.unique(mixed, return_index=True, return_inverse=True)
        return firsts[places]

    def strata(self) -> Ints:
        return self.target.astype(np.intp) if self.classes else np.zeros(len(self), np.intp)


def counts_rows(column: Floats | Categories) -> bool:
    """Whether a column holds whole numbers that only rise, or only fall, from row to row."""
    if isinstance(column, Categories) or len(column) < 10 or (column[:100] % 1 > 0).any():
        return False
    # The first rows settle it for most columns.
    steps = (np.diff(part[~np.isnan(part)]) for part in (column[:100], column))
    return all(len(each) > 5 and ((each > 0).all() or (each < 0).all()) for each in steps)


def take_rows(columns: Columns, rows: Ints | NDArray[np.bool_]) -> Columns:
    return {name: column[rows] for name, column in columns.items()}
