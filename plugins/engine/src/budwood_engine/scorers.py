"""The `outputs` fitness at work, on numbers and on Boolean cases."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from budwood import Archive, Floats, Programs, Scorer, Scores, Step
from budwood_engine import sinks
from budwood_engine.datasets import Dataset, TruthTable, spread
from budwood_engine.formula import Formula
from budwood_engine.jit import compiled
from budwood_engine.kernels import apply
from budwood_engine.losses import LOSSES, Loss
from budwood_engine.space import GraphSpace
from budwood_engine.tape import Tape
from budwood_engine.vector_machine import machine_for

_RESOLUTION = 1e-6
"""A residual below this share of the target's deviation is float32 rounding, and counts as 0."""

_LEAST_RELATIVE_VARIANCE = 1e-10
"""An output that varies less than this, against its square, is a constant plus rounding."""


class FormulaScorer(Scorer):
    """A scorer whose individuals can be turned into formulas, to be saved and predicted with."""

    loss: Loss

    max_size: float = np.inf
    """A limit on each formula as it prints, if the representation promises one."""

    @abstractmethod
    def formulas(self, program: Programs, coefficients: Floats) -> tuple[Formula, ...]:
        """An individual in the user's units: its prediction, its log odds, or a score a class."""

    def finalists(self, archive: Archive) -> tuple[list[tuple[Formula, ...]], int]:
        """The formulas from which a finished run's front is made, and which of them it chose."""
        programs, coefficients = archive.members.programs, archive.members.coefficients
        each = (self.formulas(programs.between(i, i + 1), c) for i, c in enumerate(coefficients))
        return list(each), archive.chosen

    def text(self, program: Programs, coefficients: Floats) -> str:
        return "; ".join(map(str, self.formulas(program, coefficients)))


class _OnTape:
    """Runs a space's programs on columns."""

    def __init__(self, space: GraphSpace, columns: Sequence[NDArray[Any]], threads: int) -> None:
        self.space = space
        self.machine = machine_for(space, columns, threads)

    def _by_batch(
        self, programs: Programs, run: Callable[[Tape, slice], NDArray[Any]]
    ) -> NDArray[Any]:
        """Call `run` with each batch's tape and place, and join the rows that it returns."""
        if len(programs.nodes) <= self.machine.batch:
            return run(self.machine.tape(self.space.lower(programs)), slice(None))
        marks = np.arange(0, len(programs.nodes), self.machine.batch)
        edges = np.unique([*programs.offsets.searchsorted(marks), len(programs)]).tolist()
        return np.concatenate(
            [
                run(self.machine.tape(self.space.lower(programs.between(*ends))), slice(*ends))
                for ends in pairwise(edges)
            ]
        )

    def _outputs(self, programs: Programs) -> NDArray[Any]:
        return self._by_batch(programs, lambda tape, _: self.machine.outputs(tape)[tape.result_of])


class BooleanScorer(_OnTape, Scorer):
    measure = "wrong cases"

    def __init__(self, space: GraphSpace, cases: TruthTable, threads: int) -> None:
        *inputs, self._target, self._mask = cases.words
        super().__init__(space, inputs, threads)
        self._cases = cases

    def score(self, programs: Programs, step: Step) -> Scores:
        def count_wrong(tape: Tape, _: slice) -> Floats:
            cells = np.zeros((tape.results, 1))
            wrong = self.machine.sums(tape, sinks.wrong_bits(), self._target, self._mask, cells)
            return wrong.ravel().take(tape.result_of)

        return Scores(self._by_batch(programs, count_wrong))

    def outputs(self, programs: Programs) -> Floats:
        packed = self._outputs(programs).view(np.uint8)
        bits = np.unpackbits(packed, axis=1, count=len(self._cases), bitorder="little")
        return np.asarray(bits, np.float64)

    def case_errors(self, programs: Programs, coefficients: Floats) -> Floats:
        errors: Floats = np.abs(self.outputs(programs) - self._cases.target)
        return errors


