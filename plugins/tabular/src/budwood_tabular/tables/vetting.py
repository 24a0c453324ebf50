"""Finding mistyped numbers, once, before a search or its finish sees any row.

A typo stands alone beyond a gap that is far wider than the column's own tail makes likely, and
nothing else in its row accounts for it. A heavy tail has no such gap.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import Floats, Ints
from budwood_tabular.tables.examples import Categories, Examples

_FEWEST_ROWS = 16
_TAIL = 30
"""How many of the next values show what the tail is like."""

_WIDE_GAP, _HUGE_GAP = 4.0, 100.0
"""As ratios of distances from the median. Beyond a merely wide one, a cluster is taken to be
real."""

_GAP_AGAINST_TAIL = 10.0
"""On a log scale. A Pareto tail has such a gap once in e^10 columns."""

_MOST_TYPOS = 0.01
_MOST_ROWS_LEFT_OUT = 0.1
_MOST_CELLS_NAMED = 3


class Vetted(NamedTuple):
    rows: Ints
    notes: list[str]


def vetted(examples: Examples, rows: Ints, trusted: Collection[str] = ()) -> Vetted:
    """These rows without those that have a typo, unless in a trusted column, and a note on each."""
    numbers = {n: c for n, c in examples.columns.items() if not isinstance(c, Categories)}
    target = {} if examples.classes else {examples.layout.target: examples.target}
    is_out, notes = np.zeros(len(rows), bool), []
    for name, whole in (*numbers.items(), *target.items()):
        column = whole[rows]
        far, gaps = _beyond_a_gap(column)
        if name in trusted or not len(far):
            continue
        is_target = whole is examples.target
        accounts = examples.columns.values() if is_target else [_as_column(examples)]
        is_explained = np.any([_singles_out(other[rows], far) for other in accounts], axis=0)
        far, gaps = far[~is_explained], gaps[~is_explained]
        if len(np.unique(column[far])) > 2:
            far = far[gaps > _HUGE_GAP]
        if len(far):
            is_out[far] = True
            notes.append(_note(name, examples, rows[np.sort(far)], whole, np.delete(column, far)))
    if is_out.mean() > _MOST_ROWS_LEFT_OUT:  # Then this is simply what the table is like.
        return Vetted(rows, [])
    return Vetted(rows[~is_out], notes)


def _beyond_a_gap(column: Floats) -> tuple[Ints, Floats]:
    """The rows that stand beyond an unlikely gap, and for each the widest gap inside of it."""
    known = np.flatnonzero(~np.isnan(column))
    if len(known) < _FEWEST_ROWS:
        return known[:0], np.empty(0)
    most, tail = 2 + int(_MOST_TYPOS * len(known)), min(_TAIL, len(known) // 3)
    # Halved, so that no difference overflows.
    distances = np.abs(column[known] / 2 - np.median(column[known[:: 1 + len(known) // 5000]] / 2))
    count = min(most + tail + 1, int(np.count_nonzero(distances)))
    if count <= tail + 1:
        return known[:0], np.empty(0)
    farthest = np.argpartition(-distances, count - 1)[:count]
    farthest = farthest[np.argsort(-distances[farthest])]
    logs = np.log(distances[farthest])
    # Hill's (1975) estimate of the tail's index, from the values just inside each gap.
    inside = np.lib.stride_tricks.sliding_window_view(logs[1:], tail + 1)
    widths, hill = -np.diff(logs)[: len(inside)], inside[:, :-1].mean(axis=1) - inside[:, -1]
    widths[widths < np.maximum(np.log(_WIDE_GAP), _GAP_AGAINST_TAIL * hill)] = 0
    widest = np.maximum.accumulate(widths[::-1])[::-1]
    return known[farthest[: np.count_nonzero(widest)]], np.exp(np.minimum(widest[widest > 0], 700))


def _as_column(examples: Examples) -> Floats | Categories:
    labels = tuple(map(str, examples.classes))
    return Categories(labels, examples.target.astype(np.int32)) if labels else examples.target


def _singles_out(column: Floats | Categories, rows: Ints) -> NDArray[np.bool_]:
    """For each of these rows, whether this column sets it apart from all the other rows too."""
    values: NDArray[Any] = column.codes if isinstance(column, Categories) else column
    own: NDArray[Any] = values[rows]
    rest: NDArray[Any] = np.delete(values, rows)
    distinct, places, counts = np.unique(own, return_inverse=True, return_counts=True)
    elsewhere = np.bincount(
        distinct.searchsorted(rest[np.isin(rest, distinct)]), minlength=len(counts)
    )
    is_shared: NDArray[np.bool_] = ((counts > 1) & (counts >= elsewhere))[places]
    if isinstance(column, Categories) or np.isnan(rest).all():
        return is_shared
    low, high = np.nanmin(rest) / 2, np.nanmax(rest) / 2
    excess = np.maximum(low - own / 2, own / 2 - high)
    # One row at a column's end is chance. Several together there are not.
    return np.asarray(is_shared | (excess > (0 if np.sum(excess > 0) > 2 else (high - low) / 5)))


def _note(name: str, examples: Examples, rows: Ints, column: Floats, rest: Floats) -> str:
    numbers = rows + 1 if examples.row_numbers is None else examples.row_numbers[rows]
    cells = [f"{column[r]:.10g} in row {n:,}" for r, n in zip(rows, numbers, strict=True)]
    hidden = f" and {len(cells) - _MOST_CELLS_NAMED:,} more" * (len(cells) > _MOST_CELLS_NAMED)
    return (
        f"Left out {len(rows):,} row(s) in which {name!r} looks mistyped: "
        f"{', '.join(cells[:_MOST_CELLS_NAMED])}{hidden}, where the rest are from "
        f"{np.nanmin(rest):g} to {np.nanmax(rest):g}."
    )
