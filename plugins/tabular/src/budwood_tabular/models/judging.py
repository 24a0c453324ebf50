"""Measuring candidates on the training rows, in float64, just as `predict` would compute them."""

from collections.abc import Sequence

import attrs
import numpy as np

from budwood import Floats, Ints, Loss
from budwood_engine import ErrorRate, spread
from budwood_tabular.models.metrics import losses_of
from budwood_tabular.models.model import Candidate, Model
from budwood_tabular.tables.examples import Examples, take_rows

FLOAT32_NOISE = 1e-5
"""As a share of the target's deviation."""

_EXACT, _EXACT_AS_WRITTEN = 1e-6, 1e-4
"""A law's error, against the target's spread. The second allows for numbers that were cut to a few
digits, and holds only for a formula with too few constants to have got there by bending."""

_FEW_CONSTANTS = 3

_DIGITS = (4, 6, 7, 9, 12)
_SOME_ROWS = 2000
_HARMLESS_CHANGE = 0.005
"""Rounding may move the typical log odds by this much, or prediction by this share of its error."""

_VALUES_AT_ONCE = 1 << 22


@attrs.frozen
class Judge:
    model: Model
    examples: Examples
    rows: Ints
    loss: Loss
    threads: int

    def losses(self, candidates: Sequence[Candidate]) -> list[float]:
        """The mean loss of each, or infinity if it is undefined on any row."""
        weights = self.examples.weights
        totals = np.zeros(len(candidates))
        values = len(self.rows) * len(candidates) * len(candidates[0].formulas)
        for rows in np.array_split(self.rows, -(-values // _VALUES_AT_ONCE)):
            end_to_end = np.hstack(list(self._scores(candidates, rows)))
            target = np.tile(self.examples.target[rows], len(candidates))
            losses = losses_of(self.loss, end_to_end, target).reshape(len(candidates), -1)
            totals += losses.sum(axis=1) if weights is None else losses @ weights[rows]
        total_weight = len(self.rows) if weights is None else weights[self.rows].sum()
        return [float(total) for total in np.where(np.isnan(totals), np.inf, totals / total_weight)]

    @np.errstate(all="ignore")
    def are_laws(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Whether each is right on every row, the small ones too, but for rounding."""
        if self.examples.classes:
            return [False] * len(candidates)
        rows = self.some_rows
        target = self.examples.target[rows]
        errors = np.abs(self._scores(candidates, rows)[:, 0] - target)
        typical = np.median(np.abs(target - np.median(target))) or spread(target)[1]
        shares = np.maximum(
            errors.mean(axis=1) / spread(target)[1], np.median(errors, axis=1) / typical
        )
        constants = [sum(isinstance(t, float) for t in c.formulas[0].tokens) for c in candidates]
        return [
            count < len(rows)
            and share <= (_EXACT_AS_WRITTEN if count <= _FEW_CONSTANTS else _EXACT)
            for share, count in zip(shares.tolist(), constants, strict=True)
        ]

    def rounded(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Each candidate with the fewest digits that leave its predictions as good as unchanged."""
        rows = self.some_rows
        exact, target = self._scores(candidates, rows), self.examples.target[rows]
        if self.examples.classes:
            allowed = np.full(len(candidates), _HARMLESS_CHANGE)
        else:
            # Where the fit is exact but for float32 noise, rounding may well remove the noise.
            errors = np.abs(exact[:, 0] - target).mean(axis=1)
            allowed = np.maximum(_HARMLESS_CHANGE * errors, FLOAT32_NOISE * spread(target)[1])
        settled, waiting = list(candidates), list(range(len(candidates)))
        for digits in _DIGITS:
            trials = [_round(candidates[index], digits) for index in waiting]
            scores = self._scores(trials, rows)
            changes = np.abs(scores - exact[waiting]).mean(axis=(1, 2))
            if isinstance(self.loss, ErrorRate):
                # Such outputs have no scale, so that the least change may cross zero.
                changes[((scores > 0) != (exact[waiting] > 0)).any(axis=(1, 2))] = np.inf
            for index, trial, change in zip(list(waiting), trials, changes, strict=True):
                if change <= allowed[index]:
                    settled[index] = trial
                    waiting.remove(index)
            if not waiting:
                break
        return settled

    @property
    def some_rows(self) -> Ints:
        weights = self.examples.weights
        rows = self.rows if weights is None else self.rows[weights[self.rows] > 0]
        return rows[:: -(-len(rows) // _SOME_ROWS)]

    def _scores(self, candidates: Sequence[Candidate], rows: Ints) -> Floats:
        used = {v.name for each in candidates for f in each.formulas for v in f.variables}
        columns = take_rows({name: self.examples.columns[name] for name in used}, rows)
        return self.model.scores_of(candidates, columns, len(rows), self.threads)


def _round(candidate: Candidate, digits: int) -> Candidate:
    rounded = (f.with_constants(lambda c: float(f"{c:.{digits}g}")) for f in candidate.formulas)
    return attrs.evolve(candidate, formulas=tuple(rounded))
