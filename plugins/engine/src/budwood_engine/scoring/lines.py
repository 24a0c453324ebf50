"""Linear scaling: for each program, the line through its outputs that has the lowest loss."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import IDENTITY_LINK, Floats
from budwood_engine.evaluation import sinks
from budwood_engine.evaluation.datasets import Dataset, spread
from budwood_engine.evaluation.machine import Machine
from budwood_engine.evaluation.tape import Tape
from budwood_engine.jit import compiled
from budwood_engine.scoring.fitting import LinearModel
from budwood_engine.scoring.loss_kernels import LINE_CELL
from budwood_engine.scoring.losses import Squared
from budwood_engine.scoring.objective import Objective

_LEAST_RELATIVE_VARIANCE = 1e-10
"""An output that varies less than this, against its square, is a constant plus rounding."""

_MOST_BOOST = 4
_PASSES = 5
"""Over the rows, for a loss whose line has no closed form. All but the last end in a Newton
step."""


class _Aim(NamedTuple):
    """What least squares is fitted to: `shift + scale * values`, with these weights."""

    values: Floats
    weights: Floats
    total_weight: float
    shift: float
    scale: float
    spread: tuple[float, float]


class Lines:
    """Fits and scores lines, each an intercept and a slope, on one set of cases."""

    def __init__(self, machine: Machine, cases: Dataset, objective: Objective) -> None:
        self._machine, self._objective, self._loss = machine, objective, objective.loss
        self._target = np.ascontiguousarray(cases.target, np.float64)
        self._weighted = cases.weights is not None
        self._weights = _narrowed(cases.row_weights / cases.row_weights.max())
        self._total_weight = float(self._weights.sum())

    def best(self, tape: Tape) -> Floats:
        """The mean loss, the intercept and the slope of each result."""
        aim, is_squared = self._aim, self._loss == Squared()
        has_steps = not (is_squared or self._loss.for_classes)
        sink, cells = sinks.moments(self._weighted or has_steps), np.zeros((tape.results, 3))
        sums = self._machine.sums(tape, sink, aim.values, aim.weights, cells)
        fitted = _best_lines(sums, aim.total_weight, *aim.spread, self._loss.for_classes)
        fitted *= aim.scale * aim.scale, aim.scale, aim.scale
        fitted[:, 1] += aim.shift
        if has_steps:
            return self._stepped(tape, fitted[:, 1:], sums[:, 0] / aim.total_weight)
        if not is_squared:
            fitted[:, 0] = self.mean_losses(tape, fitted[:, 1:])
        return fitted

    def mean_losses(self, tape: Tape, lines: Floats) -> Floats:
        sink = self._objective.kernels.loss_sink(self._weighted)
        sums = self._sums(tape, sink, self._weights, intercept=lines[:, 0], factor=lines[:, 1])
        return np.asarray(sums["loss"] / self._total_weight)

    def zero_if_exact(self, tape: Tape, lines: Floats, losses: Floats) -> Floats:
        """The losses, with 0 for each line that is right on every row but for float32 rounding.

        A loss that is tiny beside the target's spread is not enough: on a target that spans many
        decades, `exp(x)` would pass for `exp(x) + x`. So the small rows get a look of their own.
        """
        is_tiny = np.abs(losses) < self._objective.resolution
        if self._loss.for_classes or not is_tiny.any():
            return losses
        if self._small_rows is None:
            return np.where(is_tiny, 0.0, losses)
        weights, resolution = self._small_rows
        sink = self._objective.kernels.loss_sink(weighted=True)
        on_small = self._sums(tape, sink, weights, intercept=lines[:, 0], factor=lines[:, 1])[
            "loss"
        ]
        measured = np.where(on_small < resolution, 0.0, self.mean_losses(tape, lines))
        return np.where(is_tiny, measured, losses)

    def converged(self, outputs: Floats, line: Floats) -> Floats:
        """The best line through one program's outputs, from one that is near it."""
        mean, deviation = spread(outputs) if np.isfinite(outputs).all() else (0.0, 0.0)
        if not (deviation and np.isfinite(line).all()):
            return line
        column = (outputs[np.newaxis] - mean) / deviation
        model = LinearModel(self._objective.kernels, column, self._target, self._weights)
        start = np.array([[line[0] + line[1] * mean, line[1] * deviation]])
        intercept, slope = model.fit(start=start)[0]
        return np.array([intercept - slope * mean / deviation, slope / deviation])

    @np.errstate(all="ignore")
    def _stepped(self, tape: Tape, lines: Floats, centres: Floats) -> Floats:
        """The best of each result's line and of those to which Newton's method leads from it."""
        best = np.column_stack((np.full(len(lines), np.inf), lines))
        line = np.array([lines[:, 0] + lines[:, 1] * centres, lines[:, 1]])
        reach, sink = (
            np.full(len(lines), self._objective.scale / 2),
            self._objective.kernels.step_sink(),
        )
        step, earlier, boost = np.zeros_like(line), np.zeros_like(line), np.ones(len(lines))
        for _ in range(_PASSES):
            at = self._sums(
                tape,
                sink,
                self._weights,
                intercept=line[0],
                factor=line[1],
                centre=centres,
                reach=reach,
            )
            found = np.column_stack(
                (at["loss"] / self._total_weight, line[0] - line[1] * centres, line[1])
            )
            best = np.where(found[:, :1] < best[:, :1], found, best)
            gradient = np.array([at["slope"], at["slope_f"]])
            if not self._objective.kernels.is_smooth and step.any():
                # Such a curvature is only a bound. The last step shows by how much it is too large.
                wanted = (step * earlier).sum(axis=0) / (step * (earlier - gradient)).sum(axis=0)
                boost = np.clip(boost * np.where(wanted > 0, wanted, 2), 1, _MOST_BOOST)
            step, earlier = boost * _newton_step(at, lines[:, 1] != 0), gradient
            line += step
            reach = (
                at["miss"] / self._total_weight / 2 if self._loss.link == IDENTITY_LINK else reach
            )
        return best

    def _sums(self, tape: Tape, sink: Any, weights: Floats, **given: Floats) -> NDArray[Any]:
        parameters = self._objective.kernels.parameters
        cells = np.zeros(tape.results, [("line", LINE_CELL), ("loss", "f8", parameters.shape)])
        cells["loss"] = parameters
        for field, values in given.items():
            cells["line"][field] = values
        numbers = cells.view(np.float64).reshape(tape.results, -1)
        totals = self._machine.sums(tape, sink, self._target, weights, numbers)
        return totals.view(cells.dtype)["line"][:, 0]

    @cached_property
    def _small_rows(self) -> tuple[Floats, float] | None:
        """Weights for the half of the rows with the smaller targets, and the loss of rounding
        there.

        None if they are not much smaller than the rest.
        """
        typical = float(np.median(np.abs(self._target)))
        if not 0 < typical < self._objective.scale / 100 or self._loss.link != IDENTITY_LINK:
            return None
        weights = self._weights * (np.abs(self._target) <= typical)
        rounded = self._objective.kernels.values(self._target + 1e-6 * typical, self._target)
        return weights, float(rounded @ weights)

    @cached_property
    def _aim(self) -> _Aim:
        """The standardised target, so that a change of its units changes no comparison.

        For a smooth loss other than the squared error, it is where Newton's first step from the
        best constant aims each row's score.
        """
        values, weights = self._target, self._weights
        if self._loss.for_classes:
            values, shift, scale = 2 * values - 1, 0.0, 1.0
        else:
            kernels = self._objective.kernels
            if self._loss != Squared() and (kernels.is_smooth or self._loss.link != IDENTITY_LINK):
                constant = np.array(self._objective.constant)
                slopes, bends = kernels.derivatives(constant, values, self._objective.scale / 4)
                bends = np.maximum(bends, 1e-12 * bends.max()) if bends.any() else bends + 1
                values, weights = (
                    constant - slopes / bends,
                    _narrowed(weights * bends / bends.max()),
                )
            shift, deviation = spread(values, weights)
            scale = deviation or abs(shift) or 1.0
        values = _narrowed((values - shift) / scale)
        return _Aim(values, weights, float(weights.sum()), shift, scale, spread(values, weights))


