"""A table once it is read and typed: columns of numbers or categories, and a target."""

import hashlib
from collections.abc import Mapping
from typing import Any, Literal, Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError, Floats, Ints

Task: TypeAlias = Literal["classification", "regression"]
Label: TypeAlias = str | int | float | bool

LARGEST_TARGET = 1e150
"""Beyond this a squared error is no longer a finite number."""


@attrs.frozen(eq=False)
class Categories:
    """A column of text: `codes` index `labels`, and -1 is an empty cell."""

    labels: tuple[str, ...]
    codes: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.labels, self.codes[rows])

    def equals(self, label: str) -> NDArray[np.bool_]:
        code = self.labels.index(label) if label in self.labels else len(self.labels)
        return np.equal(self.codes, code)


Columns: TypeAlias = Mapping[str, Floats | Categories]
"""Columns by name. An empty cell among numbers is NaN."""


@attrs.frozen(eq=False)
class Examples:
    """Rows that all have a target. With `classes`, the target is an index into them."""

    columns: Columns
    target_name: str
    target: Floats
    classes: tuple[Label, ...] = ()
    weights: Floats | None = None

    def __attrs_post_init__(self) -> None:
        if not len(self):
            raise BudwoodError(f"No row has a value for the target {self.target_name!r}.")
        if not self.columns:
            raise BudwoodError(f"There is no column to predict {self.target_name!r} from.")
        if self.classes and np.ptp(self.target) == 0:
            raise BudwoodError(
                f"The target {self.target_name!r} has only one class, "
                f"{self.classes[int(self.target[0])]!r}, so there is nothing to tell apart."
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

    def strata(self) -> Ints:
        return self.target.astype(np.intp) if self.classes else np.zeros(len(self), np.intp)


def take_rows(columns: Columns, rows: Ints | slice) -> Columns:
    return {name: column[rows] for name, column in columns.items()}
