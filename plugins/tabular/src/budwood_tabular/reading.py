"""Reading a table from a file or from scikit-learn's examples."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from budwood import BudwoodError, listing, unknown
from budwood_tabular.examples import Categories, Columns, Examples, Task

EXAMPLES = ("breast-cancer", "diabetes", "digits", "iris", "wine")

_MOST_NUMBERED_CLASSES = 10


def read_examples(source: str, target: str | None, task: Task | None) -> Examples:
    """The rows of a table that have a target."""
    frame = _read_frame(source)
    name = _target_name(frame.columns, target)
    if frame[name].null_count():
        frame = frame.drop_nulls(name)
    values = frame.drop_in_place(name)
    columns = {name: _typed(frame.drop_in_place(name)) for name in frame.columns}
    if (task or _task_of(values)) == "regression":
        if not values.dtype.is_numeric():
            raise BudwoodError(f"Regression needs numbers, but the target {name!r} holds text.")
        return Examples(columns, name, values.cast(pl.Float64).to_numpy())
    indices = (values.rank("dense") - 1).cast(pl.Float64).to_numpy()
    return Examples(columns, name, indices, tuple(values.unique().sort()))


def read_columns(source: str, is_text: Mapping[str, bool]) -> tuple[Columns, int]:
    """The named columns of a table, each as text or as numbers, and the number of its rows."""
    frame = _read_frame(source, [name for name in is_text if is_text[name]])
    if absent := [name for name in is_text if name not in frame.columns]:
        raise BudwoodError(f"{source} lacks columns that the model uses: {listing(absent)}.")
    for name in is_text:
        if not is_text[name] and frame[name].dtype == pl.String and frame[name].is_not_null().any():
            raise BudwoodError(f"The column {name!r} of {source} should hold numbers, not text.")
    kinds = {name: pl.String if text else pl.Float64 for name, text in is_text.items()}
    return {name: _typed(frame[name].cast(kind)) for name, kind in kinds.items()}, frame.height


def _read_frame(source: str, as_text: list[str] | None = None) -> pl.DataFrame:
    if source.startswith("example:"):
        return _example(source.removeprefix("example:"))
    try:
        with Path(source).open("rb") as file:
            overrides = dict.fromkeys(as_text or (), pl.String)
            return pl.read_csv(file, infer_schema_length=None, schema_overrides=overrides)
    except OSError as error:
        raise BudwoodError(f"Cannot read {source}: {error.strerror}.") from error
    except pl.exceptions.PolarsError as error:
        raise BudwoodError(f"Cannot read {source}: {str(error).splitlines()[0]}.") from error


def _example(name: str) -> pl.DataFrame:
    from sklearn import datasets

    if name not in EXAMPLES:
        raise unknown("example", name, EXAMPLES)
    options = {"scaled": False} if name == "diabetes" else {}
    bundle = getattr(datasets, f"load_{name.replace('-', '_')}")(**options)
    names = [name.replace(" (cm)", "").replace(" ", "_") for name in bundle.feature_names]
    target = bundle.target_names[bundle.target] if "target_names" in bundle else bundle.target
    return pl.from_numpy(bundle.data, names, orient="row").with_columns(target=pl.Series(target))


def _target_name(names: list[str], target: str | None) -> str:
    if target is None or target in names:
        return names[-1] if target is None else target
    if not target.isdecimal():
        raise unknown("target column", target, names)
    if not 1 <= int(target) <= len(names):
        raise BudwoodError(f"There is no column {target}: the table has {len(names)}, from 1.")
    return names[int(target) - 1]


def _task_of(target: pl.Series) -> Task:
    distinct = target.n_unique()
    is_codes = target.dtype.is_integer() and 2 < distinct <= min(
        _MOST_NUMBERED_CLASSES, len(target) / 5
    )
    has_classes = not target.dtype.is_numeric() or distinct == 2 or is_codes
    return "classification" if has_classes else "regression"


def _typed(column: pl.Series) -> np.ndarray | Categories:
    if column.dtype.is_numeric():
        numbers = column.cast(pl.Float64).to_numpy()
        if np.isinf(numbers).any():
            raise BudwoodError(f"The column {column.name!r} holds an infinite number.")
        return numbers
    text = column.cast(pl.String)
    codes = (text.rank("dense").cast(pl.Int32) - 1).fill_null(-1).to_numpy()
    return Categories(tuple(text.drop_nulls().unique().sort()), codes)
