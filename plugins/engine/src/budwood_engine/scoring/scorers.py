"""The `outputs` fitness at work, on numbers and on Boolean cases."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood import Archive, Floats, Loss, Programs, Scorer, Scores, Step
from budwood_engine.evaluation import sinks
from budwood_engine.evaluation.datasets import Dataset, TruthTable
from budwood_engine.evaluation.machine import machine_for
from budwood_engine.evaluation.space import GraphSpace
from budwood_engine.evaluation.tape import Tape
from budwood_engine.formulas.definitions import link_formula
from budwood_engine.formulas.formula import Formula
from budwood_engine.scoring.curves import Estimate
from budwood_engine.scoring.lines import Lines
from budwood_engine.scoring.losses import Log, Squared
from budwood_engine.scoring.objective import Objective


class Finalists(NamedTuple):
    """The formulas from which a finished run's front is made."""

    formulas: list[tuple[Formula, ...]]
    chosen: int
    start: int | None = None
    """Which is the user's own start, if there was one."""
    constants: Mapping[str, Estimate] = frozendict()
    """Those of the chosen formula that have names."""
    notes: Sequence[str] = ()


class FormulaScorer(Scorer):
    """A scorer whose individuals can be turned into formulas, to be saved and predicted with."""

    loss: Loss

    max_size: float = np.inf
    """A limit on each formula as it prints, if the representation promises one."""

    is_given: bool = False
    """True if its formula is the user's own, and so is neither simplified nor held."""

    is_empirical: bool = False
    """True if its formulas are built to follow the data, and so are held to the data's range."""

    @abstractmethod
    def formulas(self, program: Programs, coefficients: Floats) -> tuple[Formula, ...]:
        """An individual's score in the user's units or, past two classes, one for each class."""

    def predicting(self, score: Formula) -> Formula:
        """A score as a model states it: the prediction or, for classes, the score itself."""
        return score if self.loss.for_classes else link_formula(self.loss.link, score)

    def finalists(self, archive: Archive) -> Finalists:
        programs, coefficients = archive.members.programs, archive.members.coefficients
        each = (self.formulas(programs.between(i, i + 1), c) for i, c in enumerate(coefficients))
        return Finalists(list(each), archive.chosen)

    def text(self, program: Programs, coefficients: Floats) -> str:
        return "; ".join(str(self.predicting(f)) for f in self.formulas(program, coefficients))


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
    """Runs programs in float32, and reports their losses in the target's own units.

    With linear scaling, an individual's coefficients are the intercept and the slope of its score.
    """

    def __init__(
        self,
        space: GraphSpace,
        cases: Dataset,
        threads: int,
        objective: Objective,
        linear_scaling: bool,
    ) -> None:
        super().__init__(space, list(cases.columns), threads)
        self.loss, self.measure = objective.loss, objective.loss.measure
        self._cases, self._objective, self._linear_scaling = cases, objective, linear_scaling
        self._lines = Lines(self.machine, cases, objective)

    def score(self, programs: Programs, step: Step) -> Scores:
        if not self._linear_scaling:
            return Scores(self.test(programs, np.empty((len(programs), 0)), step))

        def fit(tape: Tape, _: slice) -> Floats:
            found = self._lines.best(tape)
            found[:, 0] = self._lines.zero_if_exact(tape, found[:, 1:], found[:, 0])
            return found[tape.result_of]

        fitted = self._by_batch(programs, fit)
        return Scores(self._reported(fitted[:, 0]), fitted[:, 1:].copy())

    def test(self, programs: Programs, coefficients: Floats, step: Step) -> Floats:
        lines = self._as_lines(coefficients)

        def losses(tape: Tape, batch: slice) -> Floats:
            # Equal programs share a result, but may have been fitted to different samples.
            found, waiting = np.empty(len(tape.result_of)), np.arange(len(tape.result_of))
            while len(waiting):
                results, wanted = tape.result_of[waiting], lines[batch][waiting]
                tried = np.zeros((tape.results, 2))
                tried[results] = wanted
                means = self._lines.mean_losses(tape, tried)
                found[waiting] = self._lines.zero_if_exact(tape, tried, means)[results]
                is_served = (tried[results].view(np.int64) == wanted.view(np.int64)).all(axis=1)
                waiting = waiting[~is_served]
            return found

        return self._reported(self._by_batch(programs, losses))

    def outputs(self, programs: Programs) -> Floats:
        return self._outputs(programs).astype(np.float64)

    def case_errors(self, programs: Programs, coefficients: Floats) -> Floats:
        lines = self._as_lines(coefficients)
        with np.errstate(all="ignore"):
            scores = lines[:, :1] + lines[:, 1:] * self._outputs(programs)
        return self._objective.kernels.values(scores, self._cases.target)

    def formulas(self, program: Programs, coefficients: Floats) -> tuple[Formula, ...]:
        formula = self._cases.in_own_units(self.space.formula(program, 0))
        is_scaled = self._linear_scaling and np.isfinite(coefficients).all()
        return (formula.affine(*coefficients) if is_scaled else formula,)

    def finalists(self, archive: Archive) -> Finalists:
        """The archive. Lines that the search fitted only roughly are fitted to convergence."""
        members = archive.members
        if self._linear_scaling and not isinstance(self.loss, Squared | Log):
            each = (members.programs.between(i, i + 1) for i in range(len(members)))
            outputs = (self.outputs(program)[0] for program in each)
            lines = np.array(
                list(map(self._lines.converged, outputs, members.coefficients, strict=True))
            )
            archive = attrs.evolve(archive, members=attrs.evolve(members, coefficients=lines))
        return super().finalists(archive)

    def _as_lines(self, coefficients: Floats) -> Floats:
        return coefficients if self._linear_scaling else np.tile([0.0, 1.0], (len(coefficients), 1))

    def _reported(self, losses: Floats) -> Floats:
        """Rounded to what float32 outputs can tell apart, so that equivalent programs tie."""
        if self.loss.for_classes:
            return losses
        unit = self._objective.unit
        with np.errstate(over="ignore"):
            return (losses / unit).astype(np.float32).astype(np.float64) * unit
