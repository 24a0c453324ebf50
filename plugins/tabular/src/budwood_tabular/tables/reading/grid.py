"""The cells of a table, by column: which rows belong to it, and what its columns are called."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import polars as pl

from budwood import BudwoodError
from budwood_tabular.tables.examples import Layout
from budwood_tabular.tables.options import FileOptions
from budwood_tabular.tables.reading.heading import Top, find_top
from budwood_tabular.tables.reading.rows import (
    TOTALS,
    Expected,
    Row,
    as_name,
    without_blanks,
)

_CELLS_IN_A_BATCH = 1_000_000

type Batches = Callable[[Sequence[int]], Iterator[list[pl.Series]]]
"""Given the positions of some columns, it yields them for one run of rows after another."""


class Grid(NamedTuple):
    """A table's cells, which are never all unpacked at once."""

    positions: dict[str, int]
    """Where each column is, by name."""
    has_header: bool
    batches: Batches
    notes: list[str]
    separator: str = ""
    declares_types: bool = False
    headers_at: Sequence[int] = ()
    """The rows that repeat the header. They are there only for a model, and their cells are
    blank."""

    @property
    def names(self) -> list[str]:
        return list(self.positions)


def grid_below(top: Top, batches: Batches, expected: Expected | None) -> Grid:
    """The grid of these rows, without the columns that have neither a name nor any cell."""
    header = top.header or [""] * top.width
    suspects = range(top.width) if top.header else sorted({0, top.width - 1})
    unnamed = [position for position in suspects if not header[position].strip()]
    blank = set(unnamed)
    for columns in batches(unnamed) if unnamed else ():
        blank -= {p for p, c in zip(unnamed, columns, strict=True) if c.str.contains(r"\S").any()}
    if top.header is None and expected and len(expected.layout.header) == top.width:
        blank.clear()  # Counted by position, even a column with no cell is one of them.
    kept = [position for position in range(top.width) if position not in blank]
    if top.header is None and expected is not None:
        names = _names_by_position(expected.layout, len(kept))
    else:
        names = _distinct_names([header[position] for position in kept], expected, top.notes)
    return Grid(dict(zip(names, kept, strict=True)), top.header is not None, batches, top.notes)


def grid_of_frame(frame: pl.DataFrame, expected: Expected | None) -> Grid:
    """The grid of a format that names and types its own columns."""
    frame = frame.with_columns(pl.selectors.duration().dt.total_seconds(fractional=True))
    notes: list[str] = []
    names = _distinct_names(frame.columns, expected, notes)
    pieces = frame.iter_slices(1 + _CELLS_IN_A_BATCH // max(frame.width, 1))
    batches = _stored([piece.get_columns() for piece in pieces] or [frame.get_columns()])
    positions = {name: position for position, name in enumerate(names)}
    return Grid(positions, True, batches, notes, declares_types=True)


def grid_of_rows(
    rows: Callable[[], Iterator[Row]], source: str, options: FileOptions, expected: Expected | None
) -> Grid:
    top = find_top(rows(), source, options, expected)
    below, headers_at = (row for row in rows() if row.line > top.line), list[int]()
    body = (
        _records(below, top, source, headers_at) if expected else _observations(below, top, source)
    )
    stored = [[pl.Series(dtype=pl.String)] * top.width]
    while batch := list(islice(body, 1 + _CELLS_IN_A_BATCH // top.width)):
        columns = islice(zip(*batch, strict=False), top.width)
        stored.append([pl.Series(column, dtype=pl.String) for column in columns])
    return grid_below(top, _stored(stored[1:] or stored), expected)._replace(headers_at=headers_at)


def _stored(batches: list[list[pl.Series]]) -> Batches:
    return lambda positions: ([batch[position] for position in positions] for batch in batches)


def _observations(rows: Iterator[Row], top: Top, source: str) -> Iterator[list[str]]:
    """What to fit: the rows less blank ones, repeats of the header and a closing total."""
    totals: list[Row] = []
    for row in _in_shape(without_blanks(rows), top, source):
        if TOTALS.fullmatch(row.cells[0].strip()):
            totals.append(row)
        elif not top.is_header(row):
            yield from (earlier.cells for earlier in totals)
            totals.clear()
            yield row.cells
    if totals:
        top.notes.append(f"Skipped the total below the table, from line {totals[0].line:,}.")


def _records(
    rows: Iterator[Row], top: Top, source: str, headers_at: list[int]
) -> Iterator[list[str]]:
    """What to predict: every row, so that the predictions line up with them."""
    for place, row in enumerate(_in_shape(rows, top, source)):
        if is_header := top.is_header(row):
            headers_at.append(place)
        yield [""] * top.width if is_header else row.cells


def _in_shape(rows: Iterator[Row], top: Top, source: str) -> Iterator[Row]:
    """The rows that have the table's width, less comments, empty lines and a closing remark."""
    remark, comments, empty_lines = None, 0, list[Row]()
    for row in rows:
        cells = row.cells
        if len(cells) < top.width and not row.filled:
            # In a table of one column an empty line is a record, unless only such lines follow.
            empty_lines += [Row(row.line, [""])] * (top.width == 1)
        elif top.is_comment(row):
            comments += 1
        elif len(cells) >= top.width and not "".join(cells[top.width :]).strip():
            if remark and row.filled:
                raise _ragged(remark, top, source)
            yield from empty_lines
            empty_lines.clear()
            yield row
        elif len(cells) == top.width - 1 and top.is_header(row):  # As R writes it.
            yield Row(row.line, ["", *cells])
        elif len(row.filled) > 1:
            raise _ragged(row, top, source)
        else:
            remark = remark or row
    if comments:
        top.notes.append(f"Skipped {comments:,} line(s) that start with #.")
    if remark:
        top.notes.append(f"Skipped the remark below the table, from line {remark.line:,}.")


def _ragged(row: Row, top: Top, source: str) -> BudwoodError:
    return BudwoodError(
        f"Line {row.line:,} of {source} has {len(row.cells)} cell(s), but the table has "
        f"{top.width} columns. Look for a cut-off line, or a stray separator or quote."
    )


def _distinct_names(
    header: Sequence[str], expected: Expected | None, notes: list[str]
) -> list[str]:
    """A name for each column, spelt as the model has it if only the case differs."""
    known = () if expected is None else expected.layout.header
    spelling = {as_name(name).casefold(): name for name in known} | {name: name for name in known}
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = as_name(cell) or f"x{number}"
        name = wanted = spelling.get(name, spelling.get(name.casefold(), name))
        while name in names:
            name = f"{name}_{number}"
        if name != wanted:
            notes.append(f"Column {number} repeats the name {wanted!r}, so it is called {name!r}.")
        names[name] = None
    return list(names)


def _names_by_position(expected: Layout, width: int) -> list[str]:
    without_target = [name for name in expected.header if name != expected.target]
    for names in (list(expected.header), without_target):
        if len(names) == width:
            return names
    raise BudwoodError(
        f"A table with no header must have the {len(expected.header)} columns that the model was "
        f"fitted on, or those without the target. This one has {width}."
    )
