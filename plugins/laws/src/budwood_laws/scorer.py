"""Fitting a form from many starts, and settling the best of them."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from budwood import IDENTITY_LINK, Archive, Floats, Function, Programs, Scores, Step, listing
from budwood_engine import (
    Curve,
    Dataset,
    Estimate,
    Finalists,
    Formula,
    FormulaScorer,
    Objective,
)
from budwood_laws.representation import FormSpace

_STEPS_TO_SETTLE = 500

_PRICE_OF_AN_ALIAS = 1e-3
"""As a share of the loss. On evenly spaced rows, ever faster waves fit exactly as well."""

_A_TIE = 1e-9
_ROUNDING = 1e-22
"""As a share of a constant prediction's loss."""

_HARMLESS_CHANGE = 1e-4
"""The share of the loss that printing fewer digits may add."""


class FormScorer(FormulaScorer):
    is_trusted = is_given = True

    def __init__(
        self, space: FormSpace, cases: Dataset, objective: Objective, steps: int, rows: int
    ) -> None:
        self._space, self._cases, self._objective, self._steps = space, cases, objective, steps
        self._sample = cases.thinned(rows)
        self.loss, self.measure = objective.loss, objective.loss.measure

    def score(self, programs: Programs, step: Step) -> Scores:
        values, losses = self._searched.fit(self._space.values(programs), self._steps)
        price = _PRICE_OF_AN_ALIAS * (np.abs(np.nan_to_num(losses)) + 1e-9 * self._objective.unit)
        return Scores(losses + price * self._roughness(values), programs=Programs.of(values))

    def test(self, programs: Programs, coefficients: Floats, step: Step) -> Floats:
        return self._whole.losses(self._space.values(programs))

    def outputs(self, programs: Programs) -> Floats:
        return self._whole.scores(self._space.values(programs))

    def case_errors(self, programs: Programs, coefficients: Floats) -> Floats:
        return self._objective.kernels.values(self.outputs(programs), self._cases.target)

    def predicting(self, score: Formula) -> Formula:
        return score  # The user's form is the prediction already.

    def formulas(self, program: Programs, coefficients: Floats) -> tuple[Formula, ...]:
        return (self._space.filled_in(program[0]),)

    def finalists(self, archive: Archive) -> Finalists:
        """The best, settled on every row."""
        best = self._plainest(archive.best.programs[0])
        best = self._whole.fit(best[np.newaxis], _STEPS_TO_SETTLE)[0][0]
        errors, is_tangled = self._whole.standard_errors(best)
        constants = {
            unknown.name: Estimate(value, None if np.isnan(error) else error)
            for unknown, value, error in zip(
                self._space.unknowns, best.tolist(), errors.tolist(), strict=True
            )
        }
        notes = [*self._space.possible_slips(), *self._notes(best, is_tangled)]
        return Finalists([(self._space.filled_in(self._rounded(best)),)], 0, None, constants, notes)

    def _plainest(self, found: Floats) -> Floats:
        """Of the values that fit equally well, those reached from the guesses, or positive."""
        curve, guesses = self._searched, self._space.guesses
        (best,), (loss,) = curve.fit(found[np.newaxis], _STEPS_TO_SETTLE)
        as_good = loss + _A_TIE * abs(loss) + _ROUNDING * self._objective.unit
        if not np.isnan(guesses).all():
            start = np.where(np.isnan(guesses), best, guesses)
            (guessed,), (loss,) = curve.fit(start[np.newaxis], _STEPS_TO_SETTLE)
            best = guessed if loss <= as_good else best
        for index in np.flatnonzero((best < 0) & ~curve.is_linear & ~(guesses < 0)):
            flipped = np.where(np.arange(len(best)) == index, -best, best)
            (flipped,), (loss,) = curve.fit(flipped[np.newaxis], steps=0)
            best = flipped if loss <= as_good else best
        return np.asarray(best)

    def _rounded(self, values: Floats) -> Floats:
        """With the fewest digits that fit as good as equally well."""
        loss = self._whole.losses(values[np.newaxis])[0]
        as_good = loss + _HARMLESS_CHANGE * abs(loss) + _ROUNDING * self._objective.unit
        low, high = self._space.limits.T
        for digits in range(4, 17):
            trial = np.clip([float(f"{value:.{digits}g}") for value in values], low, high)
            if self._whole.losses(trial[np.newaxis])[0] <= as_good:
                return np.asarray(trial)
        return values

    def _notes(self, values: Floats, is_tangled: NDArray[np.bool_]) -> Iterator[str]:
        names = np.array([repr(unknown.name) for unknown in self._space.unknowns])
        for name in names[(values[:, np.newaxis] == self._space.limits).any(axis=1)]:
            yield f"{name} is at its bound, and so has no standard error."
        if is_tangled.any():
            what = "tell {} apart" if is_tangled.sum() > 1 else "settle {}"
            yield (
                f"The data cannot {what.format(listing(names[is_tangled].tolist()))}: "
                "other values fit as well."
            )

    @np.errstate(all="ignore")
    def _roughness(self, values: Floats) -> Floats:
        """From 0 to 1, how far a curve of one column strays between neighbouring rows."""
        if self._between_rows is None:
            return np.zeros(len(values))
        scores = self._between_rows.scores(values)
        strays = scores[:, 1::2] - (scores[:, :-1:2] + scores[:, 2::2]) / 2
        share = np.mean(strays**2, axis=1) / scores[:, ::2].var(axis=1)
        return np.asarray(np.fmin(share, 1))

    @cached_property
    def _between_rows(self) -> Curve | None:
        """The curve at each value of its one column, and at a point between each two."""
        if len(columns := self._space.columns(self._sample)) != 1:
            return None
        ((variable, column),) = columns.items()
        if len(known := np.unique(column)) < 3:
            return None
        # Not halfway, where half of all aliases agree with the true wave.
        points = np.sort(np.concatenate((known, known[:-1] + 0.382 * np.diff(known))))
        return self._searched.elsewhere({variable: points}, len(points))

    @cached_property
    def _searched(self) -> Curve:
        return self._curve(self._sample)

    @cached_property
    def _whole(self) -> Curve:
        return self._curve(self._cases)

    def _curve(self, cases: Dataset) -> Curve:
        space, link, score = self._space, self.loss.link, self._space.formula
        if not self.loss.for_classes and link != IDENTITY_LINK:
            score = Formula.call(Function(link.score_of, "link", 1), score)
        return Curve(
            score,
            space.unknowns,
            space.limits,
            space.columns(cases),
            cases.target,
            cases.row_weights,
            self._objective.kernels,
        )
