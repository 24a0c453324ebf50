"""Scored programs, and the evaluator that scores them."""

from typing import Any, Self

import attrs
import numpy as np

from budwood.arrays import Floats, Ints
from budwood.bound import Scorer, Scores, Space
from budwood.cases import Cases
from budwood.errors import BudwoodError
from budwood.programs import Programs
from budwood.step import Step


@attrs.frozen(eq=False)
class Population:
    """Programs with their scores. Every loss is finite or +inf, so plain comparisons are safe."""

    programs: Programs
    losses: Floats
    sizes: Ints
    coefficients: Floats
    exact: bool
    evaluator: Evaluator = attrs.field(repr=False)

    def __len__(self) -> int:
        return len(self.losses)

    def take(self, indices: Ints) -> Self:
        return type(self)(
            self.programs.take(indices),
            self.losses[indices],
            self.sizes[indices],
            self.coefficients.take(indices, axis=0),
            self.exact,
            self.evaluator,
        )

    def join(self, other: Self) -> Self:
        return type(self)(
            self.programs.join(other.programs),
            np.concatenate((self.losses, other.losses)),
            np.concatenate((self.sizes, other.sizes)),
            np.concatenate((self.coefficients, other.coefficients)),
            self.exact and other.exact,
            self.evaluator,
        )

    def fittest(self, count: int) -> Ints:
        """Indices of the `count` individuals of lowest loss, the smaller first among equals."""
        worst_wanted = np.partition(self.losses, count - 1)[count - 1]
        contenders: Ints = (self.losses <= worst_wanted).nonzero()[0]
        order: Ints = np.lexsort((self.sizes[contenders], self.losses[contenders]))
        return contenders[order[:count]]

    def rescored(self, step: Step) -> Population:
        """These individuals with exact losses. It costs nothing if they have them already."""
        return self if self.exact else self.evaluator.score(self.programs, step, exactly=True)

    def text(self, index: int) -> str:
        """One individual, printed with its coefficients."""
        program = self.programs.take(np.array([index]))
        printed = self.evaluator.scorer.text(program, self.coefficients[index])
        return printed or self.evaluator.space.text(program, 0)

    def keys(self) -> Ints:
        """A number for each individual, shared by those that are the same program."""
        return self.evaluator.space.keys(self.programs)

    def distances(self, other: Population) -> Floats:
        """How unlike each individual is to the one at the same index of `other`, from 0 to 1."""
        return self.evaluator.space.distances(self.programs, other.programs)

    def case_errors(self) -> Floats:
        """The error of each individual (rows) on each case (columns)."""
        return _worst_if_not_finite(
            self.evaluator.scorer.case_errors(self.programs, self.coefficients)
        )


@attrs.frozen(eq=False)
class Offspring:
    """The children: new programs, and indices of the individuals that pass on unchanged."""

    programs: Programs
    copies: Ints = attrs.field(factory=lambda: np.empty(0, np.intp))


@attrs.define
class Work:
    """The nominal work of a run so far, whatever the evaluator saved by sharing."""

    evaluations: int = 0
    """Programs scored on the training cases."""

    effort: int = 0
    """Nodes × cases, held-out ones included (Gagné et al. 2006)."""


@attrs.frozen(eq=False)
class Evaluator:
    """Scores programs on one set of cases, and counts the work."""

    space: Space
    scorer: Scorer
    cases: Cases
    work: Work = attrs.field(factory=Work)

    def score(self, programs: Programs, step: Step, *, exactly: bool = False) -> Population:
        scores = (self.scorer.rescore if exactly else self.scorer.score)(programs, step)
        if scores.programs is not None and not self.scorer.is_trusted:
            self.check(scores.programs, "The fitness")
        programs = programs if scores.programs is None else scores.programs
        sizes = self.space.sizes(programs)
        self._count(scores, sizes)
        losses = _worst_if_not_finite(scores.losses)
        if losses.shape != sizes.shape:
            raise BudwoodError(f"The fitness gave {losses.size} losses for {len(sizes)} programs.")
        fitted = np.empty((len(sizes), 0)) if scores.coefficients is None else scores.coefficients
        return Population(programs, losses, sizes, fitted, scores.exact, self)

    def check(self, programs: Programs, source: str) -> None:
        """Make sure that programs from outside are safe to run. `source` starts the message."""
        nodes, offsets = programs.nodes, programs.offsets
        try:
            if not all(isinstance(a, np.ndarray) and a.ndim for a in (nodes, offsets)):
                raise BudwoodError("its nodes and offsets are not arrays.")
            is_whole = offsets.ndim == 1 and offsets.dtype.kind == "i" and len(offsets)
            if not (is_whole and (offsets[0], offsets[-1]) == (0, len(nodes))):
                raise BudwoodError("its offsets are not whole numbers from 0 to the last node.")
            if (programs.lengths < 0).any():
                raise BudwoodError("its offsets do not rise.")
            if len(programs):
                self.space.check(programs)
        except BudwoodError as error:
            raise BudwoodError(f"{source} gave a malformed program: {error}") from error

    def score_offspring(self, offspring: Offspring, parents: Population, step: Step) -> Population:
        """Score the children. Copies keep their scores, unless those were estimates."""
        copies = parents.take(offspring.copies)
        if not parents.exact:
            return self.score(offspring.programs.join(copies.programs), step)
        if not len(offspring.programs):
            return copies
        return self.score(offspring.programs, step).join(copies)

    def test(self, population: Population, step: Step) -> Floats:
        """Losses on these cases of individuals that were fitted on others. Nothing is refitted."""
        self.work.effort += int(population.sizes.sum()) * len(self.cases)
        losses = self.scorer.test(population.programs, population.coefficients, step)
        return _worst_if_not_finite(losses)

    def _count(self, scores: Scores, sizes: Ints) -> None:
        in_full = int(sizes.sum()) * len(self.cases)
        self.work.effort += in_full if scores.effort is None else scores.effort
        self.work.evaluations += len(sizes) if scores.evaluations is None else scores.evaluations


def _worst_if_not_finite(losses: Any) -> Floats:
    return np.where(np.isfinite(losses), losses, np.float64(np.inf))
