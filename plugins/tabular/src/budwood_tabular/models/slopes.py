"""How a held formula goes on past the edge of a column's range.

The slope is the gentler of two: the formula's own near that edge, and a linear model's. So a curve
that has flattened stays flat, and none runs away faster than a straight line through the data.
"""

import math
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from budwood import Floats
from budwood_tabular.models.holding import UNLIMITED, Hold
from budwood_tabular.models.judging import Judge
from budwood_tabular.models.model import Candidate
from budwood_tabular.tables.examples import take_rows

_MOST_SHARED_VARIANCE = 0.8
"""A column that more telling ones explain better than this has no slope of its own to trust."""

_NEAR_THE_EDGE = 0.1
_ROWS_TO_AVERAGE = 50
_SLIGHT = 0.01
"""A slope is dropped if the column's whole range would add less than this share of the target's."""


def with_slopes(candidates: Sequence[Candidate], judge: Judge) -> list[Candidate]:
    if not (any(each.hold.columns for each in candidates) and (linear := _linear_slopes(judge))):
        return list(candidates)
    target, trends = judge.examples.target[judge.rows], np.array(list(linear.values()))[:, None]
    widths = np.array([np.ptp(judge.model.ranges[name]) for name in linear])[:, np.newaxis]
    own = _slopes_at_edges(candidates, judge, list(linear))
    gentler = np.clip(own, np.minimum(trends, 0), np.maximum(trends, 0))
    gentler[~(np.abs(gentler) * widths > _SLIGHT * np.ptp(target))] = 0
    floor = (0.0, math.inf) if target.min() >= 0 else UNLIMITED
    return [
        attrs.evolve(each, hold=_sloping(each.hold, dict(zip(linear, slopes, strict=True)), floor))
        for each, slopes in zip(candidates, gentler, strict=True)
    ]


def _sloping(hold: Hold, slopes: Mapping[str, Floats], floor: tuple[float, float]) -> Hold:
    # A straight column needs slopes only to get past an upper limit on the result.
    kept = tuple(
        (name, float(f"{below:.3g}"), float(f"{above:.3g}"))
        for name, (below, above) in slopes.items()
        if (below or above) and (name in hold.columns or hold.limits[1] < math.inf)
    )
    if not kept:
        return hold
    columns = sorted({*hold.columns, *(name for name, *_ in kept)}, key=lambda n: (n.lower(), n))
    return Hold(tuple(columns), floor, kept, UNLIMITED if hold.limits == floor else hold.limits)


@np.errstate(all="ignore")
def _linear_slopes(judge: Judge) -> dict[str, float]:
    """By least squares. Of columns that move together, only the most telling gets one."""
    ranges, rows, examples = judge.model.ranges, judge.some_rows, judge.examples
    names = [name for name, (low, high) in ranges.items() if 0 < high - low < math.inf]
    if not 0 < len(names) < len(rows) / 2:
        return {}
    lows, highs = np.array([ranges[name] for name in names]).T
    table = (np.array([examples.columns[name][rows] for name in names]).T - lows) / (highs - lows)
    table = np.nan_to_num(table - np.nansum(table, axis=0) / np.isfinite(table).sum(axis=0))
    weights = np.ones(len(rows)) if examples.weights is None else examples.weights[rows]
    table -= np.average(table, axis=0, weights=weights)
    products, with_target = table.T * weights @ table, table.T * weights @ examples.target[rows]
    taken: list[int] = []
    for index in np.argsort(-np.abs(with_target) / np.sqrt(np.diag(products))):
        overlap = products[taken, index]
        shared = overlap @ np.linalg.solve(products[np.ix_(taken, taken)], overlap)
        taken += [int(index)] * bool(shared < _MOST_SHARED_VARIANCE * products[index, index])
    taken.sort()
    slopes = np.linalg.solve(products[np.ix_(taken, taken)], with_target[taken])
    each = zip(taken, slopes / (highs - lows)[taken], strict=True)
    return {names[index]: float(slope) for index, slope in each}


@np.errstate(all="ignore")
def _slopes_at_edges(candidates: Sequence[Candidate], judge: Judge, names: list[str]) -> Floats:
    """By candidate, column and edge: the mean over some rows of the other columns."""
    model, rows = judge.model, judge.some_rows
    rows = rows[:: -(-len(rows) // _ROWS_TO_AVERAGE)]
    read = {name: judge.examples.columns[name] for name in (*model.ranges, *model.labels)}
    shape = len(names), 4, len(rows)
    columns = take_rows(read, np.broadcast_to(rows, shape).ravel())
    lows, highs = np.array([model.ranges[name] for name in names]).T
    step = _NEAR_THE_EDGE * (highs - lows)
    points = np.column_stack((lows, lows + step, highs - step, highs))
    for index, name in enumerate(names):
        np.asarray(columns[name]).reshape(shape)[index] = points[index, :, np.newaxis]
    unlimited = [attrs.evolve(each, hold=Hold(each.hold.columns)) for each in candidates]
    scores = model.scores_of(unlimited, columns, math.prod(shape), judge.threads)
    means = scores.reshape(len(candidates), *shape).mean(axis=-1)
    return np.asarray((means[..., 1::2] - means[..., ::2]) / step[:, np.newaxis])
