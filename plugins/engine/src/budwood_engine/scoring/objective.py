"""A loss made ready for one table: checked against its target, and measured on it."""

from functools import cached_property

import numpy as np

from budwood import IDENTITY_LINK, BudwoodError, Floats, FunctionLoss, Loss, build
from budwood_engine.evaluation.datasets import Dataset, spread
from budwood_engine.scoring.fitting import LinearModel
from budwood_engine.scoring.loss_kernels import ChanceLoss, LossKernels
from budwood_engine.scoring.losses import Absolute, Log, Squared

_MOST_ROWS = 4096
_DEVIATIONS_IN_A_MEDIAN_ERROR = 1.4826

_RESOLUTION = 1e-6
"""An error below this share of the scores' deviation is float32 rounding."""


def _suited(given: Loss | None, training: Dataset) -> Loss:
    """The loss that a fitness was given, or else the usual one, suited to these training rows."""
    loss: Loss = build("loss", given or (Log() if training.classes else Squared()))
    if type(loss) is FunctionLoss and training.classes:
        loss = ChanceLoss(loss.function)
    if loss.for_classes != bool(training.classes):
        task = "classification" if training.classes else "regression"
        raise BudwoodError(f"The loss {loss.name!r} does not apply to {task}.")
    if training.classes > 2 and loss != Log():
        raise BudwoodError(f"More than two classes need the loss 'log', not {loss.name!r}.")
    return loss.suited_to(training.target, lambda: _noise(training))


class Objective:
    """What a loss amounts to on the training rows. All but `loss` is worked out when first
    needed."""

    def __init__(self, given: Loss | None, training: Dataset) -> None:
        self.loss = _suited(given, training)
        self.kernels = LossKernels(self.loss)
        self._training = training

    @classmethod
    def of(cls, given: Loss | None, training: Dataset) -> Objective:
        """The one that all the scorers of a run share."""
        if (key := (cls, given)) not in training.learnt:
            training.learnt[key] = cls(given, training)
        found: Objective = training.learnt[key]
        return found

    @cached_property
    def scale(self) -> float:
        """How much the scores can be expected to vary."""
        if self.loss.link != IDENTITY_LINK:
            return 1.0
        mean, deviation = spread(self._training.target, self._training.weights)
        return deviation or abs(mean) or 1.0

    @cached_property
    def constant(self) -> float:
        """The best score that is the same on every row."""
        rows = self._some_rows
        nothing = np.empty((0, len(rows)))
        return float(LinearModel(self.kernels, nothing, rows.target, rows.row_weights).fit()[0, 0])

    @cached_property
    def unit(self) -> float:
        """The mean loss of that score, above the least that there could be."""
        return self._mean_excess(np.array(self.constant)) or 1.0

    @cached_property
    def resolution(self) -> float:
        """The mean loss, above the least, of scores that are right but for float32 rounding."""
        if self.loss.for_classes:
            return _RESOLUTION * self.unit
        right = self._right_scores(self._some_rows.target)
        return max(self._mean_excess(right + _RESOLUTION * self.scale), _RESOLUTION**2 * self.unit)

    def least_losses(self, target: Floats) -> Floats:
        """The least that each row can cost. A user's loss need not be 0 there, nor least just
        there."""
        right, least = self._right_scores(target), np.full(len(target), np.inf)
        offsets = self.scale * np.geomspace(1e-3, 10, 13) if not self.kernels.is_smooth else ()
        for offset in (0.0, *offsets, *np.negative(offsets)):
            least = np.fmin(least, self.kernels.values(right + offset, target))
        return np.where(np.isfinite(least), least, 0.0)

    def _mean_excess(self, scores: Floats) -> float:
        rows = self._some_rows
        excess = self.kernels.values(scores, rows.target) - self.least_losses(rows.target)
        mean = float(np.average(excess, weights=rows.weights))
        return mean if 0 < mean < np.inf else 0.0

    def _right_scores(self, target: Floats) -> Floats:
        """The link of each target. One at the end of its range, as a count of 0 is, gets a far
        score."""
        if self.loss.link == IDENTITY_LINK:
            return target
        distinct, places = np.unique(target, return_inverse=True)

        def score(value: float) -> float:
            try:
                return self.loss.link.score_of(value)
            except ArithmeticError, ValueError:
                return 30.0 if value > distinct[0] else -30.0

        return np.array(list(map(score, distinct.tolist())))[places]

    @cached_property
    def _some_rows(self) -> Dataset:
        return self._training.thinned(16 * _MOST_ROWS)


def _noise(training: Dataset) -> float:
    rows = training.thinned(_MOST_ROWS)
    model = LinearModel(LossKernels(Absolute()), rows.standardised(), rows.target, rows.row_weights)
    errors = np.abs(model.fit(settled=1e-4)[0] @ model.design - rows.target)
    # A fit passes through as many rows as it has weights, and those say nothing of the noise.
    free = np.sort(errors)[min(len(model.design), len(errors) // 2) :]
    least = _RESOLUTION * spread(rows.target)[1] or 1.0
    return max(_DEVIATIONS_IN_A_MEDIAN_ERROR * float(np.median(free)), least)
