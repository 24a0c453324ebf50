"""Numbers as people write them: with either decimal mark, thousands, signs and brackets."""

from typing import NamedTuple

import polars as pl

from budwood_tabular.tables.reading.rows import TYPED_POINT

_GROUPED = r"^[-+]?[1-9]\d{{0,2}}(?:{0}\d{{3}})+(?:{1}\d*)?%?$"
_GROUPED_BY = {"point": _GROUPED.format(",", r"\."), "comma": _GROUPED.format(r"\.", ",")}
"""Numbers with thousands set apart, for each decimal mark."""


class Readings(NamedTuple):
    """Some cells as numbers under each decimal mark, or null where they are none."""

    point: pl.Series
    comma: pl.Series

    @classmethod
    def of(cls, cells: pl.Series, per_cent_is_hundredth: bool = True) -> Readings:
        bare = _bare(cells)
        bare = bare if per_cent_is_hundredth else bare.str.strip_suffix("%")
        return cls(_read(bare, "point"), _read(bare, "comma"))

    @property
    def evident_mark(self) -> str | None:
        """The mark that makes sense of more cells, if either does."""
        lead = self.comma.null_count() - self.point.null_count()
        return "point" if lead > 0 else "comma" if lead < 0 else None

    @property
    def is_ambiguous(self) -> pl.Series:
        return (self.point != self.comma).fill_null(False)

    def by(self, mark: str | None, strictly: bool = False) -> pl.Series:
        """Unless `strictly`, a cell that only the other mark makes sense of is read by that."""
        first, second = (self.comma, self.point) if mark == "comma" else self
        return first if strictly else first.fill_null(second)


def _bare(cells: pl.Series) -> pl.Series:
    """Without currency signs or spaces between thousands, and with a plain minus."""
    return (
        cells.str.normalize("NFKC")
        .str.replace_all("[−–]", "-")
        .str.replace(r"^([-+(]?)[$€£¥] ?| ?[$€£¥]$| (%)$", "${1}${2}")
        .str.replace(r"^\((.+)\)$|^([\d.,]+)-$", "-${1}${2}")
        .str.replace_all(r"[ '](\d{3})\b", "${1}")
    )


def _read(bare: pl.Series, mark: str) -> pl.Series:
    thousands, decimal = ",." if mark == "point" else ".,"
    is_valid = bare.str.contains(_GROUPED_BY[mark]) | ~bare.str.contains(thousands, literal=True)
    plain = bare.str.replace_many([thousands, decimal, TYPED_POINT, "%"], ["", ".", ".", "e-2"])
    return plain.cast(pl.Float64, strict=False).set(~is_valid.fill_null(True), None)
