"""The `fitted-weights` fitness at work."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, reduce
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import attrs
import numpy as np

from budwood import Archive, Floats, Ints, Programs, Scores, Step
from budwood_engine import intervals
from budwood_engine.additive import AdditiveSpace, FittedWeights, Weights
from budwood_engine.datasets import Dataset, spread
from budwood_engine.formula import Formula
from budwood_engine.likelihood import Sample, standardise
from budwood_engine.losses import LOSSES
from budwood_engine.machine import Machine
from budwood_engine.newton import LEAST_VARIANCE, Terms, fit_weights
from budwood_engine.ridge import choose_ridge
from budwood_engine.scorers import FormulaScorer

_USUAL_PRICES = {0: (1.0, 3.0), 2: (0.4, 1.0), 3: (0.4, 0.6)}
"""Of a variable and of a node, by classes. A classifier's ridge does part of a price's work."""

_NORMAL_KURTOSIS = 3
_REGRESSION_RIDGE = 0.1
_RIDGE_WHILE_CHOOSING = 2.5
"""For two classes, times a linear model's: it leaves less to gain from terms that fit noise."""

_VALUES_IN_A_BATCH = 1 << 25
"""Nodes × rows. The columns of a batch's terms should stay in cache while its sums are fitted."""

_ROWS_TO_REFIT = 1 << 17
_REFITTING_ROUNDS = 20
_VECTOR = 64
_NATS_THAT_MATTER = 0.01
"""Losses are rounded to this, so that copies of one sum tie, and a selection can tell they are."""


class _Setting(NamedTuple):
    """What is learnt once from the training rows, and holds for every scorer of the run."""

    shift: float
    scale: float
    ridge: float
    final_ridge: float
    ranges: Floats


_SETTINGS: WeakKeyDictionary[AdditiveSpace, _Setting] = WeakKeyDictionary()


class SumScorer(FormulaScorer):
    """A program's weights are for the standardised target, so that its units change nothing."""

    def __init__(
        self, fitness: FittedWeights, space: AdditiveSpace, cases: Dataset, threads: int
    ) -> None:
        self.loss = LOSSES["log" if cases.classes else "squared"]
        self.measure = f"penalised {self.loss.measure}"
        self._fitness, self._space, self._cases, self._threads = fitness, space, cases, threads
        self.max_size = space.max_size
        self._rules = intervals.rules_of(space.primitives)
        if space not in _SETTINGS:
            _SETTINGS[space] = _learn_setting(space.training, fitness)
        self._setting = _SETTINGS[space]

    def score(self, programs: Programs, step: Step) -> Scores:
        fitted, losses = self._fit(programs, np.full(len(programs), self._space.max_size))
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
        scores, target = self._scores(programs), self._cases.target
        with np.errstate(all="ignore"):
            if not self._cases.classes:
                return np.square(scores[:, 0] * self._setting.scale + self._setting.shift - target)
            if self._space.sums == 1:
                scores = np.concatenate((np.zeros_like(scores), scores), axis=1)
            of_true_class = scores[:, target.astype(np.intp), np.arange(len(target))]
            return np.subtract(np.logaddexp.reduce(scores, axis=1), of_true_class, dtype=np.float64)

    def formulas(self, program: Programs, coefficients: Floats) -> tuple[Formula, ...]:
        line = self._setting.shift, self._setting.scale
        sums = self._space.formulas(program)
        return tuple(self._space.training.in_own_units(each).affine(*line) for each in sums)

    def finalists(self, archive: Archive) -> tuple[list[tuple[Formula, ...]], int]:
        """The archive, and its choice pruned to each smaller size, all refitted on more rows."""
        limit = self._space.max_size
        smaller = np.unique(np.geomspace(1, limit, 24, endpoint=False).astype(np.intp))
        copies = archive.members.programs.take(np.full(len(smaller), archive.chosen))
        programs = archive.members.programs.join(copies)
        limits = np.concatenate((np.full(len(archive.members), limit), smaller))
        # Every term has paid its price already, so only the limits may drop any now.
        free = dict.fromkeys(("variable_price", "node_price", "constant_price", "tail_price"), 0)
        unpriced = attrs.evolve(self._fitness, rows=_ROWS_TO_REFIT, **free)
        refitter = SumScorer(unpriced, self._space, self._cases, self._threads)
        programs, _ = refitter._fit(programs, limits, _REFITTING_ROUNDS)
        found = (programs.between(index, index + 1) for index in range(len(programs)))
        return [self.formulas(program, np.empty(0)) for program in found], archive.chosen

    def _fit(self, programs: Programs, limits: Ints, rounds: int = 1) -> tuple[Programs, Floats]:
        machine, sample = self._searched
        ridge = self._setting.ridge if rounds == 1 else self._setting.final_ridge

        def fit_batch(ends: tuple[int, int]) -> tuple[Programs, Floats, Floats]:
            batch = programs.between(*ends)
            graph, weights = self._space.terms(batch)
            weights.is_changed[:] |= rounds > 1
            tape = machine.tape(graph)
            columns = machine.outputs(tape)
            means, deviations, kurtoses = standardise(columns, sample)
            bounds = intervals.bounds(graph.vertices, self._rules, self._setting.ranges)[
                graph.roots
            ]
            weights.is_leaving[:] |= np.isnan(bounds[:, 0])
            prices = self._prices(weights, kurtoses[tape.result_of])
            terms = Terms(columns, means, deviations, tape.result_of.astype(np.intp), prices)
            fitted = fit_weights(weights, terms, sample, ridge, limits[slice(*ends)], rounds)
            return self._space.reweighted(batch, weights), *fitted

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
        penalised = self._penalised(*totals, sample.total_weight)
        return reduce(Programs.join, fitted), penalised

    def _prices(self, weights: Weights, kurtoses: Floats) -> Floats:
        fitness, classes = self._fitness, self._cases.classes
        variable, node = _USUAL_PRICES[min(classes, 3)]
        variable = variable if fitness.variable_price is None else fitness.variable_price
        node = node if fitness.node_price is None else fitness.node_price
        other = weights.sizes * node + weights.constants * fitness.constant_price
        if not classes:
            # A term that stands out on a few rows can fit them alone, and explode just past them.
            other = other + fitness.tail_price * np.maximum(kurtoses - _NORMAL_KURTOSIS, 0)
        return np.where(weights.is_variable, np.float64(variable), other)

    def _penalised(self, losses: Floats, penalties: Floats, rows: float) -> Floats:
        def per_row(nats: Floats) -> Floats:
            return np.round(nats / _NATS_THAT_MATTER) * (_NATS_THAT_MATTER / rows)

        if self._cases.classes:
            return per_row(losses + penalties)
        # A row's log-likelihood is half the log of the variance. The exponential undoes that log.
        with np.errstate(over="ignore"):
            nats = rows / 2 * np.log(losses / rows + LEAST_VARIANCE) + penalties
            return np.exp(2 * per_row(nats)) * self._setting.scale**2

    def _effort(self, programs: Programs) -> int:
        rows = min(len(self._cases), self._fitness.rows)
        return int(self._space.sizes(programs).sum()) * rows

    @cached_property
    def _searched(self) -> tuple[Machine, Sample]:
        cases = _sampled(self._cases, self._fitness.rows)
        weights = np.ones(len(cases)) if cases.weights is None else cases.weights
        padding = -len(cases) % _VECTOR
        padded = cases.take(np.pad(np.arange(len(cases)), (0, padding)))
        if cases.classes:
            targets = _is_of_class(padded)
        else:
            targets = (padded.target[np.newaxis] - self._setting.shift) / self._setting.scale
        narrow = np.pad(weights, (0, padding)).astype(np.float32)
        sample = Sample(targets.astype(np.float32), narrow, float(narrow.sum(dtype=np.float64)))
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


