"""Each kind of file to a grid of cells. A file is known by its content, not by its name."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

import polars as pl
lazy from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
lazy from sklearn import datasets

from budwood import BudwoodError, unknown
from budwood_tabular.tables.limits import check_shape
from budwood_tabular.tables.options import FileOptions
from budwood_tabular.tables.reading.arff import read_arff
from budwood_tabular.tables.reading.delimited import read_delimited
from budwood_tabular.tables.reading.grid import Grid, grid_of_frame, grid_of_rows
from budwood_tabular.tables.reading.rows import (
    TYPED_POINT,
    Expected,
    Row,
)
from budwood_tabular.tables.reading.source import as_utf8, check_size, read_bytes

EXAMPLES = ("breast-cancer", "diabetes", "digits", "iris", "wine")

_ARFF = re.compile(rb"(?:\s|%[^\n]*\n)*+@relation\b", re.IGNORECASE)


def read_grid(source: str, options: FileOptions, expected: Expected | None = None) -> Grid:
    if source.startswith("example:"):
        return grid_of_frame(_example(source.removeprefix("example:")), expected)
    data = read_bytes(source)
    if data.startswith(b"PAR1"):
        return grid_of_frame(_parquet(data, source, expected), expected)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        notes: list[str] = []
        rows = _workbook(data, source, options.sheet, notes)
        grid = grid_of_rows(rows, source, options, expected)
        return grid._replace(notes=notes + grid.notes)
    data = as_utf8(data, options.encoding, source)
    if _ARFF.match(data):
        return grid_of_frame(read_arff(data, source), expected)
    return read_delimited(data, source, options, expected)


def _example(name: str) -> pl.DataFrame:
    if name not in EXAMPLES:
        raise unknown("example", name, EXAMPLES)
    options = {"scaled": False} if name == "diabetes" else {}
    bundle = getattr(datasets, f"load_{name.replace('-', '_')}")(**options)
    names = [re.sub(r"\W", "_", name.replace(" (cm)", "")) for name in bundle.feature_names]
    target = bundle.target_names[bundle.target] if "target_names" in bundle else bundle.target
    return pl.from_numpy(bundle.data, names, orient="row").with_columns(target=pl.Series(target))


def _parquet(data: bytes, source: str, expected: Expected | None) -> pl.DataFrame:
    try:
        frame = pl.scan_parquet(data)
        check_shape(frame.select(pl.len()).collect().item(), len(frame.collect_schema()), source)
        about = json.loads(pl.read_parquet_metadata(io.BytesIO(data)).get("pandas", "{}"))
        index = {name for name in about.get("index_columns", ()) if isinstance(name, str)}
        return frame.drop(index - set(expected.is_text if expected else ()), strict=False).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        raise BudwoodError(f"{source} is a damaged Parquet file: {error}") from error


def _workbook(
    data: bytes, source: str, name: str | None, notes: list[str]
) -> Callable[[], Iterator[Row]]:
    try:
        if data.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            check_size(sum(member.file_size for member in members), source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if name is not None and name not in book.sheet_names:
            raise unknown("sheet", name, book.sheet_names)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = shown or book.sheet_names if name is None else [name]
        sheets = (book.get_sheet_by_name(each, load_merged_cells=False) for each in names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BudwoodError(f"{source} is damaged, locked, or not a workbook: {error}") from error
    if name is None and len(book.sheet_names) > 1:
        notes.append(f"Read the largest visible sheet, {sheet.name!r}. --sheet names another.")
    check_shape(sheet.height, sheet.width, source)
    rows = sheet.to_python(skip_empty_area=False)
    return lambda: (Row(number, list(map(_text, row))) for number, row in enumerate(rows, 1))


def _text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", TYPED_POINT)
    return str(cell)
