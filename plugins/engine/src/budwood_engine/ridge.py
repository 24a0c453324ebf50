"""How strongly to shrink a classifier's weights, judged from a linear model of the same rows.

`targets` has a row for each sum, with 1 where that is the row's class. Two classes have one sum.
"""

from collections.abc import Iterator

import numpy as np

from budwood import Floats

CANDIDATES = (10.0, 3.0, 1.0, 0.3, 0.1)

_NEARLY_AS_GOOD = 1.02
_MOST_WEIGHTS, _LEAST_COLUMNS, _MOST_COLUMNS = 200, 12, 100
_STEPS = 6
_LONGEST_STEP = 2.0
"""The mean change of the scores. Far from the optimum, Newton's step overshoots."""


def choose_ridge(columns: Floats, targets: Floats, weights: Floats) -> float:
    """The strongest ridge whose leave-one-out log loss is nearly the best.

    The columns are standardised, and a weight counts as that many copies of its row.
    """
    centred = targets - np.average(targets, 1, weights, keepdims=True)
    relevance = np.square(columns @ (weights * centred).T).sum(axis=1)
    room = np.clip(_MOST_WEIGHTS // len(targets), _LEAST_COLUMNS, _MOST_COLUMNS)
    kept = np.argsort(-relevance)[:room]
    losses = np.array(list(left_out_losses(columns[kept], targets, weights)))
    return CANDIDATES[np.argmax(losses <= _NEARLY_AS_GOOD * np.nanmin(losses))]


def left_out_losses(columns: Floats, targets: Floats, weights: Floats) -> Iterator[float]:
    """For each candidate, the total log loss with each row left out in turn (Pregibon 1981)."""
    design = np.vstack((np.ones(len(weights)), columns))
    sums, width = len(targets), len(design)
    coefficients = np.zeros((sums, width))
    for ridge in CANDIDATES:
        penalty = np.tile([1e-6, *[ridge] * len(columns)], (sums, 1))
        for _ in range(_STEPS):
            scores = coefficients @ design
            chances = np.exp(scores - _log_total(scores))
            residuals = targets - chances
            inverse = np.linalg.inv(_hessian(design, chances, weights) + np.diag(penalty.ravel()))
            gradient = (weights * residuals) @ design.T - penalty * coefficients
            step = (inverse @ gradient.ravel()).reshape(sums, width)
            coefficients += step / max(np.abs(step @ design).mean() / _LONGEST_STEP, 1)
        # One Newton step away from the fit, for each row. These are all rows × sums × sums.
        blocks = inverse.reshape(sums, width, sums, width)
        spread = np.array([((block @ design) * design[:, None]).sum(axis=0) for block in blocks]).T
        curvature = chances.T[:, :, None] * (np.eye(sums) - chances.T[:, None])
        remaining = np.eye(sums) * (1 + 1e-6) - curvature @ spread
        left_out = scores - (spread @ np.linalg.solve(remaining, residuals.T[..., None]))[..., 0].T
        yield weights @ (_log_total(left_out) - (targets * left_out).sum(axis=0))


def _log_total(scores: Floats) -> Floats:
    """The log of softmax's denominator. Beside a single sum stands a score of zero."""
    total: Floats = np.logaddexp.reduce(scores, initial=0 if len(scores) == 1 else -np.inf)
    return total


def _hessian(design: Floats, chances: Floats, weights: Floats) -> Floats:
    by_sum = (chances * np.sqrt(weights))[:, None] * design
    flat = by_sum.reshape(-1, len(weights))
    hessian: Floats = -(flat @ flat.T)
    for index, block in enumerate(by_sum @ (np.sqrt(weights) * design).T):
        span = slice(index * len(design), (index + 1) * len(design))
        hessian[span, span] += block
    return hessian