def _newton_step(at: NDArray[Any], varies: NDArray[np.bool_]) -> Floats:
    """The change of each line's intercept, and of its slope unless the output is constant."""
    mean = at["bend_f"] / at["bend"]
    turn = (mean * at["slope"] - at["slope_f"]) / (at["bend_ff"] - mean * at["bend_f"])
    turn = np.where(varies, turn, 0.0)
    return np.array([-at["slope"] / at["bend"] - turn * mean, turn])


def _narrowed(values: Floats) -> Floats:
    """Rounded to float32, so that their products with a program's outputs are exact."""
    return values.astype(np.float32).astype(np.float64)


@compiled
def _best_lines(
    sums: Floats, weight: float, target_mean: float, target_deviation: float, for_classes: bool
) -> Floats:
    """From each output's moments: a line's squared error, its intercept and its slope.

    The line is that of least squares (Keijzer 2003) or, for classes, the log odds of Fisher's
    discriminant. Either needs one pass over the rows.
    """
    lines = np.empty_like(sums)
    target_variance = target_deviation**2
    for index in range(len(sums)):
        mean, mean_square = sums[index, 0] / weight, sums[index, 1] / weight
        variance = mean_square - mean * mean
        covariance = sums[index, 2] / weight - mean * target_mean
        slope = 0.0 if variance <= _LEAST_RELATIVE_VARIANCE * mean_square else covariance / variance
        error, intercept = target_variance - slope * covariance, target_mean - slope * mean
        if for_classes:
            # The floors keep the odds finite for one class, and for classes that are far apart.
            share = min(max((1 + target_mean) / 2, 1e-9), 1 - 1e-9)
            gap = 2 * covariance / max(target_variance, 1e-9)
            slope *= 2 / max(error, 1e-3 * target_variance, 1e-9)
            intercept = np.log(share / (1 - share)) - slope * (mean + gap * (0.5 - share))
        lines[index, 0], lines[index, 1], lines[index, 2] = error, intercept, slope
    return lines
