"""Each kind of file to a grid of cells. A file is known by its content, not by its name."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import polars as pl
lazy import arff
lazy from python_calamine import CalamineError, CalamineWorkbook
lazy from sklearn import datasets

from budwood import BudwoodError, unknown
from budwood_tabular.tables.examples import Layout
from budwood_tabular.tables.limits import check_shape
from budwood_tabular.tables.options import FileOptions
from budwood_tabular.tables.reading.delimited import read_delimited
from budwood_tabular.tables.reading.grid import Grid, Row, grid_of_frame, grid_of_rows
from budwood_tabular.tables.reading.source import as_utf8, check_size, read_bytes

EXAMPLES = ("breast-cancer", "diabetes", "digits", "iris", "wine")

_ARFF = re.compile(rb"(?:\s|%[^\n]*\n)*+@relation\b", re.IGNORECASE)


def read_grid(source: str, options: FileOptions, expected: Layout | None = None) -> Grid:
    if source.startswith("example:"):
        return grid_of_frame(_example(source.removeprefix("example:")), expected)
    data = read_bytes(source)
    if data.startswith(b"PAR1"):
        return grid_of_frame(_parquet(data, source), expected)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        notes: list[str] = []
        grid = grid_of_rows(
            _workbook(data, source, options.sheet, notes), source, options, expected
        )
        return grid._replace(notes=notes + grid.notes)
    data = as_utf8(data, options.encoding, source)
    if _ARFF.match(data):
        return grid_of_frame(_arff(data, source), expected)
    return read_delimited(data, source, options, expected)


def _example(name: str) -> pl.DataFrame:

    if name not in EXAMPLES:
        raise unknown("example", name, EXAMPLES)
    options = {"scaled": False} if name == "diabetes" else {}
    bundle = getattr(datasets, f"load_{name.replace('-', '_')}")(**options)
    names = [re.sub(r"\W", "_", name.replace(" (cm)", "")) for name in bundle.feature_names]
    target = bundle.target_names[bundle.target] if "target_names" in bundle else bundle.target
    return pl.from_numpy(bundle.data, names, orient="row").with_columns(target=pl.Series(target))


def _parquet(data: bytes, source: str) -> pl.DataFrame:
    try:
        frame = pl.scan_parquet(data)
        check_shape(frame.select(pl.len()).collect().item(), len(frame.collect_schema()), source)
        return frame.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise BudwoodError(f"{source} is a damaged Parquet file: {error}") from error


def _workbook(data: bytes, source: str, name: str | None, notes: list[str]) -> Iterator[Row]:

    try:
        if data.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            check_size(sum(member.file_size for member in members), source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if name is not None and name not in book.sheet_names:
            raise unknown("sheet", name, book.sheet_names)
        names = book.sheet_names if name is None else [name]
        sheets = (book.get_sheet_by_name(each, load_merged_cells=False) for each in names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BudwoodError(f"{source} is damaged, locked, or not a workbook: {error}") from error
    if name is None and len(book.sheet_names) > 1:
        notes.append(f"Read the largest sheet, {sheet.name!r}. --sheet names another.")
    check_shape(sheet.height, sheet.width, source)
    rows = sheet.to_python(skip_empty_area=False)
    return (Row(number, list(map(_text, row))) for number, row in enumerate(rows, 1))


def _text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _arff(data: bytes, source: str) -> pl.DataFrame:

    check_shape(data.count(b"\n"), len(re.findall(rb"(?im)^\s*@attribute", data)), source)
    try:
        parsed = arff.loads(data.decode())
    except (arff.ArffException, ValueError) as error:
        raise BudwoodError(f"{source} is not valid ARFF: {error}") from error
    # Declared categories stay categories, even if they are numbered.
    schema = {
        name: pl.Categorical
        if isinstance(kind, list)
        else pl.String
        if kind == "STRING"
        else pl.Float64
        for name, kind in parsed["attributes"]
    }
    return pl.DataFrame(parsed["data"], schema, orient="row")
