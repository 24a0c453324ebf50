"""Finding the table among a sheet's rows: below any title and above any total."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple

import polars as pl

from budwood import BudwoodError
from budwood_tabular.tables.examples import Layout
from budwood_tabular.tables.limits import check_shape
from budwood_tabular.tables.options import FileOptions

MISSING = ("", "?", "na", "n/a", "nan", "null", "#n/a")
"""Cells that count as empty, in any case."""

TOTALS = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)

_NUMERIC = re.compile(
    r"[-+−(]?[$€£¥]?\s?[.,]?\d(?:[\d.,'\s]*\d)?\.?(?:[eE][-+]?\d+)?\s?[%$€£¥]?[-)]?"
)
_ROWS_TO_JUDGE_BY = 200
_CELLS_IN_A_BATCH = 1_000_000


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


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

    @property
    def names(self) -> list[str]:
        return list(self.positions)


class Top(NamedTuple):
    """Where a table's rows start, how many cells each has, and the header if there is one."""

    line: int
    """The number of lines above the first row."""
    width: int
    header: list[str] | None
    notes: list[str]

    def grid(self, batches: Batches, expected: Layout | None) -> Grid:
        """The grid of these rows, without the columns that have neither a name nor any cell."""
        header = self.header or [""] * self.width
        suspects = range(self.width) if self.header else sorted({0, self.width - 1})
        unnamed = [position for position in suspects if not header[position].strip()]
        blank = set(unnamed)
        for columns in batches(unnamed) if unnamed else ():
            blank -= {
                p for p, c in zip(unnamed, columns, strict=True) if c.str.contains(r"\S").any()
            }
        kept = [position for position in range(self.width) if position not in blank]
        if self.header is None and expected is not None:
            names = _names_by_position(expected, len(kept))
        else:
            names = _distinct_names([header[position] for position in kept], expected, self.notes)
        return Grid(
            dict(zip(names, kept, strict=True)), self.header is not None, batches, self.notes
        )


def looks_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell.strip()) is not None


