"""How strongly to shrink a classifier's weights, judged from a linear model of the same rows."""

import numpy as np

from budwood import Floats

CANDIDATES = (10.0, 3.0, 1.0, 0.3, 0.1)

_NEARLY_AS_GOOD = 1.02
_MOST_COLUMNS = 100
_STEPS = 6


def choose_ridge(columns: Floats, is_positive: Floats, weights: Floats) -> float:
    """The strongest ridge whose leave-one-out log loss is nearly the best.

    The columns are standardised, and a weight counts as that many copies of its row.
    """
    relevance = np.abs(columns @ (weights * (is_positive - np.average(is_positive, None, weights))))
    design = np.vstack((np.ones(len(weights)), columns[np.argsort(-relevance)[:_MOST_COLUMNS]]))
    coefficients, losses = np.zeros(len(design)), []
    for ridge in CANDIDATES:
        penalty = np.diag([1e-6, *[ridge] * (len(design) - 1)])
        for _ in range(_STEPS):
            scores = coefficients @ design
            chances = np.exp(-np.logaddexp(0, -scores))
            curvature, residuals = chances * (1 - chances), is_positive - chances
            inverse = np.linalg.inv((design * (weights * curvature)) @ design.T + penalty)
            coefficients += inverse @ (design @ (weights * residuals) - penalty @ coefficients)
        # One Newton step away from the fit, for each row left out (Pregibon 1981).
        spread = ((inverse @ design) * design).sum(axis=0)
        left_out = scores - residuals * spread / np.maximum(1 - curvature * spread, 1e-6)
        losses.append(weights @ (np.logaddexp(0, left_out) - is_positive * left_out))
    good_enough = _NEARLY_AS_GOOD * np.nanmin(losses)
    return next(
        ridge for ridge, loss in zip(CANDIDATES, losses, strict=True) if loss <= good_enough
    )
