"""The fitter of weights: Newton's method in float64, for any loss and any number of classes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from budwood import IDENTITY_LINK, Floats
from budwood_engine.scoring.loss_kernels import LossKernels, row_losses
from budwood_engine.scoring.softmax import probabilities

_MOST_STEPS = 200
_SETTLED = 1e-10
"""A gain below this share of the loss ends the fit."""

_NARROWEST_BLUR = 1e-6
"""As a share of the typical error. A kink is smoothed widely at first, and half as much each
step."""

_MOST_UNKNOWNS_TO_FACTOR = 200
_MOST_CONJUGATE_STEPS = 50


class Expansion(NamedTuple):
    """A loss to second order in each row's scores. Its Hessian is diag(bends) - coupling couplingᵀ.

    Each array has a row for each score, and a column for each row of the data.
    """

    slopes: Floats
    bends: Floats
    coupling: Floats


class LinearModel:
    """Scores that are an intercept plus weighted columns: one score or, past two classes, one each.

    Coefficients have a row for each score, with the intercept first. The columns should be
    standardised. A weight counts as that many copies of its row.
    """

    def __init__(
        self, loss: LossKernels, columns: Floats, target: Floats, weights: Floats, classes: int = 0
    ) -> None:
        self.design = np.vstack((np.ones(len(target)), columns))
        self._kernels, self._target, self._weights = loss, target, weights
        self._sums = classes if classes > 2 else 1

    def fit(
        self, ridge: float = 0.0, start: Floats | None = None, settled: float = _SETTLED
    ) -> Floats:
        """The coefficients that minimise the total loss plus ridge / 2 times the squared
        weights."""
        coefficients = self._plain_start() if start is None else start
        penalties = self.penalties(ridge)

        def objective(trial: Floats) -> float:
            return self.total_loss(trial @ self.design) + float((penalties * trial**2).sum()) / 2

        best, blur = objective(coefficients), 0.0 if self._kernels.is_smooth else 0.5
        for _ in range(_MOST_STEPS):
            expansion = self.expansion(coefficients @ self.design, max(blur, _NARROWEST_BLUR))
            gradient = (self._weights * expansion.slopes) @ self.design.T + penalties * coefficients
            step = self._solved(expansion, penalties, -gradient)
            coefficients, lower = _along(step, coefficients, best, objective, bool(blur))
            if blur <= _NARROWEST_BLUR and not best - lower > settled * abs(lower):
                break
            best, blur = lower, blur / 2
        return coefficients

    def total_loss(self, scores: Floats) -> float:
        with np.errstate(all="ignore"):
            is_single = len(scores) == 1
            losses = (
                self._kernels.values(scores[0], self._target)
                if is_single
                else row_losses(self._kernels.loss, scores, self._target)
            )
            return float(losses @ self._weights)

    def penalties(self, ridge: float) -> Floats:
        """The ridge on each coefficient. Softmax leaves the intercepts' mean open, but for this."""
        on_intercept = 1e-6 if self._sums > 1 else 0.0
        return np.tile([on_intercept, *[ridge] * (len(self.design) - 1)], (self._sums, 1))

    def expansion(self, scores: Floats, blur: float = _NARROWEST_BLUR) -> Expansion:
        if self._sums > 1:
            chances = probabilities(scores)
            is_of_class = self._target == np.arange(self._sums)[:, np.newaxis]
            return Expansion(chances - is_of_class, chances, chances)
        if self._kernels.loss.link == IDENTITY_LINK:
            errors = np.abs(scores[0] - self._target)
            blur *= float(np.median(errors) or errors.mean()) or 1.0
        slopes, bends = self._kernels.derivatives(scores, self._target, blur)
        return Expansion(slopes, bends, np.zeros_like(bends))

    def hessian(self, expansion: Expansion, penalties: Floats) -> Floats:
        """Of the penalised loss, by all the coefficients laid end to end."""
        width = len(self.design)
        hessian = np.diag(penalties.ravel())
        if self._sums > 1:
            coupled = (expansion.coupling * np.sqrt(self._weights))[:, np.newaxis] * self.design
            flat = coupled.reshape(len(hessian), -1)
            hessian -= flat @ flat.T
        for index, bends in enumerate(expansion.bends):
            span = slice(index * width, (index + 1) * width)
            hessian[span, span] += (self.design * (bends * self._weights)) @ self.design.T
        return hessian

    def _plain_start(self) -> Floats:
        start = np.zeros((self._sums, len(self.design)))
        if not self._kernels.loss.for_classes:
            mean = float(np.average(self._target, weights=self._weights))
            start[0, 0] = self._kernels.loss.link.score_of(mean)
        return start

    def _solved(self, expansion: Expansion, penalties: Floats, right: Floats) -> Floats:
        if not all(np.isfinite(part).all() for part in (right, expansion.bends)):
            return np.zeros_like(right)
        if right.size <= _MOST_UNKNOWNS_TO_FACTOR:
            solution = np.linalg.lstsq(self.hessian(expansion, penalties), right.ravel())[0]
            return np.asarray(solution.reshape(right.shape), np.float64)

        def times_hessian(direction: Floats) -> Floats:
            moves = direction @ self.design
            shared = expansion.coupling * (expansion.coupling * moves).sum(axis=0)
            bent = self._weights * (expansion.bends * moves - shared)
            return bent @ self.design.T + penalties * direction

        return _conjugate_gradients(times_hessian, right)


def _along(
    step: Floats,
    start: Floats,
    to_beat: float,
    objective: Callable[[Floats], float],
    may_grow: bool,
) -> tuple[Floats, float]:
    """Halve a step until it gains. One that comes from a majorant is short, and is doubled too."""
    for halvings in range(30):
        if (value := objective(start + step / 2**halvings)) <= to_beat:
            step = step / 2**halvings
            while may_grow and not halvings and (further := objective(start + 2 * step)) < value:
                step, value = 2 * step, further
            return start + step, value
        if may_grow and halvings == 3:
            break
    return start, to_beat


def _conjugate_gradients(times_matrix: Callable[[Floats], Floats], right: Floats) -> Floats:
    """An approximate solution, for a matrix that is too large to write down."""
    solution, residual, direction = np.zeros_like(right), right, right
    size = first_size = np.vdot(right, right)
    for _ in range(_MOST_CONJUGATE_STEPS):
        image = times_matrix(direction)
        if size <= 1e-4 * first_size or not (bend := np.vdot(direction, image)) > 0:
            break
        solution, residual = solution + size / bend * direction, residual - size / bend * image
        size, earlier = np.vdot(residual, residual), size
        direction = residual + size / earlier * direction
    return solution
