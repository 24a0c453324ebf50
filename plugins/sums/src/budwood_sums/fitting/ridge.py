"""How strongly to shrink a classifier's weights, judged from a linear model of the same rows."""

from collections.abc import Iterator

import numpy as np

from budwood import Floats
from budwood_engine import LinearModel, Log, LossKernels

CANDIDATES = (10.0, 3.0, 1.0, 0.3, 0.1)

_NEARLY_AS_GOOD = 1.02
_MOST_WEIGHTS, _LEAST_COLUMNS, _MOST_COLUMNS = 200, 12, 100


def choose_ridge(columns: Floats, target: Floats, classes: int, weights: Floats) -> float:
    """The strongest ridge whose leave-one-out log loss is nearly the best.

    The columns are standardised, and a weight counts as that many copies of its row.
    """
    is_of_class = target == np.arange(classes == 2, classes)[:, np.newaxis]
    centred = is_of_class - np.average(is_of_class, 1, weights, keepdims=True)
    relevance = np.square(columns @ (weights * centred).T).sum(axis=1)
    room = np.clip(_MOST_WEIGHTS // len(centred), _LEAST_COLUMNS, _MOST_COLUMNS)
    kept = np.argsort(-relevance)[:room]
    model = LinearModel(LossKernels(Log()), columns[kept], target, weights, classes)
    losses = np.array(list(left_out_losses(model)))
    return CANDIDATES[np.argmax(losses <= _NEARLY_AS_GOOD * np.nanmin(losses))]


def left_out_losses(model: LinearModel) -> Iterator[float]:
    """For each candidate, the total log loss with each row left out in turn (Pregibon 1981)."""
    design, coefficients = model.design, None
    for ridge in CANDIDATES:
        coefficients = model.fit(ridge, coefficients, settled=1e-3)
        scores, (sums, width) = coefficients @ design, coefficients.shape
        slopes, bends, coupling = expansion = model.expansion(scores)
        inverse = np.linalg.pinv(model.hessian(expansion, model.penalties(ridge)), hermitian=True)
        # One Newton step away from the fit, for each row. These are all rows × sums × sums.
        blocks = inverse.reshape(sums, width, sums, width)
        spread = np.array([((block @ design) * design[:, None]).sum(axis=0) for block in blocks]).T
        curvature = (
            bends.T[:, :, None] * np.eye(sums) - coupling.T[:, :, None] * coupling.T[:, None]
        )
        remaining = np.eye(sums) * (1 + 1e-6) - curvature @ spread
        moves = spread @ np.linalg.solve(remaining, slopes.T[..., None])
        yield model.total_loss(scores + moves[..., 0].T)
