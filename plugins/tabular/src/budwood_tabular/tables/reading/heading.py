"""Finding the top of a table: below any title, with or without a header."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, islice, takewhile
from typing import NamedTuple

from budwood import BudwoodError
from budwood_tabular.tables.labels import MISSING
from budwood_tabular.tables.limits import check_shape
from budwood_tabular.tables.options import FileOptions
from budwood_tabular.tables.reading.rows import (
    Expected,
    Row,
    as_name,
    looks_numeric,
    without_blanks,
)

ROWS_TO_JUDGE_BY = 200

_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])", re.IGNORECASE)
_REMARK_OR_NUMBER = re.compile(r"#+[-+.\s\d]")


class Top(NamedTuple):
    """Where a table's rows start, how many cells each has, and the header if there is one."""

    line: int
    """The line on which the last row above them starts, or 0."""
    width: int
    header: list[str] | None
    is_numeric: list[bool]
    """For each column, whether its first cells are mostly numbers."""
    notes: list[str]

    def is_header(self, row: Row) -> bool:
        """Whether a row repeats the header, as happens where files were joined."""
        if not self.header:
            return False
        # From the right, since the header may lack a first cell. Most rows fail at once.
        for cell, name in zip(row.cells[self.width - 1 :: -1], self.header[::-1], strict=False):
            if cell.strip().lstrip("\ufeff").lower() != name.strip().lower():
                return False
        return True

    def is_comment(self, row: Row) -> bool:
        """A line that starts with # is data only if it could be: #N/A, or a code among text."""
        first = row.cells[0].strip()
        if not first.startswith("#") or _SPREADSHEET_ERROR.fullmatch(first):
            return False
        is_shaped = len(row.cells) == self.width and (len(row.filled) > 1 or first[1:2].strip())
        cells = list(compress(row.cells, self.is_numeric))
        if not is_shaped or (self.is_numeric[:1] == [True] and _REMARK_OR_NUMBER.match(first)):
            return True
        return any(map(_is_word, cells)) and not any(map(looks_numeric, cells))


def find_top(
    rows: Iterable[Row], source: str, options: FileOptions, expected: Expected | None
) -> Top:
    skipped = options.skip_rows or 0
    rest = list(islice(without_blanks(rows), skipped, skipped + ROWS_TO_JUDGE_BY))
    if not rest:
        raise BudwoodError(f"{source} is empty.")
    # Of lengths that are equally common, the later is the data's.
    width = Counter(len(row.cells) for row in reversed(_uncommented(rest))).most_common(1)[0][0]
    check_shape(1, width, source)
    notes, above = [], _lines_above(rest, width, expected) if options.skip_rows is None else 0
    if above:
        notes.append(f"Skipped {above} line(s) above the table. --skip-rows overrides this.")
    first, body = rest[above], _uncommented(rest[above + 1 :])
    if not (_has_header(first, body, expected) if options.header is None else options.header):
        notes += [] if expected else ["There is no header, so the columns are x1, x2 and so on."]
        line = rest[above - 1].line if above else first.line - 1 if skipped or not expected else 0
        return Top(line, width, None, _numeric_columns([first, *body]), notes)
    if not (body or expected):
        raise BudwoodError(f"{source} has a header, but no rows.")
    line = first.line
    if _has_second_header(first, body, expected):
        are_groups = len(set(first.filled)) < len(set(body[0].filled))
        first, extra = (body[0], first) if are_groups else (first, body[0])
        notes.append(f"Skipped line {extra.line}, which is a second header or holds units.")
        line, body = body[0].line, body[1:]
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
    return Top(line, width, header, _numeric_columns(body) if body else [], notes)


def _uncommented(rows: Sequence[Row]) -> Sequence[Row]:
    """Without the comments among them."""
    plain = [row for row in rows if not row.cells[0].lstrip().startswith("#")]
    if len(plain) in (0, len(rows)):
        return rows
    like_these = Top(0, max(len(row.cells) for row in plain), None, _numeric_columns(plain), [])
    return [row for row in rows if not like_these.is_comment(row)]


def _has_second_header(first: Row, body: Sequence[Row], expected: Expected | None) -> bool:
    if len(body) < 3 or body[0].cells == first.cells:
        return False
    if expected and any(map(looks_numeric, body[0].cells)):
        return False  # A record with some odd cells is still a record.
    return _words_over_numbers(body[0], body[1:]) > max(1, _numeric(body[1:]) / 2)


def _lines_above(rows: Sequence[Row], width: int, expected: Expected | None) -> int:
    """How many of the first rows are a title, comments or details of an export."""
    if expected is not None:
        wanted = {name.casefold() for name in expected.is_text} or None
        known = {name.casefold() for name in expected.layout.header}
        for count, row in enumerate(rows):
            names = {as_name(cell).casefold() for cell in row.filled}
            if len(row.cells) >= width - 1 and (wanted <= names if wanted else names <= known):
                return count
        if not expected.layout.has_header:
            return len(list(takewhile(lambda row: len(row.cells) != width, rows)))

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
    return sum(is_numeric and _is_word(cell) for cell, is_numeric in pairs)


def _has_header(first: Row, body: Sequence[Row], expected: Expected | None) -> bool:
    if expected is not None:
        known = {name.casefold() for name in expected.layout.header}
        is_named = any(as_name(cell).casefold() in known for cell in first.filled)
        return (
            expected.layout.has_header
            or is_named
            or bool(body and _words_over_numbers(first, body) > 1)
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


def _is_word(cell: str) -> bool:
    return not looks_numeric(cell) and cell.strip().lower() not in MISSING
