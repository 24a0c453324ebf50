"""From a grid's cells to columns of numbers or of categories."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from budwood import BudwoodError, Floats, listing
from budwood_tabular.tables.examples import Categories, label_key
from budwood_tabular.tables.reading.grid import MISSING, Grid

_GROUPED = r"^[-+]?[1-9]\d{{0,2}}(?:{0}\d{{3}})+(?:{1}\d*)?$"
_GROUPED_BY = {"point": _GROUPED.format(",", r"\."), "comma": _GROUPED.format(r"\.", ",")}
"""Numbers with thousands set apart, for each decimal mark."""

_STRAY_SHARE = 0.05
_MANY_NUMBERS, _FEW_WORDS = 20, 3


def typed_columns(
    grid: Grid, wanted: Mapping[str, bool | None], decimal: str | None, usual: str | None = None
) -> tuple[dict[str, Floats | Categories], str | None]:
    """The wanted columns, and the file's decimal mark if it shows one.

    `wanted` says for each whether it is text, or None to let its cells decide. `decimal` is the
    mark to read by whatever the cells suggest, and `usual` the one if they suggest none.
    """
    positions = {name: position for name, position in grid.positions.items() if name in wanted}
    first = dict(zip(grid.names, next(grid.batches(list(grid.positions.values()))), strict=True))
    if nested := [
        n for n in positions if first[n].dtype.is_nested() or first[n].dtype == pl.Binary
    ]:
        raise BudwoodError(
            f"These columns hold neither numbers nor text: {listing(nested)}. Use --ignore."
        )
    heads = (
        column.head(1 + 5000 // len(first))
        for column in first.values()
        if column.dtype == pl.String
    )
    mark = (
        decimal or _decimal_mark(_bare(pl.concat([pl.Series([""]), *heads], rechunk=True))) or usual
    )

    is_typed = {
        n: first[n].dtype != pl.String and not first[n].dtype.is_numeric() for n in positions
    }
    is_text = {n: is_typed[n] if wanted[n] is None else wanted[n] for n in positions}
    plain = _plain_numbers(grid, {n: p for n, p in positions.items() if not is_text[n]}, mark)
    others = {name: position for name, position in positions.items() if name not in plain}
    pieces = zip(*grid.batches(list(others.values())), strict=True) if others else ()
    columns: dict[str, Floats | Categories] = {n: _finite(plain.pop(n), n) for n in list(plain)}
    for name, parts in zip(others, pieces, strict=True):
        cells = pl.concat(parts).cast(pl.String).str.strip_chars()
        cells = cells.set(cells.str.to_lowercase().is_in(MISSING).fill_null(False), None)
        if is_text[name]:
            columns[name] = _categories(cells)
        else:
            column = _Column(name, cells, grid.notes)
            numbers = column.numbers(decimal, mark or ("point" if grid.separator == "," else None))
            columns[name] = column.typed(numbers, must_be_numbers=wanted[name] is False)
    return {name: columns[name] for name in positions}, mark


class _Column(NamedTuple):
    """A column whose cells are not all plain numbers."""

    name: str
    cells: pl.Series
    notes: list[str]

    def numbers(self, decimal: str | None, usual: str | None) -> pl.Series:
        bare = _bare(self.cells)
        mark = decimal or _decimal_mark(bare) or usual
        by_point, by_comma = _read(bare, "point"), _read(bare, "comma")
        if mark is None and (is_ambiguous := (by_point != by_comma) & bare.str.contains(",")).any():
            raise BudwoodError(
                f"In the column {self.name!r}, {self.cells.filter(is_ambiguous)[0]!r} could have a "
                "decimal comma or thousands set apart. Say which mark is used with --decimal."
            )
        # A cell that only the other mark makes sense of is unambiguous too.
        first, second = (by_comma, by_point) if mark == "comma" else (by_point, by_comma)
        return first if decimal else first.fill_null(second)

    def typed(self, numbers: pl.Series, must_be_numbers: bool) -> Floats | Categories:
        words = self.cells.filter(numbers.is_null()).drop_nulls()
        if words.is_empty():
            return _finite(numbers.to_numpy(), self.name)
        count = len(numbers) - numbers.null_count()
        is_stray = len(words) <= max(1, _STRAY_SHARE * (count + len(words))) and count > len(words)
        is_code_for_empty = numbers.n_unique() > _MANY_NUMBERS and words.n_unique() <= _FEW_WORDS
        row = int(np.argmax((numbers.is_null() & self.cells.is_not_null()).to_numpy())) + 1
        found = (
            f"{len(words):,} cell(s) that are not numbers, first {words[0][:40]!r} in row {row:,}"
        )
        if is_stray or is_code_for_empty:
            self.notes.append(f"{self.name!r} has {found}. They count as empty.")
            return _finite(numbers.to_numpy(), self.name)
        if must_be_numbers:
            raise BudwoodError(f"The model needs numbers in {self.name!r}, which has {found}.")
        if count >= len(words):
            self.notes.append(f"{self.name!r} is read as text, since it has {found}.")
        return _categories(self.cells)


def _plain_numbers(grid: Grid, positions: Mapping[str, int], mark: str | None) -> dict[str, Floats]:
    """Those of the columns in which every cell is a plain number or blank. It is the quick way."""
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
        dotted = text.str.replace_many([".", ","], ["?", "."]) if mark == "comma" else text
        numbers = dotted.cast(pl.Float64, strict=False)
        is_unread = (numbers.is_null() & (text != "")).fill_null(False).to_numpy()
        by_column = (array.reshape(len(columns), -1) for array in (numbers.to_numpy(), is_unread))
        for name, values, unread in zip(columns, *by_column, strict=True):
            if unread.any():
                del parts[name]
            else:
                parts[name].append(values.copy())
    return {name: np.concatenate(parts.pop(name)) for name in list(parts)}


def _bare(cells: pl.Series) -> pl.Series:
    """Without currency and per cent signs or spaces between thousands, and with a plain minus."""
    return (
        cells.str.normalize("NFKC")
        .str.replace_all("[−–]", "-")
        .str.replace(r"^([-+(]?)[$€£¥] ?| ?[%$€£¥]$", "${1}")
        .str.replace(r"^\((.+)\)$|^([\d.,]+)-$", "-${1}${2}")
        .str.replace_all(r"[ '](\d{3})\b", "${1}")
    )


def _read(bare: pl.Series, mark: str) -> pl.Series:
    thousands, decimal = ",." if mark == "point" else ".,"
    ungrouped = bare.str.replace_all(thousands, "", literal=True)
    is_valid = bare.str.contains(_GROUPED_BY[mark]) | ~bare.str.contains(thousands, literal=True)
    numbers = ungrouped.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(~is_valid.fill_null(True), None)


def _decimal_mark(bare: pl.Series) -> str | None:
    """The mark that makes sense of more cells, if either does."""
    lead = _read(bare, "comma").null_count() - _read(bare, "point").null_count()
    return "point" if lead > 0 else "comma" if lead < 0 else None


def _finite(array: Floats, name: str) -> Floats:
    if np.isinf(array).any():
        row = int(np.isinf(array).argmax()) + 1
        raise BudwoodError(f"The column {name!r} has an infinite number in row {row:,}.")
    return array


def _categories(cells: pl.Series) -> Categories:
    labels = cells.drop_nulls().unique().sort()
    codes = cells.cast(pl.Enum(labels)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    return Categories(tuple(labels.str.normalize("NFC")), codes).merged(label_key)
