"""How much each row counts."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from budwood import BudwoodError, Floats, Ints
from budwood_tabular.tables.examples import Categories, Examples, Label

_LARGEST_MEAN_COUNT = 10


def weights_for(
    target: Floats,
    classes: tuple[Label, ...],
    of_rows: Any,
    of_classes: str | Mapping[Any, float] | None,
) -> Floats | None:
    """A weight for each row, on the scale of a count of rows.

    That scale decides how much evidence there is, and so how large a formula it pays for. Small
    whole numbers are taken as counts. Any others only say how rows compare.
    """
    if of_rows is None and of_classes is None:
        return None
    weights = np.ones(len(target)) if of_rows is None else np.array(of_rows, np.float64)
    if weights.shape != target.shape:
        raise BudwoodError(f"There must be one weight a row, {target.shape}, not {weights.shape}.")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise BudwoodError("Each weight must be finite and not negative, and not all may be zero.")
    are_counts = not (weights % 1).any() and weights.mean() <= _LARGEST_MEAN_COUNT
    total = weights.sum() if are_counts else np.count_nonzero(weights)
    if of_classes is not None:
        weights *= _class_weights(target.astype(np.intp), classes, weights, of_classes)
    return weights * (total / weights.sum())


def _class_weights(
    indices: Ints, classes: tuple[Label, ...], weights: Floats, given: str | Mapping[Any, float]
) -> Floats:
    if not classes:
        raise BudwoodError("Class weights apply only to classification.")
    if given == "balanced":
        return 1 / np.maximum(np.bincount(indices, weights), 1e-300)[indices]
    # As in scikit-learn, a class that these rows lack is a slip only if another has no weight.
    if not isinstance(given, Mapping) or (
        given.keys() - set(classes) and set(classes) - given.keys()
    ):
        raise BudwoodError(f"class_weight must be 'balanced', or a weight by class of {classes}.")
    by_class = np.array([given.get(label, 1) for label in classes], np.float64)
    if not (np.isfinite(by_class).all() and by_class.min() > 0):
        raise BudwoodError("Class weights must be finite and above zero.")
    return by_class[indices]


def canonical(examples: Examples) -> tuple[Examples, Ints]:
    """The distinct rows in an order of their own, with the examples weighted to match.

    A search on these depends on neither the order of the rows nor whether a row is repeated or
    weighted.
    """
    columns = (c.codes if isinstance(c, Categories) else c for c in examples.columns.values())
    table = np.column_stack([*(np.nan_to_num(c, nan=np.inf) for c in columns), examples.target])
    order = np.lexsort(table.T[::-1])
    starts = np.flatnonzero([True, *(table[order[1:]] != table[order[:-1]]).any(axis=1)])
    given = np.ones(len(examples)) if examples.weights is None else examples.weights
    weights = np.zeros(len(examples))
    weights[order[starts]] = np.add.reduceat(given[order], starts)
    rows = order[weights[order] > 0]
    return attrs.evolve(examples, weights=None if (weights[rows] == 1).all() else weights), rows
