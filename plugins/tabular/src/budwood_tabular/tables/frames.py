"""Arrays and data frames, as the estimators are given them, to typed columns."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl
from sklearn.utils import check_array

from budwood import Floats
from budwood_tabular.tables.examples import Categories
from budwood_tabular.tables.labels import FEW_WORDS, MANY_NUMBERS, MISSING, label_key


def as_table(X: Any, estimator: Any) -> Any:
    """A data frame as it is, and anything else as a checked two-dimensional array."""
    if nw.dependencies.is_into_dataframe(X):
        if 0 in X.shape:
            raise ValueError(f"X has shape {X.shape}, but needs at least one row and one column.")
        return X
    array = check_array(X, dtype=None, ensure_all_finite=False, estimator=estimator, input_name="X")
    # NumPy makes text of the numbers in a list of mixed rows.
    return np.array(X, object) if array.dtype.kind in "US" and isinstance(X, list) else array


def typed_columns(
    table: Any, names: Sequence[str], wanted: Mapping[str, bool | None]
) -> dict[str, Floats | Categories]:
    """The wanted columns. `wanted` says for each whether it is text, or None to let it decide."""
    frame = None if isinstance(table, np.ndarray) else nw.from_native(table, eager_only=True)
    typed: dict[str, Floats | Categories] = {}
    for index, name in enumerate(names):
        if name not in wanted:
            continue
        if frame is None:
            typed[name] = _from_array(table[:, index], name, wanted[name])
        else:
            typed[name] = _from_series(frame[:, index], name, wanted[name])
    return typed


def _from_series(series: nw.Series[Any], name: str, as_text: bool | None) -> Floats | Categories:
    if series.dtype == nw.Duration:
        return _numbers(series.to_numpy() / np.timedelta64(1, "s"), name)
    if series.dtype.is_temporal():
        raise ValueError(
            f"The column {name!r} holds dates or times. Give it as a number, or drop it."
        )
    if series.dtype.is_numeric() and not as_text:
        return _numbers(series.cast(nw.Float64).to_numpy(), name)
    is_empty = series.is_null().to_numpy()
    cells = np.where(is_empty, None, series.to_numpy().astype(object))  # type: ignore[call-overload]
    return _from_array(cells, name, series.dtype in (nw.Categorical, nw.Enum) or as_text)


def _from_array(cells: Any, name: str, as_text: bool | None) -> Floats | Categories:
    if cells.dtype == object and (pandas := nw.dependencies.get_pandas()):
        cells = np.where(pandas.isna(cells), None, cells)  # Which knows its own pd.NA and pd.NaT.
    has_text = cells.dtype.kind in "US" or (
        cells.dtype == object and any(isinstance(cell, str) for cell in cells)
    )
    if not (as_text or has_text):
        return _numbers(cells, name)
    codes: dict[Any, int] = {}
    first_seen = np.array([codes.setdefault(cell, len(codes)) for cell in cells.tolist()], np.int32)
    labels = Categories(tuple(map(_label, codes)), first_seen)
    if not as_text and (numbers := _as_numbers(labels, name, as_text is False)) is not None:
        return numbers
    for note in labels.notes_on_case(name) if as_text is None else ():
        warnings.warn(note, stacklevel=2)
    return labels.merged(label_key)


def _as_numbers(column: Categories, name: str, are_expected: bool) -> Floats | None:
    """Measurements that a "?" or the like has turned into text, as it does in pandas."""
    keys = pl.Series(column.keys, dtype=pl.String)
    numbers, is_empty = keys.cast(pl.Float64, strict=False), keys.is_in(MISSING)
    words, known = keys.filter(numbers.is_null() & ~is_empty), numbers.drop_nans().drop_nulls()
    # Whole numbers are text on purpose, unless a mark for an empty cell is all that made them so.
    are_codes = (known % 1 == 0).all() and (len(words) or not keys.filter(is_empty).ne("").any())
    if not are_expected and (len(known) <= MANY_NUMBERS or are_codes or len(words) > FEW_WORDS):
        return None
    if len(words):
        raise ValueError(
            f"The column {name!r} should hold numbers, but holds text such as {words[0][:40]!r}. "
            "Make those cells empty, or declare the column as categories."
        )
    return _numbers(numbers.to_numpy()[column.codes], name)


def _label(cell: Any) -> str:
    if isinstance(cell, float):
        # A column of whole-number codes turns to floats as soon as one cell is empty.
        return "" if np.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return "" if cell is None else str(cell)


def _numbers(cells: Any, name: str) -> Floats:
    numbers = np.ascontiguousarray(cells, np.float64)
    if np.isinf(numbers).any():
        raise ValueError(f"Input X contains infinity, in the column {name!r}.")
    return numbers
