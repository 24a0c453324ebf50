"""How good a model's scores are, in float64."""

import numpy as np

from budwood import Floats
from budwood_engine import LOSSES, spread
from budwood_engine.losses import LossName
from budwood_tabular.model import likeliest, log_probabilities


def row_losses(measure: str, scores: Floats, target: Floats) -> Floats:
    """The loss on each row, by the name that the search gave its loss."""
    if measure == LOSSES["error-rate"].measure:
        return np.not_equal(likeliest(scores), target).astype(np.float64)
    if measure == LOSSES["log"].measure:
        return -log_probabilities(scores)[target.astype(np.intp), np.arange(len(target))]
    degree = 1 if measure == LOSSES["absolute"].measure else 2
    with np.errstate(over="ignore"):
        errors: Floats = np.abs(scores[0] - target) ** degree
    return errors


def summary(
    scores: Floats, target: Floats, has_classes: bool, weights: Floats | None = None
) -> dict[str, float]:
    """The figures that people expect for the task."""

    def mean(loss: LossName) -> float:
        return float(np.average(row_losses(LOSSES[loss].measure, scores, target), weights=weights))

    if has_classes:
        return {"error": mean("error-rate"), "log_loss": mean("log")}
    rmse, deviation = mean("squared") ** 0.5, spread(target, weights)[1]
    unexplained = rmse / deviation * (rmse / deviation) if deviation else float(rmse > 0)
    return {"r2": 1 - unexplained, "rmse": rmse}