def grid_of_frame(frame: pl.DataFrame, expected: Layout | None) -> Grid:
    """The grid of a format that names and types its own columns."""
    notes: list[str] = []
    names = _distinct_names(frame.columns, expected, notes)
    pieces = frame.iter_slices(1 + _CELLS_IN_A_BATCH // max(frame.width, 1))
    batches = _stored([piece.get_columns() for piece in pieces] or [frame.get_columns()])
    return Grid({name: position for position, name in enumerate(names)}, True, batches, notes)


def grid_of_rows(
    rows: Iterator[Row], source: str, options: FileOptions, expected: Layout | None
) -> Grid:
    filled = _without_blanks(rows)
    first = list(islice(filled, _ROWS_TO_JUDGE_BY + (options.skip_rows or 0)))
    top = find_top(first, source, options, expected)
    body = _checked((row for row in chain(first, filled) if row.line > top.line), top, source)
    stored = [[pl.Series(dtype=pl.String)] * top.width]
    while batch := list(islice(body, 1 + _CELLS_IN_A_BATCH // top.width)):
        columns = islice(zip(*batch, strict=False), top.width)
        stored.append([pl.Series(column, dtype=pl.String) for column in columns])
    return top.grid(_stored(stored[1:] or stored), expected)


def _without_blanks(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row.cells)))


def _stored(batches: list[list[pl.Series]]) -> Batches:
    return lambda positions: ([batch[position] for position in positions] for batch in batches)


def find_top(
    rows: Iterable[Row], source: str, options: FileOptions, expected: Layout | None
) -> Top:
    skipped = options.skip_rows or 0
    rest = list(islice(_without_blanks(rows), skipped, skipped + _ROWS_TO_JUDGE_BY))
    if not rest:
        raise BudwoodError(f"{source} is empty.")
    # Of lengths that are equally common, the later is the data's.
    width = Counter(len(row.cells) for row in reversed(rest)).most_common(1)[0][0]
    check_shape(1, width, source)
    notes, above = [], _lines_above(rest, width) if options.skip_rows is None else 0
    if above:
        notes.append(f"Skipped {above} line(s) above the table. --skip-rows overrides this.")
    first, *body = rest[above:]
    if not (_has_header(first, body, expected) if options.header is None else options.header):
        notes += [] if expected else ["There is no header, so the columns are x1, x2 and so on."]
        return Top(first.line - 1, width, None, notes)
    if not body:
        raise BudwoodError(f"{source} has a header, but no rows.")
    if len(body) > 2 and _words_over_numbers(body[0], body[1:]) > max(1, _numeric(body[1:]) / 2):
        are_groups = len(set(first.filled)) < len(set(body[0].filled))
        first, extra = (body[0], first) if are_groups else (first, body[0])
        notes.append(f"Skipped line {extra.line}, which is a second header or holds units.")
        body = body[1:]
    header = first.cells
    while len(header) > width and not header[-1].strip():
        header = header[:-1]
    if len(header) < width:
        # R gives its row names no heading; others end each row with a separator.
        ends_blank = not any(row.cells[-1].strip() for row in body)
        header = [*header, ""] if ends_blank else ["", *header]
    if len(header) != width:
        raise BudwoodError(
            f"The header of {source}, line {first.line}, has {len(first.cells)} cells, but most "
            f"rows have {width}. If the separator was guessed wrongly, name it with --separator."
        )
    return Top(body[0].line - 1, width, header, notes)


def _lines_above(rows: Sequence[Row], width: int) -> int:
    """How many of the first rows are a title, comments or details of an export."""

    def is_comment(row: Row) -> bool:
        return row.filled[0].startswith("#")

    def may_be_above(row: Row) -> bool:
        is_sparse = len(row.filled) <= min(2, width / 2) or len(row.cells) < width
        return not looks_numeric(row.filled[0]) and (is_sparse or is_comment(row))

    def must_be_above(row: Row) -> bool:
        # A header may be one short, as R writes it, and may itself start with #.
        is_alone = len(row.filled) == 1 and width > 2 and not _numeric(rows[1:])
        is_short = len(row.cells) < width - 1 or (is_comment(row) and len(row.cells) != width)
        return may_be_above(row) and (is_short or is_alone)

    for count in range(len(list(takewhile(may_be_above, rows[:-2]))), 0, -1):
        below = rows[count + 1 :]
        if _words_over_numbers(rows[count], below) > _numeric(below) / 2:
            return count
    return len(list(takewhile(must_be_above, rows[:-1])))


def _numeric_columns(rows: Sequence[Row]) -> list[bool]:
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    columns = zip(
        *(row.cells for row in rows[: max(5, min(50, 2000 // width))] if len(row.cells) == width),
        strict=True,
    )
    known = ([cell for cell in column if cell.strip().lower() not in MISSING] for column in columns)
    return [sum(map(looks_numeric, cells)) > len(cells) / 2 for cells in known]


def _numeric(rows: Sequence[Row]) -> int:
    return sum(_numeric_columns(rows))


def _words_over_numbers(row: Row, below: Sequence[Row]) -> int:
    pairs = zip(row.cells, _numeric_columns(below), strict=False)
    return sum(n and not looks_numeric(c) and c.strip().lower() not in MISSING for c, n in pairs)


def _has_header(first: Row, body: Sequence[Row], expected: Layout | None) -> bool:
    if expected is not None:
        known = {name.casefold() for name in expected.header}
        is_named = any(_clean(cell).casefold() in known for cell in first.filled)
        return (
            expected.has_header or is_named or bool(body and _words_over_numbers(first, body) > 1)
        )
    if not body or _words_over_numbers(first, body):
        return True
    if (
        first.filled == [str(number) for number in range(len(first.filled))]
        and len(first.filled) > 2
    ):
        return True
    # Left to tell by are the columns of text: a name does not come again among the values.
    words = [
        (i, cell) for i, cell in enumerate(first.cells) if cell.strip() and not looks_numeric(cell)
    ]
    words = [(i, cell) for i, cell in words if cell.strip().lower() not in MISSING]
    columns = [[row.cells[i] for row in body if i < len(row.cells)] for i, _ in words]
    telling = [
        (cell, c) for (_, cell), c in zip(words, columns, strict=True) if len(set(c)) <= len(c) / 2
    ]
    return not any(cell in column for cell, column in telling) if telling else not _numeric(body)


def _checked(rows: Iterator[Row], top: Top, source: str) -> Iterator[list[str]]:
    """The rows' cells, less repeats of the header and a closing total or remark."""
    doubtful: list[Row] = []
    for row in rows:
        cells = row.cells
        fits = len(cells) == top.width or (
            len(cells) > top.width and not "".join(cells[top.width :]).strip()
        )
        if not fits and len(row.filled) > 1:
            raise _ragged(row, top, source)
        if not fits or TOTALS.fullmatch(cells[0].strip()):
            doubtful.append(row)
        elif cells != top.header:
            for earlier in doubtful:
                if len(earlier.cells) < top.width:
                    raise _ragged(earlier, top, source)
                yield earlier.cells
            doubtful.clear()
            yield cells
    if doubtful:
        top.notes.append(
            f"Skipped the total or remark below the table, from line {doubtful[0].line:,}."
        )


def _ragged(row: Row, top: Top, source: str) -> BudwoodError:
    return BudwoodError(
        f"Line {row.line:,} of {source} has {len(row.cells)} cell(s), but the table has "
        f"{top.width} columns. Look for a cut-off line, or a stray separator or quote."
    )


def _clean(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def _distinct_names(header: Sequence[str], expected: Layout | None, notes: list[str]) -> list[str]:
    """A name for each column, spelt as the model has it if only the case differs."""
    known = () if expected is None else expected.header
    spelling = {_clean(name).casefold(): name for name in known} | {name: name for name in known}
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = _clean(cell) or f"x{number}"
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
