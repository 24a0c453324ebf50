"""A model's predictions for a file, as the table that `budwood predict` writes."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from budwood import Floats
from budwood_engine import Variable, likeliest, probabilities
from budwood_tabular.models.model import Model
from budwood_tabular.tables.examples import Categories, Columns, Label
from budwood_tabular.tables.problem import Table
from budwood_tabular.tables.reading.reader import read_records
from budwood_tabular.tables.reading.rows import Expected

# Labels such as "+" and "-ve" compute nothing, and a program must get them back as they were.
_RUNS_IN_A_SPREADSHEET = re.compile(r"[=@].|[-+].*[-+*/^&(|!]", re.DOTALL)


def predictions_for(model: Model, table: Table, mark: bool) -> tuple[pl.DataFrame, list[str]]:
    """A row for each record, and notes on all that the model did not know."""
    expected = Expected(model.layout, model.columns_used, model.ranges)
    columns, count, headers_at, notes = read_records(table.data, table, expected)
    scores, unfamiliar = model.scores(columns, count), model.unfamiliar(columns)
    is_record = np.ones(count, bool)
    is_record[list(headers_at)] = False
    is_undefined = np.isnan(scores).any(axis=0) & is_record
    notes += _notes_on_cells(model, columns, unfamiliar, is_record)
    for rows, what in (
        (~is_record, "only repeat the header"),
        (is_undefined, "leave the formula undefined"),
    ):
        if rows.any():
            notes.append(
                f"{rows.sum():,} row(s) {what}, first row {rows.argmax() + 1:,}. "
                "They get no prediction."
            )
    frame = _frame(model, scores).select(
        pl.when(pl.Series(is_record & ~is_undefined)).then(pl.all())
    )
    if mark:
        names = [
            pl.when(pl.Series(rows)).then(pl.lit(_inert(name))) for name, rows in unfamiliar.items()
        ]
        marks = pl.concat_str(names, separator="; ", ignore_nulls=True) if names else pl.lit("")
        frame = frame.with_columns(unfamiliar=marks.replace("", None))
    return frame, notes


def _frame(model: Model, scores: Floats) -> pl.DataFrame:
    if not model.classes:
        return pl.DataFrame({"prediction": scores[0]})
    labels = pl.Series(list(map(_inert, model.classes)))[likeliest(scores)]
    chances = zip(model.classes, probabilities(scores), strict=True)
    return pl.DataFrame({"prediction": labels} | {f"probability_{c}": p for c, p in chances})


def _notes_on_cells(
    model: Model,
    columns: Columns,
    unfamiliar: Mapping[str, NDArray[np.bool_]],
    is_record: NDArray[np.bool_],
) -> Iterator[str]:
    for name in model.columns_used:
        column, rows = columns[name], unfamiliar.get(name)
        if rows is not None and isinstance(column, Categories):
            first = column.labels[column.codes[rows.argmax()]]
            yield (
                f"{name!r} has a category never seen in training in {rows.sum():,} "
                f"row(s), first {first[:40]!r}."
            )
        elif rows is not None:
            low, high = model.ranges[name]
            then = "is held at the edge" if name in model.hold.columns else "extrapolates"
            then += ", and goes on by its slopes" * any(name == s[0] for s in model.hold.slopes)
            yield (
                f"{name!r} is outside its training range, {low:g} to {high:g}, in {rows.sum():,} "
                f"row(s). There the formula {then}."
            )
        if isinstance(column, Categories):
            is_empty, then = column.codes < 0, "which count as none of its categories"
        elif Variable(name) in model.variables:
            is_empty = np.isnan(column)
            then = f"filled with the training median, {model.fills[name]:g}"
        else:
            continue  # The formula itself says what stands in.
        if empty := np.count_nonzero(is_empty & is_record):
            yield f"{name!r} is empty in {empty:,} row(s), {then}."


def _inert(label: Label) -> Label:
    return f"'{label}" if isinstance(label, str) and _RUNS_IN_A_SPREADSHEET.match(label) else label
