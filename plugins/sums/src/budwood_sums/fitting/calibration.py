"""What is learnt once from the training rows, and holds for every scorer of a run."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import IDENTITY_LINK, Floats
from budwood_engine import Dataset, Log, Objective, Squared, spread
from budwood_sums.fitting.likelihood import BY_KERNELS, SOFTMAX, SQUARED, Kernels, Sample
from budwood_sums.fitting.prices import Prices, is_truth_table
from budwood_sums.fitting.ridge import choose_ridge
from budwood_sums.fitting.sampling import sampled
from budwood_sums.fitting.settings import Settings

_REGRESSION_RIDGE = 0.1
_RIDGE_WHILE_CHOOSING = 2.5
"""For two classes, times a linear model's: it leaves less to gain from terms that fit noise."""

_RIDGE_WITHOUT_NOISE = 0.01
_MARGIN = 0.1
_VECTOR = 64
_LEAST_VARIANCE = 1e-12


class Calibration(NamedTuple):
    """A program's score is `shift + scale * sum`, so that the target's units change nothing."""

    objective: Objective
    method: int
    shift: float
    scale: float
    prices: Prices
    ridge: float
    final_ridge: float
    ranges: Floats
    """Of each column: where every term must be defined."""

    @classmethod
    def of(cls, settings: Settings, training: Dataset) -> Calibration:
        if (key := (cls, settings)) not in training.learnt:
            training.learnt[key] = _learnt(settings, training)
        found: Calibration = training.learnt[key]
        return found

    def sample(self, cases: Dataset) -> tuple[Dataset, Sample]:
        """The cases, padded to a whole number of vectors, and as compiled code takes them."""
        padding = -len(cases) % _VECTOR
        padded = cases.take(np.pad(np.arange(len(cases)), (0, padding)))
        weights = np.pad(cases.row_weights, (0, padding)).astype(np.float32)
        if self.method == SOFTMAX:
            # Of two classes, the one that the sum scores comes first.
            labels = np.arange(cases.classes) if cases.classes > 2 else np.array([1, 0])
            targets = padded.target == labels[:, np.newaxis]
        elif self.method == SQUARED:
            targets = (padded.target[np.newaxis] - self.shift) / self.scale
        else:
            targets = np.zeros((1, len(padded)))
        objective, total_weight = self.objective, float(weights.sum(dtype=np.float64))
        nothing = np.empty(0)
        kernels = Kernels(0, 0, nothing, nothing, 0.0, 1.0, True, 0.0, self.scale**2)
        least_error = _LEAST_VARIANCE
        if self.method == BY_KERNELS:
            least_error = objective.resolution / objective.unit
            kernels = Kernels(
                objective.kernels.values_kernel.address,
                objective.kernels.derivatives_kernel.address,
                objective.kernels.parameters,
                np.ascontiguousarray(padded.target, np.float64),
                self.shift,
                self.scale,
                objective.loss.link == IDENTITY_LINK,
                float(objective.least_losses(padded.target) @ weights),
                objective.unit,
            )
        narrow = targets.astype(np.float32)
        return padded, Sample(narrow, weights, total_weight, self.method, kernels, least_error)


def widened_ranges(columns: NDArray[Any]) -> Floats:
    """Each column's least and greatest value, moved out by a tenth, but never across zero."""
    low, high = columns.min(axis=1).astype(np.float64), columns.max(axis=1).astype(np.float64)
    margin = _MARGIN * (high - low)
    lowest = np.where(low >= 0, np.maximum(low - margin, low / 2), low - margin)
    highest = np.where(high <= 0, np.minimum(high + margin, high / 2), high + margin)
    return np.column_stack((lowest, highest))


def _learnt(settings: Settings, training: Dataset) -> Calibration:
    objective = Objective.of(settings.loss, training)
    if objective.loss == Log():
        method, shift, scale = SOFTMAX, 0.0, 1.0
    elif objective.loss == Squared():
        method, (shift, scale) = SQUARED, spread(training.target, training.weights)
    else:
        method, shift, scale = BY_KERNELS, objective.constant, objective.scale
    if settings.ridge is None and is_truth_table(training):
        final = ridge = _RIDGE_WITHOUT_NOISE
    elif settings.ridge is None and training.classes:
        rows = sampled(training, settings.rows)
        final = choose_ridge(rows.standardised(), rows.target, rows.classes, rows.row_weights)
        ridge = final * (_RIDGE_WHILE_CHOOSING if training.classes == 2 else 1)
    else:
        final = ridge = settings.ridge or _REGRESSION_RIDGE
    ranges = widened_ranges(training.columns)
    return Calibration(
        objective, method, shift, scale or 1.0, Prices.of(settings, training), ridge, final, ranges
    )
