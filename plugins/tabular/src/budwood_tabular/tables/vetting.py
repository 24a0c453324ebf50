"""Finding mistyped numbers, once, before a search or its finish sees any row.

A typo stands alone beyond a gap that is far wider than the column's own tail makes likely, and
nothing else in its row accounts for it. A heavy tail has no such gap.
"""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import Floats, Ints
from budwood_tabular.tables.examples import Categories, Examples

_FEWEST_ROWS, _FEW_ROWS = 8, 16
_TAIL = 30
"""How many of the next values show what the tail is like."""

_WIDE_GAP, _HUGE_GAP = 4.0, 20.0
"""As ratios of distances from the median. Beyond a merely wide one, a cluster is taken to be
real."""

_CODES = 10.0 ** np.arange(3, 16) - 1
"""999, 9999 and so on, of either sign, often stand for "unknown"."""

_GAP_AGAINST_TAIL = 10.0
"""On a log scale. A Pareto tail has such a gap once in e^10 columns."""

_MOST_TYPOS = 0.01
_MOST_ROWS_LEFT_OUT = 0.1
_MOST_CELLS_NAMED = 3


class Vetted(NamedTuple):
    rows: Ints
    notes: list[str]


def vetted(examples: Examples, rows: Ints, override: str, trusted: Collection[str] = ()) -> Vetted:
    """These rows without those that have a typo, unless in a trusted column, and a note on each.

    `override` tells the user how to keep them.
    """
    numbers = {n: c for n, c in examples.columns.items() if not isinstance(c, Categories)}
    target = {} if examples.classes else {examples.layout.target: examples.target}
    typos = {}
    for name, whole in (*numbers.items(), *target.items()):
        accounts = examples.columns.values() if name in target else [_as_column(examples)]
        if name not in trusted and len(far := _typos(whole[rows], (a[rows] for a in accounts))):
            typos[name] = whole, far
    is_out = np.zeros(len(rows), bool)
    for _, far in typos.values():
        is_out[far] = True
    strata = examples.strata()[rows]
    # Then this is simply what the table is like.
    stays = is_out.any() and (
        is_out.sum() > max(_MOST_ROWS_LEFT_OUT * len(rows), 1)
        or not np.isin(strata[is_out], strata[~is_out]).all()
    )
    then = "Too much would be lost without them, so they stay." if stays else override
    notes = [
        f"{'Kept' if stays else 'Left out'} "
        f"{_described(name, examples, rows[far], whole, np.delete(whole[rows], far))} {then}"
        for name, (whole, far) in typos.items()
    ]
    return Vetted(rows if stays else rows[~is_out], notes)


def _typos(column: Floats, accounts: Iterable[Floats | Categories]) -> Ints:
    """The rows of a column's typos. The other columns might account for a far value."""
    far, gaps = _beyond_a_gap(column)
    coded = _coded_as_unknown(column)
    far, firsts = np.unique(np.concatenate((coded, far)), return_index=True)
    gaps = np.concatenate((np.full(len(coded), np.inf), gaps))[firsts]
    if not len(far):
        return far
    is_total = np.isclose(column[far], np.nansum(column / 2), rtol=1e-4, atol=0)
    is_explained = np.any([_singles_out(other, far) for other in accounts], axis=0)
    is_usual = len(column) >= _FEW_ROWS and (~is_explained).sum() <= 2
    return np.asarray(far[is_total | (~is_explained & (is_usual | (gaps > _HUGE_GAP)))])


def _coded_as_unknown(column: Floats) -> Ints:
    """The rows with a code such as -9999, if they are few and all else is far from it."""
    ends = np.array([np.fmin.reduce(column), np.fmax.reduce(column)])
    is_coded = np.zeros(len(column), bool)
    for code in ends[np.isin(np.abs(ends), _CODES)]:
        rest = column[(column != code) & ~np.isnan(column)]
        if len(np.unique(rest)) >= _FEWEST_ROWS and len(rest) > len(column) / 2:
            middle = np.median(rest)
            if abs(code - middle) > _WIDE_GAP * np.abs(rest - middle).max():
                is_coded |= column == code
    return np.flatnonzero(is_coded)


def _beyond_a_gap(column: Floats) -> tuple[Ints, Floats]:
    """The rows that stand beyond an unlikely gap, and for each the widest gap inside of it."""
    known = np.flatnonzero(~np.isnan(column))
    if len(known) < _FEWEST_ROWS:
        return known[:0], np.empty(0)
    # Halved, so that no difference overflows.
    distances = np.abs(column[known] / 2 - np.median(column[known[:: 1 + len(known) // 5000]] / 2))
    most, off_centre = 2 + int(_MOST_TYPOS * len(known)), int(np.count_nonzero(distances))
    tail = min(_TAIL, len(known) // 3, off_centre // 2)
    count = min(most + tail + 1, off_centre)
    if off_centre < _FEWEST_ROWS - 1:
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


def _described(name: str, examples: Examples, rows: Ints, column: Floats, rest: Floats) -> str:
    numbers = rows + 1 if examples.row_numbers is None else examples.row_numbers[rows]
    cells = [f"{column[r]:.10g} in row {n:,}" for r, n in zip(rows, numbers, strict=True)]
    hidden = f" and {len(cells) - _MOST_CELLS_NAMED:,} more" * (len(cells) > _MOST_CELLS_NAMED)
    return (
        f"{len(rows):,} row(s) in which {name!r} looks mistyped: "
        f"{', '.join(cells[:_MOST_CELLS_NAMED])}{hidden}, where the rest are from "
        f"{np.nanmin(rest):g} to {np.nanmax(rest):g}."
    )
