"""From a file to the examples that `fit` needs, or to the columns that `predict` does."""

from collections.abc import Mapping

import numpy as np

from budwood import BudwoodError, Floats, listing, unknown
from budwood_tabular.tables.examples import Categories, Columns, Examples, Layout, Task, take_rows
from budwood_tabular.tables.options import FileOptions, TableOptions
from budwood_tabular.tables.reading import roles
from budwood_tabular.tables.reading.cells import typed_columns
from budwood_tabular.tables.reading.formats import read_grid
from budwood_tabular.tables.weights import weights_for

_MOST_NUMBERED_CLASSES = 10


def read_examples(table: TableOptions) -> Examples:
    """The rows of a table that have a target, with the columns that can help to predict it."""
    grid = read_grid(table.data, table)
    target = _column(table.target or grid.names[-1], grid.names, "target column")
    weight = table.weight and _column(table.weight, grid.names, "weight column")
    keep, ignore, text = (
        {_column(name, grid.names, "column") for name in names}
        for names in (table.keep, table.ignore, table.text)
    )
    if weight == target:
        raise BudwoodError(f"{target!r} cannot be both the target and the weight.")
    wanted = {n: n in text or None for n in grid.positions if n == target or n not in ignore}
    columns, decimal = typed_columns(
        grid, wanted | ({weight: False} if weight else {}), table.decimal
    )
    layout, notes = Layout(tuple(grid.names), target, grid.has_header, decimal), grid.notes
    del grid  # It holds the whole file.

    answers = columns.pop(target)
    is_answered = answers.codes >= 0 if isinstance(answers, Categories) else ~np.isnan(answers)
    if not is_answered.any():
        raise BudwoodError(f"No row of {table.data} has a value for the target {target!r}.")
    if not is_answered.all():
        notes.append(f"Left out {np.sum(~is_answered):,} row(s) with no value for {target!r}.")
        columns, answers = dict(take_rows(columns, is_answered)), answers[is_answered]
    row_weights = columns.pop(weight) if weight else None
    for position, name in enumerate(layout.header):
        if name in columns and name not in keep | text:
            unnamed = name == f"x{position + 1}" and position == 0
            if reason := roles.reason_to_leave_out(name, columns[name], unnamed):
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
    values, classes = _target(target, answers, table.task)
    weights = weights_for(values, classes, row_weights, table.class_weight)
    examples = Examples(columns, layout, values, classes, weights, notes)
    notes += [
        f"{name!r} alone all but gives the target away. Use --ignore if it is not known beforehand."
        for name in roles.giveaways(examples)
    ]
    return examples


def read_columns(
    source: str, options: FileOptions, layout: Layout, is_text: Mapping[str, bool]
) -> tuple[Columns, int, list[str]]:
    """Some columns of a table, typed as a model has them. Also its number of rows, and notes."""
    grid = read_grid(source, options, layout)
    if absent := [name for name in is_text if name not in grid.positions]:
        raise BudwoodError(
            f"{source} lacks columns that the model uses: {listing(map(repr, absent))}."
        )
    wanted = is_text or {grid.names[0]: True}
    columns, _ = typed_columns(grid, wanted, options.decimal, layout.decimal)
    return columns, len(next(iter(columns.values()))), grid.notes


def _column(given: str, names: list[str], what: str) -> str:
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
    name: str, answers: Floats | Categories, task: Task | None
) -> tuple[Floats, tuple[str | float, ...]]:
    if isinstance(answers, Categories):
        if task == "regression":
            raise BudwoodError(f"Regression needs numbers, but the target {name!r} holds text.")
        labels = answers.merged(lambda label: " ".join(label.casefold().split()))
        present, indices = np.unique(labels.codes, return_inverse=True)
        return indices.astype(np.float64), tuple(labels.labels[code] for code in present)
    distinct = np.unique(answers)
    is_whole = bool((distinct % 1 == 0).all())
    is_coded = is_whole and 2 < len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(answers) / 5)
    if task == "regression" or not (task or len(distinct) == 2 or is_coded):
        return answers, ()
    classes = tuple(int(value) if is_whole else float(value) for value in distinct)
    return distinct.searchsorted(answers).astype(np.float64), classes
