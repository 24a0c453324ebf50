"""Which rows `fit` searches, and which it keeps for the score."""

from typing import NamedTuple

import numpy as np

from budwood import Checkpoint, Ints, Recipe, Run, Step, stratified_sample
from budwood_tabular.models.forms import measured_rows
from budwood_tabular.tables.problem import Table
from budwood_tabular.tables.reading.reader import find_column
from budwood_tabular.tables.vetting import vetted

_FEWEST_TEST_ROWS = 5
"""Distinct ones. A score on fewer says nothing."""


class Split(NamedTuple):
    training: Ints
    test: Ints
    notes: list[str]


def split(recipe: Recipe, test_share: float, earlier: Checkpoint | None) -> Split:
    """The vetted rows, of which a share is held out. Copies of a row stay on one side."""
    table = recipe.problem
    assert isinstance(table, Table)
    examples, every = table.examples, np.arange(len(table.examples))

    def held_out(rows: Ints) -> Split:
        rng = Step(recipe.seed, "test rows").rng
        is_test = recipe.choose_rows(
            rows, lambda distinct: stratified_sample(examples.strata()[distinct], test_share, rng)
        )
        return Split(rows[~is_test], rows[is_test], [])

    # A checkpoint whose rows were never vetted can only go on with those.
    if (
        earlier
        and earlier.splits_copies
        and not earlier.differences(Run(recipe, held_out(every).training))
    ):
        return held_out(every)
    kept = [find_column(name, list(examples.layout.header), "column") for name in table.keep]
    rows, notes = vetted(examples, every, "--keep overrides this.", trusted=kept)
    rows, on_gaps = measured_rows(recipe, examples, rows)
    notes += on_gaps
    training, test, _ = held_out(rows)
    if test_share and len(recipe.distinct_rows(test)[0]) < _FEWEST_TEST_ROWS:
        notes.append(
            "There are too few distinct rows to hold any out for a score, so all are fitted."
        )
        return Split(rows, rows[:0], notes)
    if copies := len(rows) - len(recipe.distinct_rows(rows)[0]) if len(test) else 0:
        notes.append(
            f"{copies:,} row(s) repeat another. Each is fitted or held out with its copies."
        )
    return Split(training, test, notes)