def _learn_setting(training: Dataset, fitness: FittedWeights) -> _Setting:
    ranges = intervals.widened_ranges(training.columns)
    mean, deviation = (0.0, 1.0) if training.classes else spread(training.target, training.weights)
    if fitness.ridge is None and training.classes:
        final = _linear_ridge(_sampled(training, fitness.rows))
        ridge = final * (_RIDGE_WHILE_CHOOSING if training.classes == 2 else 1)
    else:
        final = ridge = fitness.ridge or _REGRESSION_RIDGE
    return _Setting(mean, deviation or 1.0, ridge, final, ranges)


def _linear_ridge(cases: Dataset) -> float:
    weights = np.ones(len(cases)) if cases.weights is None else cases.weights
    spreads = np.array([spread(column, weights) for column in cases.columns])
    columns = (cases.columns - spreads[:, :1]) / np.where(spreads[:, 1:] > 0, spreads[:, 1:], 1)
    sums = cases.classes if cases.classes > 2 else 1
    return choose_ridge(columns, _is_of_class(cases)[:sums], weights)


def _is_of_class(cases: Dataset) -> Floats:
    """A row for each class, with 1 on its cases. Of two, the one that the sum scores is first."""
    labels = np.arange(cases.classes) if cases.classes > 2 else np.array([1, 0])
    return np.asarray(cases.target == labels[:, np.newaxis], np.float64)


def _sampled(cases: Dataset, rows: int) -> Dataset:
    """About this many rows. A rare class gets more than its share of them, and less weight."""
    if len(cases) <= rows:
        return cases
    strata = cases.target.astype(np.intp) if cases.classes else np.zeros(len(cases), np.intp)
    counts = np.maximum(np.bincount(strata), 1)
    wanted = np.maximum(counts * rows / len(cases), np.minimum(counts, rows / 4 / len(counts)))
    chances = (wanted / counts)[strata]
    # Part of the fitness's definition, like the data itself, so it does not depend on the seed.
    draws = np.random.default_rng(0).random(len(cases)) / chances
    taken = np.sort(np.argpartition(draws, rows)[:rows])
    sample = cases.take(taken)
    boost = 1 / chances[taken]
    weights = boost / boost.mean() * (1 if sample.weights is None else sample.weights)
    return attrs.evolve(sample, weights=weights)
