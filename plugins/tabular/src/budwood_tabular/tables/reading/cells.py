"""From a grid's cells to columns of numbers or of categories."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from budwood import BudwoodError, Floats, listing
from budwood_tabular.tables.examples import Categories
from budwood_tabular.tables.labels import FEW_WORDS, MANY_NUMBERS, MISSING, label_key
from budwood_tabular.tables.reading.grid import Grid
from budwood_tabular.tables.reading.numbers import Readings
from budwood_tabular.tables.reading.rows import (
    ALSO_WORDS,
    TYPED_POINT,
    Expected,
)

_STRAY_SHARE = 0.05

_BOUND = r"^(?:[<>]=?|[≤≥])\s*"
_MISSING_AMONG_WORDS = [cell for cell in MISSING if cell not in ALSO_WORDS]

_PLAUSIBLE = 30
"""How many times larger or smaller than in training a number may be. The two marks differ by
1,000."""


def typed_columns(
    grid: Grid,
    wanted: Mapping[str, bool | None],
    decimal: str | None,
    expected: Expected | None = None,
) -> tuple[dict[str, Floats | Categories], str | None]:
    """The wanted columns, and the file's decimal mark if it shows one.

    `wanted` says for each whether it is text, or None to let its cells decide. `decimal` is the
    mark to read by whatever the cells suggest.
    """
    positions = {name: position for name, position in grid.positions.items() if name in wanted}
    first = dict(zip(grid.names, next(grid.batches(list(grid.positions.values()))), strict=True))
    if nested := [
        n for n in positions if first[n].dtype.is_nested() or first[n].dtype == pl.Binary
    ]:
        raise BudwoodError(
            f"These columns hold neither numbers nor text: {listing(nested)}. Use --ignore."
        )
    heads = (c.head(1 + 5000 // len(first)) for c in first.values() if c.dtype == pl.String)
    mark = decimal or Readings.of(pl.concat([pl.Series([""]), *heads], rechunk=True)).evident_mark

    def is_text(name: str) -> bool:
        is_declared = grid.declares_types and not first[name].dtype.is_numeric()
        return is_declared if wanted[name] is None else bool(wanted[name])

    # A point is plainly a decimal point unless this file, or the model's range, may say otherwise.
    is_usual = grid.separator == "," or not (expected or grid.separator in (";", "\t"))
    is_point_plain = mark == "point" or (mark is None and is_usual)
    numeric = {name: position for name, position in positions.items() if not is_text(name)}
    plain = _plain_numbers(grid, numeric, is_point_plain, mark == "comma")
    others = {name: position for name, position in positions.items() if name not in plain}
    pieces = zip(*grid.batches(list(others.values())), strict=True) if others else ()
    columns: dict[str, Floats | Categories] = {n: _finite(plain.pop(n), n) for n in list(plain)}
    for name, parts in zip(others, pieces, strict=True):
        column = _Column(name, _as_text(pl.concat(parts)), grid, expected)
        columns[name] = (
            column.categories()
            if is_text(name)
            else column.typed(decimal, mark, wanted[name] is False)
        )
    return {name: columns[name] for name in positions}, mark


class _Column(NamedTuple):
    """A column whose cells are not all plain numbers."""

    name: str
    cells: pl.Series
    grid: Grid
    expected: Expected | None

    def categories(self) -> Categories:
        cells = self._without([""] if self.grid.declares_types else _MISSING_AMONG_WORDS)
        cells = cells.str.replace(TYPED_POINT, ".", literal=True)
        labels = cells.drop_nulls().unique().sort()
        codes = cells.cast(pl.Enum(labels)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        as_written = Categories(tuple(labels.str.normalize("NFC")), codes)
        self.grid.notes.extend([] if self.expected else as_written.notes_on_case(self.name))
        return as_written.merged(label_key)

    def typed(
        self, decimal: str | None, mark: str | None, must_be_numbers: bool
    ) -> Floats | Categories:
        cells, notes = self._without(MISSING), self.grid.notes
        is_bound = cells.str.contains(_BOUND).fill_null(False)
        numbers = self._numbers(cells.str.replace(_BOUND, ""), decimal, mark)
        if must_be_numbers:
            truths = cells.str.to_lowercase().replace_strict(
                {"true": 1.0, "false": 0.0}, default=None
            )
            numbers = numbers.fill_null(truths)
        elif numbers.filter(~is_bound).drop_nulls().n_unique() < FEW_WORDS:
            numbers = numbers.set(is_bound, None)  # Then they are brackets, such as <30 and >=30.
        if numbers.n_unique() > MANY_NUMBERS and not self.expected:
            # For a limit that is only named, as in <LOD, the nearest measurement stands in.
            for sign, end in (("<≤", numbers.min()), (">≥", numbers.max())):
                is_named = numbers.is_null() & cells.str.contains(f"^[{sign}]").fill_null(False)
                numbers = numbers.set(is_named, end)
        self._check_per_cents(numbers)
        is_word, is_bound = (
            numbers.is_null() & cells.is_not_null(),
            is_bound & numbers.is_not_null(),
        )
        words, count = cells.filter(is_word), len(numbers) - numbers.null_count()
        is_stray = len(words) <= max(1, _STRAY_SHARE * (count + len(words))) and count > len(words)
        is_code_for_empty = numbers.n_unique() > MANY_NUMBERS and words.n_unique() <= FEW_WORDS
        if len(words):
            found = f"{len(words):,} cell(s) that are not numbers, {self._first(is_word)}"
            if must_be_numbers and not (is_stray or is_code_for_empty):
                raise BudwoodError(f"The model needs numbers in {self.name!r}, which has {found}.")
            if not (is_stray or is_code_for_empty):
                notes += [f"{self.name!r} is read as text, since it has {found}."] * (
                    count >= len(words)
                )
                return self.categories()
            names = [name.lower() for name in self.grid.names if name != self.name]
            if (is_name := is_word & cells.str.to_lowercase().is_in(names)).any():
                raise BudwoodError(
                    f"The column {self.name!r} holds another's name, {self._first(is_name)}. "
                    "If files were joined there, put their columns in the same order."
                )
            notes.append(f"{self.name!r} has {found}. They count as empty.")
        if is_bound.any():
            notes.append(
                f"{self.name!r} has {is_bound.sum():,} cell(s) that give only a bound, "
                f"{self._first(is_bound)}. Each counts as its bound."
            )
        return _finite(numbers.to_numpy(), self.name)

    def _check_per_cents(self, numbers: pl.Series) -> None:
        has_sign = self.cells.str.ends_with("%").fill_null(False) & numbers.is_not_null()
        if has_sign.any() and (not self.expected or self.expected.layout.per_cent_is_hundredth):
            largest = max(1.0, 3 * float(np.abs(numbers.filter(has_sign).to_numpy()).max()))
            if (lacks_sign := (~has_sign & (numbers.abs() > largest)).fill_null(False)).any():
                raise BudwoodError(
                    f"The column {self.name!r} holds per cents, but some cells lack the sign, "
                    f"{self._first(lacks_sign)}. Write them all alike."
                )

    def _numbers(self, cells: pl.Series, decimal: str | None, mark: str | None) -> pl.Series:
        readings = Readings.of(
            cells, not self.expected or self.expected.layout.per_cent_is_hundredth
        )
        mark = decimal or readings.evident_mark or mark
        if mark is None and readings.is_ambiguous.any():
            mark = self._likeliest_mark(readings)
        return readings.by(mark, strictly=bool(decimal))

    def _likeliest_mark(self, readings: Readings) -> str:
        """For a file in which every number with a mark is like 1,234 or 1.234."""
        doubtful = self.cells.filter(readings.is_ambiguous)
        shown = "comma" if doubtful.str.contains(",").any() else "point"
        if self.grid.separator == "," and shown == "point":
            return "point"
        if self.expected and self.name in self.expected.ranges:
            low, high = self.expected.ranges[self.name]
            sizes = max(low, -high, 0) / _PLAUSIBLE, max(-low, high) * _PLAUSIBLE
            by_mark = {
                m: readings.by(m).filter(readings.is_ambiguous).abs() for m in Readings._fields
            }
            if len(fitting := [m for m in by_mark if by_mark[m].is_between(*sizes).all()]) == 1:
                value = readings.by(fitting[0]).filter(readings.is_ambiguous)[0]
                read = f"In {self.name!r}, {doubtful[0]!r} is read as {value:g}"
                self.grid.notes.append(f"{read}, by the model's range. --decimal overrides this.")
                return fitting[0]
        usual = (self.expected and self.expected.layout.decimal) or "point"
        # 394 beside 1.577 suggests thousands.
        suggests_thousands = shown == "point" and self.cells.str.contains(r"^-?\d{3}$").any()
        if (shown == usual and not suggests_thousands) or (
            self.grid.separator == "," and usual == "point"
        ):
            return usual
        raise BudwoodError(
            f"In the column {self.name!r}, {doubtful[0]!r} could have a decimal {shown} or "
            "thousands set apart. Say which mark is used with --decimal."
        )

    def _without(self, empty: Sequence[str]) -> pl.Series:
        return self.cells.set(self.cells.str.to_lowercase().is_in(empty).fill_null(False), None)

    def _first(self, among: pl.Series) -> str:
        row = int(np.argmax(among.to_numpy()))
        return f"first {self.cells[row][:40]!r} in row {row + 1:,}"


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        # A column of whole-number codes turns to floats as soon as one cell is empty.
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String).str.strip_chars()


def _plain_numbers(
    grid: Grid, positions: Mapping[str, int], is_point_plain: bool, is_comma_plain: bool
) -> dict[str, Floats]:
    """Those of the columns in which every cell is a plain number or blank. It is the quick way."""
    marks = {
        TYPED_POINT: ".",
        ".": "." if is_point_plain else "?",
        ",": "." if is_comma_plain else "?",
    }
    parts: dict[str, list[Floats]] = {name: [] for name in positions}
    for batch in grid.batches(list(positions.values())) if positions else ():
        columns = {name: c for name, c in zip(positions, batch, strict=True) if name in parts}
        for name in [name for name, column in columns.items() if column.dtype.is_numeric()]:
            parts[name].append(columns.pop(name).cast(pl.Float64).to_numpy())
        if not columns:
            continue
        # End to end, since a call for each of a thousand columns would cost more than the work.
        text = pl.concat([column.cast(pl.String) for column in columns.values()], rechunk=True)
        text = text.str.strip_chars()
        is_as_it_is = is_point_plain and grid.separator
        dotted = text if is_as_it_is else text.str.replace_many(marks)
        numbers = dotted.cast(pl.Float64, strict=False)
        is_unread = (numbers.is_null() & (text != "")).fill_null(False).to_numpy()
        by_column = (array.reshape(len(columns), -1) for array in (numbers.to_numpy(), is_unread))
        for name, values, unread in zip(columns, *by_column, strict=True):
            if unread.any():
                del parts[name]
            else:
                parts[name].append(values.copy())
    return {name: np.concatenate(parts.pop(name)) for name in list(parts)}


def _finite(array: Floats, name: str) -> Floats:
    if np.isinf(array).any():
        row = int(np.isinf(array).argmax()) + 1
        raise BudwoodError(f"The column {name!r} has an infinite number in row {row:,}.")
    return array
