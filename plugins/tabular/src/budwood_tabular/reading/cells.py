"""From a grid's cells to columns of numbers or of categories."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from budwood import BudwoodError, Floats, listing
from budwood_tabular.examples import Categories, label_key
from budwood_tabular.reading.grid import MISSING, Grid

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
    schema = grid.cells.collect_schema()
    key_of = {name: str(index) for index, name in enumerate(grid.names) if name in wanted}
    if nested := [
        n for n, key in key_of.items() if schema[key].is_nested() or schema[key] == pl.Binary
    ]:
        raise BudwoodError(
            f"These columns hold neither numbers nor text: {listing(nested)}. Use --ignore."
        )
    head = _collect(grid.cells.head(200).select(pl.selectors.string()))
    mark = (
        decimal or _decimal_mark(_bare(pl.concat([pl.Series([""]), *head.iter_columns()]))) or usual
    )

    numeric = [key for name, key in key_of.items() if not wanted[name]]
    readings = (
        expression for key in numeric for expression in _plain_numbers(key, schema[key], mark)
    )
    quick = _collect(grid.cells.select(readings))
    is_plain = {key: not quick.drop_in_place(f"{key} unread").any() for key in numeric}
    others = [key for key in key_of.values() if not is_plain.get(key)]
    texts = (
        _collect(grid.cells.select(pl.col(others).cast(pl.String))) if others else pl.DataFrame()
    )

    columns: dict[str, Floats | Categories] = {}
    for name, key in key_of.items():
        if is_plain.get(key):
            columns[name] = _finite(quick.drop_in_place(key), name)
            continue
        cells = texts.drop_in_place(key).str.strip_chars()
        cells = cells.set(cells.str.to_lowercase().is_in(MISSING).fill_null(False), None)
        is_declared = wanted[name] is None and schema[key] not in (pl.String, pl.Null)
        column = _Column(name, cells, grid.notes)
        if wanted[name] or is_declared:
            columns[name] = _categories(cells)
        else:
            marks = decimal, mark or ("point" if grid.separator == "," else None)
            columns[name] = column.typed(
                column.numbers(*marks), must_be_numbers=wanted[name] is False
            )
    return columns, mark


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
            return _finite(numbers, self.name)
        count = len(numbers) - numbers.null_count()
        is_stray = len(words) <= max(1, _STRAY_SHARE * (count + len(words))) and count > len(words)
        is_code_for_empty = numbers.n_unique() > _MANY_NUMBERS and words.n_unique() <= _FEW_WORDS
        row = int(np.argmax((numbers.is_null() & self.cells.is_not_null()).to_numpy())) + 1
        found = (
            f"{len(words):,} cell(s) that are not numbers, first {words[0][:40]!r} in row {row:,}"
        )
        if is_stray or is_code_for_empty:
            self.notes.append(f"{self.name!r} has {found}. They count as empty.")
            return _finite(numbers, self.name)
        if must_be_numbers:
            raise BudwoodError(f"The model needs numbers in {self.name!r}, which has {found}.")
        if count >= len(words):
            self.notes.append(f"{self.name!r} is read as text, since it has {found}.")
        return _categories(self.cells)


def _plain_numbers(key: str, dtype: pl.DataType, mark: str | None) -> tuple[pl.Expr, pl.Expr]:
    """A column as numbers by the quickest reading, and where that failed."""
    column = pl.col(key)
    if dtype.is_numeric():
        return column.cast(pl.Float64), (column.is_null() & False).alias(f"{key} unread")
    if dtype != pl.String:
        return (column.is_null() & False).cast(pl.Float64), column.is_not_null().alias(
            f"{key} unread"
        )
    text = column.str.strip_chars()
    plain = text.str.replace_many([".", ","], ["?", "."]) if mark == "comma" else text
    number = plain.cast(pl.Float64, strict=False)
    return number, (number.is_null() & (text.str.len_bytes() > 0)).alias(f"{key} unread")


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


def _finite(numbers: pl.Series, name: str) -> Floats:
    array: Floats = numbers.to_numpy()
    if np.isinf(array).any():
        row = int(np.isinf(array).argmax()) + 1
        raise BudwoodError(f"The column {name!r} has an infinite number in row {row:,}.")
    return array


def _categories(cells: pl.Series) -> Categories:
    labels = cells.drop_nulls().unique().sort()
    codes = cells.cast(pl.Enum(labels)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    return Categories(tuple(labels.str.normalize("NFC")), codes).merged(label_key)


def _collect(frame: pl.LazyFrame) -> pl.DataFrame:
    try:
        return frame.collect(engine="streaming")
    except pl.exceptions.ComputeError as error:
        raise BudwoodError(f"Cannot read the table: {str(error).splitlines()[0]}.") from error
