"""Rows of cells, before anything is known about their columns."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from budwood_tabular.tables.examples import Layout
from budwood_tabular.tables.labels import plainly_spaced

ALSO_WORDS = ("na", "none")
"""Those of the cells that are missing among numbers which, among other words, are words: Namibia,
say, or "no garage"."""

TYPED_POINT = "\u2396"
"""Stands for the decimal point of a number that a workbook has typed. No file's mark can touch
it."""

TOTALS = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)

_NUMERIC = re.compile(
    rf"[<>≤≥]?=?[-+−(]?[$€£¥]?\s?[.,]?\d(?:[\d.,{TYPED_POINT}'\s]*\d)?\.?(?:[eE][-+]?\d+)?"
    r"\s?[%$€£¥]?[-)]?"
)


class Expected(NamedTuple):
    """What a model fixes about a table that it is to predict."""

    layout: Layout
    is_text: Mapping[str, bool]
    """For each column that it reads."""
    ranges: Mapping[str, tuple[float, float]]


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


def looks_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell.strip()) is not None


def without_blanks(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row.cells)))


def as_name(cell: str) -> str:
    return plainly_spaced(
        unicodedata.normalize("NFC", cell.replace(TYPED_POINT, ".").lstrip("\ufeff"))
    )
