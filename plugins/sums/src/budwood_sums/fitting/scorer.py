"""The `fitted-weights` fitness at work."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, reduce
from itertools import pairwise

import attrs
import numpy as np

from budwood import Archive, Floats, Ints, Programs, Scores, Step
from budwood_engine import Dataset, Finalists, Formula, FormulaScorer, LinearModel, row_losses
from budwood_engine.evaluation import Intervals, Machine
from budwood_sums.fitting.calibration import Calibration
from budwood_sums.fitting.likelihood import BY_KERNELS, SOFTMAX, Sample, standardise
from budwood_sums.fitting.newton import Terms, fit_weights
from budwood_sums.fitting.prices import Prices, greatest_below, is_step, small_sample_price
from budwood_sums.fitting.sampling import sampled
from budwood_sums.fitting.settings import Settings
from budwood_sums.space import SumSpace

_VALUES_IN_A_BATCH = 1 << 25
"""Nodes × rows. The columns of a batch's terms should stay in cache while its sums are fitted."""

_ROWS_TO_REFIT = 1 << 17
_REFITTING_ROUNDS = 20
_NATS_THAT_MATTER = 0.01
"""Losses are rounded to this, so that copies of one sum tie, and a selection can tell they are."""


class SumScorer(FormulaScorer):
    is_trusted = is_empirical = True

    def __init__(
        self,
        settings: Settings,
        space: SumSpace,
        cases: Dataset,
        threads: int,
        calibration: Calibration | None = None,
    ) -> None:
        self._settings, self._space, self._cases, self._threads = settings, space, cases, threads
        self._calibration = calibration or Calibration.of(settings, space.training)
        self.loss, self.max_size = self._calibration.objective.loss, space.max_size
        self._room = max(space.max_size + 1 - self.predicting(Formula.of(0)).size, 1)
        """For a sum, once the link has had its nodes."""
        is_priced = self._calibration.prices.tail > 0
        self._is_step = np.array([is_priced and is_step(each) for each in space.primitives])
        self.measure = f"penalised {self.loss.measure}"

    def score(self, programs: Programs, step: Step) -> Scores:
        fitted, losses = self._fit(programs, np.full(len(programs), self._room))
        return Scores(losses, programs=fitted, effort=self._effort(fitted))

    def test(self, programs: Programs, coefficients: Floats, step: Step) -> Floats:
        each = (
            self.case_errors(programs.between(i, i + 1), coefficients) for i in range(len(programs))
        )
        return np.array([np.average(errors[0], weights=self._cases.weights) for errors in each])

    def outputs(self, programs: Programs) -> Floats:
        """For more than two classes, the index of the predicted one."""
        scores = self._scores(programs)
        return scores[:, 0] if self._space.sums == 1 else scores.argmax(axis=1).astype(np.float64)

    def case_errors(self, programs: Programs, coefficients: Floats) -> Floats:
        with np.errstate(all="ignore"):
            scores = self._calibration.shift + self._calibration.scale * self._scores(programs)
            return np.array([row_losses(self.loss, each, self._cases.target) for each in scores])

    def formulas(self, program: Programs, coefficients: Floats) -> tuple[Formula, ...]:
        line = self._calibration.shift, self._calibration.scale
        sums = self._space.formulas(program)
        return tuple(self._space.training.in_own_units(each).affine(*line) for each in sums)

    def finalists(self, archive: Archive) -> Finalists:
        """The archive, its choice pruned to each smaller size, and any start: all on more rows."""
        smaller = np.unique(np.geomspace(1, self._room, 24, endpoint=False).astype(np.intp))
        copies = archive.members.programs.take(np.full(len(smaller), archive.chosen))
        programs = archive.members.programs.join(copies)
        limits = np.concatenate((np.full(len(archive.members), self._room), smaller))
        # Every term has paid its price already, so only the limits may drop any now.
        refitter = SumScorer(
            attrs.evolve(self._settings, rows=max(self._settings.rows, _ROWS_TO_REFIT)),
            self._space,
            self._cases,
            self._threads,
            self._calibration._replace(prices=Prices()),
        )
        found = refitter._refitted(programs, limits)
        if (start := self._space.start) is None:
            return Finalists(found, archive.chosen)
        # Its author vouches for it, so it may have a pole near the data, as many laws do.
        limit = np.array([self._room])
        found += refitter._refitted(start, limit, avoids_poles=False)
        loss = self._fit(start, limit, _REFITTING_ROUNDS, avoids_poles=False)[1][0]
        best = self._fit(archive.best.programs, limit, _REFITTING_ROUNDS)[1][0]
        return Finalists(found, len(found) - 1 if loss < best else archive.chosen, len(found) - 1)

    def _refitted(
        self, programs: Programs, limits: Ints, avoids_poles: bool = True
    ) -> list[tuple[Formula, ...]]:
        programs, _ = self._fit(programs, limits, _REFITTING_ROUNDS, avoids_poles)
        found = [programs.between(index, index + 1) for index in range(len(programs))]
        if self._calibration.method == BY_KERNELS:
            keys = self._space.keys(programs).tolist()
            distinct = dict(zip(keys, found, strict=True))
            converged = {key: self._converged(program) for key, program in distinct.items()}
            found = [converged[key] for key in keys]
        return [self.formulas(program, np.empty(0)) for program in found]

    def _converged(self, program: Programs) -> Programs:
        """One sum, refitted by the engine. The search's own steps stop short at a loss's kink."""
        (machine, sample), calibration = self._searched, self._calibration
        graph, weights = self._space.terms(program)
        tape = machine.tape(graph)
        columns = machine.outputs(tape)[tape.result_of]
        means, deviations, _ = standardise(columns, sample)
        counts = sample.weights.astype(np.float64)
        model = LinearModel(calibration.objective.kernels, columns, sample.kernels.target, counts)
        shift, scale = calibration.shift, calibration.scale
        centre = weights.intercepts[0] + weights.of_terms @ means
        start = np.array([[shift + scale * centre, *scale * weights.of_terms * deviations]])
        excess = (model.total_loss(start @ model.design) - sample.kernels.least) / counts.sum()
        ridge = 2 * calibration.final_ridge * max(excess, 0) / scale / scale
        fitted = model.fit(ridge, start, settled=1e-8)[0]
        weights.of_terms[:] = fitted[1:] / scale / deviations
        weights.intercepts[0] = (fitted[0] - shift) / scale - weights.of_terms @ means
        return self._space.reweighted(program, weights)

    def _fit(
        self, programs: Programs, limits: Ints, rounds: int = 1, avoids_poles: bool = True
    ) -> tuple[Programs, Floats]:
        (machine, sample), intervals = self._searched, self._intervals
        ridge = self._calibration.ridge if rounds == 1 else self._calibration.final_ridge

        def fit_batch(ends: tuple[int, int]) -> tuple[Programs, Floats, Floats]:
            batch = programs.between(*ends)
            graph, weights = self._space.terms(batch)
            weights.is_changed[:] |= rounds > 1
            # A step inside a term is measured too: beside a variable, it would hide its kurtosis.
            steps = np.flatnonzero(self._is_step[graph.vertices["symbol"]]).astype(np.int32)
            tape = machine.tape(graph._replace(roots=np.concatenate((graph.roots, steps))))
            column_of, step_columns = np.split(tape.result_of.astype(np.intp), [len(graph.roots)])
            columns = machine.outputs(tape)
            means, deviations, kurtoses = standardise(columns, sample)
            if avoids_poles:
                weights.is_leaving[:] |= np.isnan(intervals.of(graph)[:, 0])
            of_steps = greatest_below(graph.vertices, steps, kurtoses[step_columns])[graph.roots]
            prices = self._calibration.prices.of_terms(
                weights, np.maximum(kurtoses[column_of], of_steps)
            )
            terms = Terms(columns, means, deviations, column_of, prices)
            losses, penalties = fit_weights(
                weights, terms, sample, ridge, limits[slice(*ends)], rounds
            )
            if not self._cases.classes:
                fitted = np.append(0, ((1 + weights.constants) * ~weights.is_leaving).cumsum())
                penalties += small_sample_price(
                    1 + np.diff(fitted[weights.starts]), sample.total_weight
                )
            return self._space.reweighted(batch, weights), losses, penalties

        nodes = len(programs.nodes)
        in_a_batch = min(_VALUES_IN_A_BATCH // len(sample.weights), nodes // self._threads) + 1
        marks = np.arange(0, nodes, in_a_batch)
        batches = list(pairwise(np.unique([*programs.offsets.searchsorted(marks), len(programs)])))
        if self._threads == 1:
            results = list(map(fit_batch, batches))
        else:
            with ThreadPoolExecutor(self._threads) as pool:
                results = list(pool.map(fit_batch, batches))
        fitted, losses, penalties = zip(*results, strict=True)
        totals = np.concatenate(losses), np.concatenate(penalties)
        penalised = self._penalised(*totals, sample)
        return reduce(Programs.join, fitted), penalised

    def _penalised(self, losses: Floats, penalties: Floats, sample: Sample) -> Floats:
        rows = sample.total_weight

        def per_row(nats: Floats) -> Floats:
            return np.round(nats / _NATS_THAT_MATTER) * (_NATS_THAT_MATTER / rows)

        if sample.method == SOFTMAX:
            return per_row(losses + penalties)
        # A row's log-likelihood is half the log of the mean loss. The exponential undoes that log.
        with np.errstate(over="ignore"):
            nats = rows / 2 * np.log(losses / rows + sample.least_error) + penalties
            return np.exp(2 * per_row(nats)) * sample.kernels.unit + sample.kernels.least / rows

    def _effort(self, programs: Programs) -> int:
        rows = min(len(self._cases), self._settings.rows)
        return int(self._space.sizes(programs).sum()) * rows

    @cached_property
    def _intervals(self) -> Intervals:
        return Intervals(self._space.primitives, self._calibration.ranges)

    @cached_property
    def _searched(self) -> tuple[Machine, Sample]:
        padded, sample = self._calibration.sample(sampled(self._cases, self._settings.rows))
        return Machine(self._space.primitives, list(padded.columns)), sample

    @cached_property
    def _on_all_cases(self) -> Machine:
        return Machine(self._space.primitives, list(self._cases.columns), self._threads)

    def _scores(self, programs: Programs) -> Floats:
        """The value of each sum on each case: programs × sums × cases."""
        graph, weights = self._space.terms(programs)
        tape = self._on_all_cases.tape(graph)
        columns = self._on_all_cases.outputs(tape)
        scores = weights.intercepts[:, np.newaxis].repeat(len(self._cases), axis=1)
        with np.errstate(all="ignore"):
            for score, (start, stop) in zip(scores, pairwise(weights.starts), strict=True):
                score += weights.of_terms[start:stop] @ columns[tape.result_of[start:stop]]
        return scores.reshape(len(programs), self._space.sums, len(self._cases))