class NumericScorer(_OnTape, FormulaScorer):
    """Scores in float32 against a standardised target, and reports in the target's own units.

    So a change of units changes no comparison, and the search takes the same course. With linear
    scaling, an individual's coefficients are its intercept and its slope.
    """

    def __init__(
        self, space: GraphSpace, cases: Dataset, threads: int, loss: Loss, linear_scaling: bool
    ) -> None:
        super().__init__(space, list(cases.columns), threads)
        self.loss, self.measure = loss, loss.measure
        self._cases, self._linear_scaling = cases, linear_scaling
        self._weighted = cases.weights is not None
        weights = np.ones(len(cases)) if cases.weights is None else cases.weights
        self._weights = (weights / weights.max()).astype(np.float32).astype(np.float64)
        target = 2.0 * cases.target - 1 if cases.classes else cases.target
        mean, deviation = (0.0, 1.0) if cases.classes else spread(target, cases.weights)
        self._shift, self._scale = mean, deviation or abs(mean) or 1.0
        self._target = ((target - mean) / self._scale).astype(np.float32).astype(np.float64)
        self._target_spread = spread(self._target, self._weights)
        self._total_weight = float(self._weights.sum())

    def score(self, programs: Programs, step: Step) -> Scores:
        if not self._linear_scaling:
            return Scores(self.test(programs, np.empty((len(programs), 0)), step))
        fitted = self._by_batch(programs, lambda tape, _: self._fit(tape)[tape.result_of])
        coefficients = fitted[:, 1:] * self._scale
        coefficients[:, 0] += self._shift
        return Scores(self._reported(fitted[:, 0]), coefficients)

    def test(self, programs: Programs, coefficients: Floats, step: Step) -> Floats:
        lines = self._standardised(coefficients)

        def losses(tape: Tape, batch: slice) -> Floats:
            # Equal programs share a result, but may have been fitted to different samples.
            found, waiting = np.empty(len(tape.result_of)), np.arange(len(tape.result_of))
            while len(waiting):
                results, wanted = tape.result_of[waiting], lines[batch][waiting]
                tried = np.zeros((tape.results, 2))
                tried[results] = wanted
                found[waiting] = self._mean_losses(tape, tried)[results]
                is_served = (tried[results].view(np.int64) == wanted.view(np.int64)).all(axis=1)
                waiting = waiting[~is_served]
            return found

        return self._reported(self._by_batch(programs, losses))

    def outputs(self, programs: Programs) -> Floats:
        return self._outputs(programs).astype(np.float64)

    def case_errors(self, programs: Programs, coefficients: Floats) -> Floats:
        lines = self._standardised(coefficients)
        with np.errstate(all="ignore"):
            predictions = lines[:, :1] + lines[:, 1:] * self._outputs(programs)
            errors = apply(self.loss.of_row, predictions, self._target) + 0 * predictions
            return errors * self._scale**self.loss.degree  # type: ignore[no-any-return]

    def formulas(self, program: Programs, coefficients: Floats) -> tuple[Formula, ...]:
        formula = self._cases.in_own_units(self.space.formula(program, 0))
        is_scaled = self._linear_scaling and np.isfinite(coefficients).all()
        return (formula.affine(*coefficients) if is_scaled else formula,)

    def _fit(self, tape: Tape) -> Floats:
        """The loss, intercept and slope of each result, against the standardised target."""
        sink, cells = sinks.moments(self._weighted), np.zeros((tape.results, 3))
        sums = self.machine.sums(tape, sink, self._target, self._weights, cells)
        fitted = _best_lines(sums, self._total_weight, *self._target_spread, self.loss.for_classes)
        if self.loss is not LOSSES["squared"]:
            fitted[:, 0] = self._mean_losses(tape, fitted[:, 1:])
        return fitted

    def _mean_losses(self, tape: Tape, lines: Floats) -> Floats:
        sink, cells = sinks.loss(self.loss.of_row, self._weighted), np.zeros((tape.results, 3))
        cells[:, 1:] = lines
        sums = self.machine.sums(tape, sink, self._target, self._weights, cells)
        return sums[:, 0] / self._total_weight

    def _standardised(self, coefficients: Floats) -> Floats:
        lines = (
            coefficients if self._linear_scaling else np.tile([0.0, 1.0], (len(coefficients), 1))
        )
        return (lines - (self._shift, 0.0)) / self._scale

    def _reported(self, losses: Floats) -> Floats:
        if self.loss.for_classes:
            return losses
        # Rounded to what float32 outputs can tell apart, so that equivalent programs tie.
        with np.errstate(over="ignore"):
            rounded = losses.astype(np.float32).astype(np.float64)
            rounded[losses < _RESOLUTION**self.loss.degree] = 0
            return rounded * self._scale**self.loss.degree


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
