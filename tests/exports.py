"""Runs each export on a data frame. A row of results is the prediction, then any probabilities."""

import csv
import ctypes
import sqlite3
import subprocess
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.formula.translate import Translator

from budwood_engine import likeliest, probabilities
from budwood_tabular.export import export
from budwood_tabular.tables.frames import typed_columns
from support import program


def expected(model, frame):
    """A row for each of the table's: the prediction, then any probabilities."""
    used = model.columns_used
    scores = model.scores(
        typed_columns(frame, list(frame), used),
        len(frame),
    )
    rows = scores.T.tolist()
    if model.classes:
        pairs = zip(likeliest(scores), probabilities(scores).T, strict=True)
        rows = [[model.classes[index], *chances] for index, chances in pairs]
    is_undefined = np.isnan(scores).any(axis=0)
    return [
        [None] * len(row) if gone else row for row, gone in zip(rows, is_undefined, strict=True)
    ]


def agree(found, wanted):
    assert len(found) == len(wanted)
    for ours, theirs in zip(found, wanted, strict=True):
        close = [
            x if isinstance(x, str | None) else pytest.approx(x, rel=1e-9, abs=1e-9) for x in theirs
        ]
        assert [None if pd.isna(x) else x for x in ours] == close


def module(source):
    names = {}
    exec(source, names)
    return names


def by_python(model, frame, tmp_path):
    code = module(export(model, "python"))
    chances = code.get("predict_proba", lambda row: {})
    return [[code["predict"](row), *chances(row).values()] for row in frame.to_dict("records")]


def by_sql(model, frame, tmp_path):
    database = sqlite3.connect(":memory:")
    frame.to_sql('my "table"', database, index=False)
    rows = database.execute(export(model, "sql", table='my "table"')).fetchall()
    database.close()
    return [row[-1 - len(model.classes) :] for row in rows]


def by_c(model, frame, tmp_path):
    program("gcc")
    (tmp_path / "model.c").write_text(export(model, "c"))
    flags = "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC"
    subprocess.run(["gcc", *flags, "model.c", "-o", "model.so", "-lm"], cwd=tmp_path, check=True)
    library, found = ctypes.CDLL(str(tmp_path / "model.so")), []
    library.predict.restype = ctypes.c_int if model.classes else ctypes.c_double
    for row in frame.to_dict("records"):
        cells = [
            (None if pd.isna(row[n]) else str(row[n]).encode()) if text else ctypes.c_double(row[n])
            for n, text in model.columns_used.items()
        ]
        chances = (ctypes.c_double * len(model.classes))()
        answer = library.predict(*cells, *[chances] * bool(model.classes))
        if model.classes and answer < 0:
            answer = None
        elif model.classes:
            label = (ctypes.c_char_p * len(model.classes)).in_dll(library, "CLASSES")[answer]
            answer = type(model.classes[0])(label.decode())
        found.append([answer, *chances])
    return found


def cells_of(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def in_postgres(database, model, frame):
    kinds = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE PRECISION"}
    names = ('"' + name.replace('"', '""') + '"' for name in frame)
    columns = (f"{n} {kinds.get(t.kind, 'TEXT')}" for n, t in zip(names, frame.dtypes, strict=True))
    database.execute(f"DROP TABLE IF EXISTS data; CREATE TABLE data ({', '.join(columns)})")
    with database.cursor().copy("COPY data FROM STDIN") as copy:
        for row in cells_of(frame):
            copy.write_row(row)
    rows = database.execute(export(model, "sql")).fetchall()
    wanted = (row[-1 - len(model.classes) :] for row in rows)
    return [[float(x) if isinstance(x, Decimal) else x for x in row] for row in wanted]


def by_excel(model, frame, tmp_path):
    book = openpyxl.Workbook()
    sheet, width = book.active, frame.shape[1]
    for number, cells in enumerate(cells_of(frame), 2):
        for column, cell in enumerate(cells, 1):
            written = sheet.cell(number, column, cell)
            written.data_type = "s" if isinstance(cell, str) else written.data_type
        for column, text in enumerate(export(model, "excel").rstrip("\n").split("\t"), width + 1):
            sheet.cell(number, column, Translator(text, "A2").translate_formula(f"A{number}"))
    book.save(tmp_path / "sheet.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", "csv", "sheet.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True)
    with (tmp_path / "sheet.csv").open(errors="replace") as file:
        rows = [row[width : width + 1 + len(model.classes)] for row in list(csv.reader(file))[1:]]
    kinds = [type(model.classes[0]) if model.classes else float, *[float] * len(model.classes)]
    return [[kind(x) if x else None for kind, x in zip(kinds, row, strict=True)] for row in rows]
