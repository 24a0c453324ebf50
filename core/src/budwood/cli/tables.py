"""A table, for the terminal, a page or a CSV file."""

import csv
import io
import math
import os
from collections.abc import Sequence
from html import escape
from typing import Any

import attrs

from budwood.files import atomic_write


@attrs.frozen
class Table:
    """Rows of text, numbers and None. `print(table)` lines them up; any cell stays text."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]

    labels: int = 1
    """How many columns at the left name a row. The others are aligned to the right."""

    def __str__(self) -> str:
        lines = [[_printable(as_text(cell)) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join(
                cell.ljust(width) if index < self.labels else cell.rjust(width)
                for index, (cell, width) in enumerate(zip(line, widths, strict=True))
            ).rstrip()
            for line in lines
        )

    def to_html(self) -> str:
        def line(row: Sequence[Any], tag: str) -> str:
            kinds = (' class="label"' if index < self.labels else "" for index in range(len(row)))
            cells = (
                f"<{tag}{kind}>{escape(as_text(cell))}</{tag}>"
                for kind, cell in zip(kinds, row, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>\n"

        body = "".join(line(row, "td") for row in self.rows)
        return f"<table><thead>{line(self.header, 'th')}</thead><tbody>\n{body}</tbody></table>"

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """Numbers in full. Text that a spreadsheet would run as a formula gets a leading quote."""
        text = io.StringIO()
        csv.writer(text).writerows(map(_inert, row) for row in (self.header, *self.rows))
        with atomic_write(path) as file:
            file.write(text.getvalue().encode())


def as_text(cell: Any) -> str:
    """A cell for people: a number to four significant digits, and a dash for what is missing."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return "–"
    if isinstance(cell, float):
        return f"{cell:,.0f}" if 1000 <= abs(cell) < 1e7 else f"{cell + 0.0:.4g}"
    return f"{cell:,}" if type(cell) is int else str(cell)


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]


def _inert(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + cell
    return None if isinstance(cell, float) and math.isnan(cell) else cell
