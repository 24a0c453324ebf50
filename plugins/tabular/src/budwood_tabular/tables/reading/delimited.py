"""Text whose cells are set apart by a separator, or by runs of spaces."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

import polars as pl
lazy from clevercsv import Detector

from budwood import BudwoodError
from budwood_tabular.tables.limits import MOST_BYTES, check_shape
from budwood_tabular.tables.options import FileOptions
from budwood_tabular.tables.reading.grid import Grid, grid_below, grid_of_rows
from budwood_tabular.tables.reading.heading import Top, find_top
from budwood_tabular.tables.reading.rows import (
    TOTALS,
    Expected,
    Row,
    as_name,
    looks_numeric,
)

_SPACES = " "
_NO_SEPARATOR = "\x1f"
_NAMED = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "spaces": _SPACES}
_SAMPLE_LINES = 40
_SAMPLE_CHARACTERS = 8000
_SMALL_FILE = 1 << 20
_BYTES_IN_A_BATCH = 1 << 23


def read_delimited(
    data: bytes, source: str, options: FileOptions, expected: Expected | None
) -> Grid:
    if data.count(b"\0", 0, 4096) > 8:
        raise BudwoodError(
            f"{source} is not a table, or is in an encoding that --encoding must name."
        )
    data = data.replace(b"\0", b"")  # Fixed-width exports pad their text with these.
    separator, quote = _dialect(_lines(data), options.separator, expected)

    def rows() -> Iterator[Row]:
        return _rows(_lines(data), separator, quote, source)

    top = find_top(rows(), source, options, expected)
    check_shape(data.count(b"\n") or data.count(b"\r"), top.width, source)
    start = 0
    for _ in range(top.line):
        start = data.find(b"\n", start) + 1
    if len(data) < _SMALL_FILE or not _is_regular(data, start, top, separator, quote):
        grid = grid_of_rows(rows, source, options, expected)
    else:
        batches = partial(_regular_batches, data, start, top.width, separator, source)
        grid = grid_below(top, batches, expected)
    return grid._replace(separator=separator if top.width > 1 else "")


def _regular_batches(
    data: bytes, start: int, width: int, separator: str, source: str, positions: Sequence[int]
) -> Iterator[list[pl.Series]]:
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    while start < len(data):
        stop = data.find(b"\n", start + _BYTES_IN_A_BATCH) + 1 or len(data)
        try:
            frame = pl.read_csv(
                data[start:stop], has_header=False, separator=separator, schema=schema
            )
        except pl.exceptions.PolarsError as error:
            raise BudwoodError(f"The lines of {source} differ in their number of cells.") from error
        yield [frame.to_series(position) for position in positions]
        start = stop


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _rows(lines: Iterable[str], separator: str, quote: str, source: str) -> Iterator[Row]:
    """Without the name of a source to blame, an open quote is let pass."""
    if separator == _SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    csv.field_size_limit(MOST_BYTES)
    parse = partial(csv.reader, delimiter=separator, quotechar=quote, skipinitialspace=True)
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for text in lines:
            # A quotation mark in a comment opens nothing.
            is_open = not taken and text.startswith("#") and len(list(parse([text, "\n"]))) == 1
            taken.append(text)
            yield text.replace(quote, "") if is_open else text

    def swallows_rows(record: list[str], before: list[str]) -> bool:
        """Whether a record's further lines are like rows, and so no cell's line breaks."""
        texts = (text.replace(quote, "") for text in taken[:_SAMPLE_LINES] if text.strip())
        first, *rest = (next(parse([text]), []) for text in texts)
        usual = first if len(first) >= len(before) else before
        numeric = [place for place, cell in enumerate(usual) if looks_numeric(cell)]
        if (usual is before and len(record) == len(before)) or not (before or numeric):
            return False
        alike = (
            len(cells) >= (len(before) or len(usual))
            and 2 * sum(looks_numeric(cells[p]) for p in numeric if p < len(cells)) >= len(numeric)
            for cells in rest
        )
        return sum(alike) > len(rest) / 2

    line, before = 1, list[str]()
    for cells in parse(remembered()):
        if len(taken) > 1 and source and swallows_rows(cells, before):
            raise BudwoodError(
                f"Line {line:,} of {source} opens a quote that it does not close, which would "
                f"swallow the {len(taken) - 1:,} line(s) after it. Close it, or remove it."
            )
        yield Row(line, cells)
        line, before = line + len(taken), cells or before
        taken.clear()


def _dialect(lines: Iterator[str], given: str | None, expected: Expected | None) -> tuple[str, str]:
    """The separator and the quotation mark."""
    if given is not None:
        if len(separator := _NAMED.get(given, given)) != 1 or separator in '"\r\n':
            raise BudwoodError(
                f"The separator must be one character or one of {', '.join(_NAMED)}."
            )
        return separator, '"'
    sample = list(
        islice((line for line in lines if line.strip() and line[0] != "#"), _SAMPLE_LINES)
    )
    while len(sample) > 3 and sum(map(len, sample)) > _SAMPLE_CHARACTERS:
        sample.pop()
    text = "".join(line[:_SAMPLE_CHARACTERS].rstrip("\r\n") + "\n" for line in sample)
    if expected and sample and as_name(sample[0]).casefold() in map(str.casefold, expected.is_text):
        # One column, whose commas and spaces belong to its cells.
        return _NO_SEPARATOR, '"'
    separator, quote = _detect(text)
    # CleverCSV knows no runs of spaces. They are meant if they set more numbers apart.
    by_spaces, by_separator = (list(_rows(sample, s, quote, "")) for s in (_SPACES, separator))
    is_even = max(Counter(len(row.cells) for row in by_spaces).values(), default=0) > 0.8 * len(
        sample
    )
    is_one_column = all(len(row.cells) == 1 for row in by_separator)
    if is_even and (
        is_one_column or _numbers(by_spaces) > _numbers(by_separator) + len(sample) / 2
    ):
        return _SPACES, quote
    return separator, quote


def _detect(text: str) -> tuple[str, str]:
    present = [mark for mark in ",;\t|" if mark in text]
    if len(present) < 2 and "'" not in text:
        return [*present, ","][0], '"'

    found = Detector().detect(text, delimiters=present)
    is_single_quoted = found and found.quotechar == "'" and '"' not in text
    return (found and found.delimiter) or ",", "'" if is_single_quoted else '"'


def _numbers(rows: list[Row]) -> int:
    return sum(
        looks_numeric(cell) and " " not in cell.strip() for row in rows for cell in row.cells
    )


def _is_regular(data: bytes, start: int, top: Top, separator: str, quote: str) -> bool:
    """Whether the rows need no care, so that polars can cut them, many times faster."""
    width = top.width
    lines = data.count(b"\n", start) + (not data.endswith(b"\n"))
    last_line = data[data.rfind(b"\n", 0, len(data) - 1) + 1 :].decode()
    return (
        separator.isascii()
        and separator != _SPACES
        and data.find(quote.encode(), start) < 0
        and data.find(b"#", start) < 0
        and not (top.header and _may_repeat(top.header, separator, data, start))
        and data.count(separator.encode(), start) == lines * (width - 1)
        and b"\n" + separator.encode() * (width - 1) not in data
        and not TOTALS.fullmatch(last_line.strip(separator).partition(separator)[0].strip())
    )


def _may_repeat(header: list[str], separator: str, data: bytes, start: int) -> bool:
    ending = separator.join(header[-2:])
    spellings = {
        ending,
        ending.lower(),
        ending.upper(),
        ending.title(),
        f"{separator} ".join(header[-2:]),
    }
    return any(data.find(spelling.encode(), start) >= 0 for spelling in spellings)
