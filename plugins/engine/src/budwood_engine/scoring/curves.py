"""The fitter of constants inside a formula: Levenberg (1944) and Marquardt (1963), in float64.

It takes any loss, and many starts at once. Constants that enter linearly are solved for after each
step and are not damped, which is variable projection (Golub and Pereyra 1973).
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood import Floats
from budwood_engine.evaluation.values import evaluate
from budwood_engine.formulas.derivatives import derivative
from budwood_engine.formulas.formula import Formula, Variable
from budwood_engine.scoring.loss_kernels import LossKernels
from budwood_engine.scoring.losses import Squared

_SLIGHT_DAMPING, _FIRST_DAMPING, _MOST_DAMPING = 1e-12, 1e-2, 1e8
_RESOLUTION = 1e-8
"""The least singular value, of slopes scaled to length 1, that is told from zero."""

_SETTLED = 1e-11
"""A step, all but undamped, that moves no constant by this share of itself is the last."""

_NARROWEST_BLUR = 1e-6
_VALUES_AT_ONCE = 1 << 21


class Estimate(NamedTuple):
    value: float
    error: float | None
    """The standard error, if the data and the loss give one."""


@attrs.frozen(eq=False)
class Curve:
    """A score with unknown constants, on some rows. Its methods take a row of values for each
    start.

    A weight counts as that many copies of its row.
    """

    score: Formula
    unknowns: Sequence[Variable]
    limits: Floats
    """A low and a high for each unknown."""
    columns: Mapping[Variable, Floats]
    target: Floats
    weights: Floats
    kernels: LossKernels

    def elsewhere(self, columns: Mapping[Variable, Floats], rows: int) -> Self:
        """The same curve on rows that have no target, for its `scores` there."""
        return attrs.evolve(self, columns=columns, target=np.zeros(rows), weights=np.ones(rows))

    @cached_property
    def is_linear(self) -> NDArray[np.bool_]:
        """Marks unknowns in all of which together the score is linear."""
        linear: set[Variable] = set()
        for unknown, slope in zip(self.unknowns, self._slopes, strict=True):
            if {unknown, *linear}.isdisjoint(slope.variables) and slope != Formula.of(0):
                linear.add(unknown)
        return np.array([unknown in linear for unknown in self.unknowns])

    def scores(self, values: Floats) -> Floats:
        """For each start (rows) on each row of the data (columns)."""
        return np.concatenate([self._at(part, [self.score])[0] for part in self._batches(values)])

    def losses(self, values: Floats) -> Floats:
        """The mean loss of each, or infinity if it is undefined on any row."""
        return np.concatenate([self._mean(self.scores(part)) for part in self._batches(values)])

    def fit(self, starts: Floats, steps: int) -> tuple[Floats, Floats]:
        """The values after at most this many steps, and their losses."""
        values, losses = zip(
            *(self._fit(part, steps) for part in self._batches(starts)), strict=True
        )
        return np.concatenate(values), np.concatenate(losses)

    @np.errstate(all="ignore")
    def standard_errors(self, fitted: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """For one row of values: their errors or NaN, and which of them the data leave open.

        They come from the curvature for the squared and the log loss, and from the sandwich of
        Huber (1967) for other smooth ones. A loss with a kink gives none.
        """
        is_free = ~(fitted[:, np.newaxis] == self.limits).any(axis=1)
        scores, slopes = self._expanded(fitted[np.newaxis], is_free)
        pulls, bends = (each[0] for each in self._derivatives(scores, 1.0))
        design = slopes[0] * np.sqrt(self.weights * bends)
        lengths = _lengths(design)
        _, singular, axes = np.linalg.svd(np.linalg.qr((design / lengths[:, None]).T, mode="r"))
        singular = np.pad(singular, (0, len(axes) - len(singular)))
        is_told = singular > _RESOLUTION
        # The inverse Hessian is rootᵀ root.
        root = axes[is_told] / singular[is_told, np.newaxis] / lengths
        rows = self.weights.sum()
        correction = rows / (rows - len(root)) if rows > len(root) + 1e-9 else np.nan
        if self.kernels.loss == Squared():
            variances = (root**2).sum(axis=0) * bends[0] * self._mean(scores)[0] * correction
        elif self.kernels.loss.for_classes:
            variances = (root**2).sum(axis=0)
        else:
            variances = (root.T @ (root @ (slopes[0] * pulls))) ** 2 @ self.weights * correction
        errors, is_open = np.full(len(fitted), np.nan), np.zeros(len(fitted), bool)
        errors[is_free] = np.sqrt(variances) if self.kernels.is_smooth else np.nan
        is_open[is_free] = (np.abs(axes[~is_told]) > 1e-6).any(axis=0)
        return np.where(is_open | np.isinf(errors), np.nan, errors), is_open

    @np.errstate(all="ignore")
    def _fit(self, starts: Floats, steps: int) -> tuple[Floats, Floats]:
        values, losses = self._with_best_linear(np.clip(starts, *self.limits.T), 0.5)
        damping, every = np.full(len(values), _FIRST_DAMPING), np.ones(len(self.unknowns), bool)
        going = np.flatnonzero(np.isfinite(losses))
        for step in range(steps):
            if not len(going):
                break
            blur = max(0.7 ** (step + 1), _NARROWEST_BLUR)
            moved, _, rounding = self._stepped(values[going], every, damping[going], blur)
            moved, new = self._with_best_linear(moved, blur)
            is_still = (np.abs(moved - values[going]) <= _SETTLED * np.abs(moved)).all(axis=1)
            is_still &= damping[going] < _SLIGHT_DAMPING
            # Near the optimum the loss is flat to rounding, while the steps still gain digits.
            is_better = new <= losses[going] + rounding
            values[going[is_better]], losses[going[is_better]] = moved[is_better], new[is_better]
            damping[going] *= np.where(is_better, 0.2, 10)
            is_sharp = self.kernels.is_smooth or blur == _NARROWEST_BLUR
            damping.clip(_RESOLUTION**2, _MOST_DAMPING if is_sharp else 1, out=damping)
            going = going[~((is_still & is_sharp) | (damping[going] == _MOST_DAMPING))]
        return values, losses

    def _with_best_linear(self, values: Floats, blur: float) -> tuple[Floats, Floats]:
        """One Newton step in the linear unknowns, exact for the squared loss, and the losses."""
        if not self.is_linear.any():
            return values, self.losses(values)
        moved, before, _ = self._stepped(values, self.is_linear, np.zeros(len(values)), blur)
        after = self.losses(moved)
        return np.where((after < before)[:, np.newaxis], moved, values), np.minimum(after, before)

    def _stepped(
        self, values: Floats, among: NDArray[np.bool_], damping: Floats, blur: float
    ) -> tuple[Floats, Floats, Floats]:
        """The values after a Gauss-Newton step in some of the unknowns; the losses before it; and
        how far those may be off by rounding."""
        scores, slopes = self._expanded(values, among)
        pulls, bends = self._derivatives(scores, blur)
        roots, (low, high) = np.sqrt(self.weights * bends), self.limits[among].T
        gradient = np.matvec(slopes, pulls * self.weights)
        is_pinned = np.where(gradient > 0, values[:, among] <= low, values[:, among] >= high)
        slopes *= roots[:, np.newaxis]
        slopes[is_pinned] = 0
        lengths, count, rows = _lengths(slopes), int(among.sum()), len(self.target)
        # By QR of [slopes, errors; damping, 0], since normal equations would halve the digits.
        system = np.zeros((len(values), count + 1, rows + count))
        system[:, :count, :rows] = slopes / lengths[..., np.newaxis]
        system[:, count, :rows] = _finite(-pulls * roots / bends)
        dampers = np.sqrt(np.outer(damping, ~self.is_linear[among]))
        system[:, range(count), range(rows, rows + count)] = np.maximum(dampers, _RESOLUTION)
        triangle = np.linalg.qr(_finite(system).mT, mode="r")[:, :count]
        step = np.linalg.solve(triangle[..., :count], triangle[..., count:])[..., 0] / lengths
        moved = values.copy()
        moved[:, among] = np.clip(values[:, among] + _finite(step), low, high)
        losses = self._mean(scores)
        return moved, losses, 1e-14 * (np.abs(losses) + np.abs(pulls * scores).mean(axis=1))

    def _derivatives(self, scores: Floats, blur: float) -> tuple[Floats, Floats]:
        """Of the loss by the score. A kink is smoothed over this share of the typical error."""
        if self.kernels.is_smooth:
            pulls, bends = self.kernels.derivatives(scores, self.target, 0.0)
        else:
            typical = np.median(np.abs(scores - self.target), axis=1)
            each = (
                self.kernels.derivatives(row, self.target, blur * (error or 1.0))
                for row, error in zip(scores, typical, strict=True)
            )
            pulls, bends = np.array(list(each)).swapaxes(0, 1)
        return _finite(pulls), np.maximum(_finite(bends), 0)

    def _expanded(self, values: Floats, among: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """The scores, and their slopes by start, unknown and row."""
        found = self._at(values, [self.score, *(self._slopes[i] for i in np.flatnonzero(among))])
        # The slope of x^n by n is 0 * log(0) at x = 0, where it is really 0.
        return found[0], _finite(found[1:].swapaxes(0, 1))

    def _at(self, values: Floats, formulas: Sequence[Formula]) -> Floats:
        rows = len(self.target)
        inputs = {
            variable: np.tile(column, len(values)) for variable, column in self.columns.items()
        }
        inputs |= {u: each.repeat(rows) for u, each in zip(self.unknowns, values.T, strict=True)}
        return evaluate(formulas, inputs, len(values) * rows).reshape(-1, len(values), rows)

    @np.errstate(all="ignore")
    def _mean(self, scores: Floats) -> Floats:
        means = self.kernels.values(scores, self.target) @ self.weights / self.weights.sum()
        return np.where(np.isfinite(means), means, np.inf)

    def _batches(self, values: Floats) -> Iterator[Floats]:
        size = max(_VALUES_AT_ONCE // (len(self.target) * (len(self.unknowns) + 1)), 1)
        return (values[start : start + size] for start in range(0, len(values), size))

    @cached_property
    def _slopes(self) -> list[Formula]:
        return [derivative(self.score, unknown) for unknown in self.unknowns]


def _finite(array: Floats) -> Floats:
    array[~np.isfinite(array)] = 0
    return array


def _lengths(slopes: Floats) -> Floats:
    """Along the last axis, safe from overflow. One that is 0 is given as 1."""
    largest = np.abs(slopes).max(axis=-1, keepdims=True)
    lengths = largest[..., 0] * np.sqrt(np.vecdot(scaled := slopes / largest, scaled))
    return np.where((lengths > 0) & np.isfinite(lengths), lengths, 1)
