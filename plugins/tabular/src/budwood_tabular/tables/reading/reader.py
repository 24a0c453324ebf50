"""From a file to the examples that `fit` needs, or to the columns that `predict` does."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from budwood import BudwoodError, Floats, listing, unknown
from budwood_tabular.tables.examples import Categories, Columns, Examples, Layout, Task, take_rows
from budwood_tabular.tables.limits import MOST_CLASSES
from budwood_tabular.tables.options import FileOptions, TableOptions
from budwood_tabular.tables.reading import roles
from budwood_tabular.tables.reading.cells import typed_columns
from budwood_tabular.tables.reading.formats import read_grid
from budwood_tabular.tables.reading.rows import ALSO_WORDS, Expected
from budwood_tabular.tables.weights import weights_for

_MOST_NUMBERED_CLASSES = 10


def read_examples(table: TableOptions) -> Examples:
    """The rows of a table that have a target, with the columns that can help to predict it."""
    grid = read_grid(table.data, table)
    target = find_column(table.target or grid.names[-1], grid.names, "target column")
    weight = table.weight and find_column(table.weight, grid.names, "weight column")
    keep, ignore, text = (
        {find_column(name, grid.names, "column") for name in names}
        for names in (table.keep, table.ignore, table.text)
    )
    if weight == target:
        raise BudwoodError(f"{target!r} cannot be both the target and the weight.")
    wanted = {n: n in text or None for n in grid.positions if n == target or n not in ignore}
    columns, decimal = typed_columns(
        grid, wanted | ({weight: False} if weight else {}), table.decimal
    )
    positions = tuple(grid.positions.values())
    has_gaps = positions != tuple(range(len(positions)))
    layout = Layout(tuple(grid.names), target, grid.has_header, decimal, positions * has_gaps)
    notes = grid.notes
    del grid  # It holds the whole file.

    answers = columns.pop(target)
    is_answered = answers.codes >= 0 if isinstance(answers, Categories) else ~np.isnan(answers)
    if not is_answered.any():
        raise BudwoodError(f"No row of {table.data} has a value for the target {target!r}.")
    row_numbers = None if is_answered.all() else np.flatnonzero(is_answered) + 1
    if row_numbers is not None:
        notes.append(f"Left out {np.sum(~is_answered):,} row(s) with no value for {target!r}.")
        columns, answers = dict(take_rows(columns, is_answered)), answers[is_answered]
    row_weights = columns.pop(weight) if weight else None
    # The digits are numbered, and their target has no telling name.
    task = table.task or ("classification" if table.data == "example:digits" else None)
    values, classes = _target(target, answers, task, notes)
    for position, name in enumerate(layout.header):
        if name in columns and name not in keep | text:
            unnamed = name == f"x{position + 1}" and position == 0
            reason = roles.reason_to_leave_out(name, columns[name], unnamed)
            if len(columns) > 1 and roles.numbers_sorted_rows(
                name, columns[name], values, bool(classes)
            ):
                reason = reason or "only numbers the rows, which are sorted by the target"
            if reason:
                notes[:] = [note for note in notes if not note.startswith(f"{name!r} is read")]
                notes.append(f"Left out {name!r}: it {reason}. --keep overrides this.")
                del columns[name]
    if not columns:
        raise BudwoodError(
            " ".join([f"{table.data} has no column to predict {target!r} from.", *notes])
        )
    for name, column in {**columns, target: answers}.items():
        if isinstance(column, Categories) and (twins := roles.near_twins(column.labels)):
            notes.append(f"In {name!r}, {twins[0]!r} and {twins[1]!r} count as different labels.")
    weights = weights_for(values, classes, row_weights, table.class_weight)
    examples = Examples(columns, layout, values, classes, weights, notes, row_numbers)
    notes += [
        f"{name!r} alone all but gives the target away. Use --ignore if it is not known beforehand."
        for name in roles.giveaways(examples)
    ]
    return examples


class Records(NamedTuple):
    """A table to predict: some of its columns, typed as a model has them."""

    columns: Columns
    rows: int
    headers_at: Sequence[int]
    """The records that only repeat the header."""
    notes: list[str]


def read_records(source: str, options: FileOptions, expected: Expected) -> Records:
    """The model fixes the columns and their kinds, and the file its own layout and marks."""
    grid = read_grid(source, options, expected)
    if absent := [name for name in expected.is_text if name not in grid.positions]:
        raise BudwoodError(
            f"{source} lacks columns that the model uses: {listing(map(repr, absent))}."
        )
    wanted = expected.is_text or {grid.names[0]: True}
    columns, _ = typed_columns(grid, wanted, options.decimal, expected)
    return Records(columns, len(next(iter(columns.values()))), grid.headers_at, grid.notes)


def find_column(given: str, names: list[str], what: str) -> str:
    if given in names:
        return given
    if len(alike := [name for name in names if name.casefold() == given.strip().casefold()]) == 1:
        return alike[0]
    if not given.isdecimal():
        raise unknown(what, given, names)
    if not 1 <= int(given[:12]) <= len(names):
        raise BudwoodError(f"There is no column {given}: the table has {len(names)}, from 1.")
    return names[int(given) - 1]


def _target(
    name: str, answers: Floats | Categories, task: Task | None, notes: list[str]
) -> tuple[Floats, tuple[str | float, ...]]:
    if isinstance(answers, Categories):
        if task == "regression":
            raise BudwoodError(f"Regression needs numbers, but the target {name!r} holds text.")
        labels = answers.merged(lambda label: " ".join(label.casefold().split()))
        notes += [
            f"{label!r} counts as a class of {name!r}. If it means unknown, blank those cells."
            for label in labels.labels
            if label.lower() in ALSO_WORDS
        ]
        present, indices = np.unique(labels.codes, return_inverse=True)
        return indices.astype(np.float64), tuple(labels.labels[code] for code in present)
    distinct = np.unique(answers)
    is_whole = bool((distinct % 1 == 0).all())
    is_coded = is_whole and 2 < len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(answers) / 5)
    is_named = is_whole and 2 < len(distinct) <= MOST_CLASSES and roles.names_classes(name)
    if task == "regression" or not (task or len(distinct) == 2 or is_named):
        if is_coded and not task:
            notes.append(
                f"{name!r} is taken as a quantity. For classes, use --task classification."
            )
        return answers, ()
    classes = tuple(int(value) if is_whole else float(value) for value in distinct)
    return distinct.searchsorted(answers).astype(np.float64), classes
