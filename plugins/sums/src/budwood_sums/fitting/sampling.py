"""The rows that a search of a large table runs on."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood import Floats
from budwood_engine import Dataset

_ROWS_OF_A_RARE_VALUE = 16
_EXTREME_TARGETS = 16
"""At each end. Whatever sets these rows apart, the search should see it."""


def sampled(cases: Dataset, rows: int) -> Dataset:
    """About this many rows at random, and up to as many again that chance would have missed.

    Those are the extremes of each column and of the target, and the rows of rare categories. They
    and the rows of a rare class are likelier to be taken than the rest, and so weigh less.
    """
    if len(cases) <= rows:
        return cases
    strata = cases.target.astype(np.intp) if cases.classes else np.zeros(len(cases), np.intp)
    counts = np.maximum(np.bincount(strata), 1)
    wanted = np.maximum(counts * rows / len(cases), np.minimum(counts, rows / 4 / len(counts)))
    usual = (wanted / counts)[strata]
    # Part of the fitness's definition, like the data itself, so it does not depend on the seed.
    draws = np.random.default_rng(0).random(len(cases))
    # Scaled so that exactly `rows` draws fall below it.
    usual *= np.partition(draws / usual, rows)[rows]
    special = _chances_of_special_rows(cases)
    chances = np.minimum(np.maximum(usual, special * min(1, rows / max(special.sum(), 1))), 1)
    taken = np.flatnonzero(draws < chances)
    sample = cases.take(taken)
    boost = 1 / chances[taken]
    return attrs.evolve(sample, weights=boost / boost.mean() * sample.row_weights)


def _chances_of_special_rows(cases: Dataset) -> Floats:
    chances = np.zeros(len(cases))

    def make_sure_of(is_wanted: NDArray[Any]) -> None:
        if 0 < (count := np.count_nonzero(is_wanted)) < len(cases) / 10:
            chances[is_wanted] = np.maximum(
                chances[is_wanted], min(_ROWS_OF_A_RARE_VALUE / count, 1)
            )

    # A category's rows all stand at one end of its column.
    for column in cases.columns:
        make_sure_of(column == column.min())
        make_sure_of(column == column.max())
    if not cases.classes:
        ends = min(_EXTREME_TARGETS, len(cases) // 2)
        order = cases.target.argpartition([ends - 1, -ends])
        chances[order[:ends]] = chances[order[-ends:]] = 1
    return chances
