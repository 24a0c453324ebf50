"""A model's predictions for a file, as the table that `budwood predict` writes."""

import re

import numpy as np
import polars as pl

from budwood import listing
from budwood_engine import Variable, likeliest, probabilities
from budwood_tabular.models.model import Model
from budwood_tabular.tables.examples import Label
from budwood_tabular.tables.problem import Table
from budwood_tabular.tables.reading.reader import read_columns

# Labels such as "+" and "-ve" compute nothing, and a program must get them back as they were.
_RUNS_IN_A_SPREADSHEET = re.compile(r"[=@].|[-+].*[-+*/^&(|!]", re.DOTALL)


def predictions_for(model: Model, table: Table) -> tuple[pl.DataFrame, list[str]]:
    """The predictions, and notes on reading the table."""
    columns, rows, notes = read_columns(table.data, table, model.layout, model.columns_used)
    plain = (v.name for v in model.variables if type(v) is Variable)
    if filled := [f"{n!r} by {model.fills[n]:g}" for n in plain if np.isnan(columns[n]).any()]:  # type: ignore[arg-type]
        notes.append(f"Empty cells were filled with the training median: {listing(filled)}.")
    scores = model.scores(columns, rows)
    if not model.classes:
        return pl.DataFrame({"prediction": scores[0]}), notes
    labels = pl.Series(list(map(_inert, model.classes)))[likeliest(scores)]
    chances = zip(model.classes, probabilities(scores), strict=True)
    return pl.DataFrame({"prediction": labels} | {f"probability_{c}": p for c, p in chances}), notes


def _inert(label: Label) -> Label:
    return f"'{label}" if isinstance(label, str) and _RUNS_IN_A_SPREADSHEET.match(label) else label
