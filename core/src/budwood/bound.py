"""What a representation and a fitness become once they are bound to a run's cases."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import attrs
import numpy as np

from budwood.arrays import Floats, Ints
from budwood.errors import BudwoodError
from budwood.programs import Programs
from budwood.step import Step


class Space(ABC):
    """The programs that one run can hold: a representation, given its primitives and inputs."""

    @abstractmethod
    def create(self, count: int, step: Step) -> Programs:
        """Return `count` random programs."""

    @abstractmethod
    def text(self, programs: Programs, index: int) -> str:
        """Print one program."""

    def check(self, programs: Programs) -> None:  # noqa: B027
        """Raise BudwoodError unless these are programs of this space. Compiled code needs that.

        It is called on whatever comes from outside, once the offsets are known to be sound.
        """

    def sizes(self, programs: Programs) -> Ints:
        """The size of each program, as parsimony and the front should count it."""
        return programs.lengths

    def function(self, programs: Programs, index: int) -> Callable[..., float]:
        """One program as a function of its inputs, for a simulator to call."""
        raise BudwoodError("These programs are not formulas. Read program.nodes instead.")

    def keys(self, programs: Programs) -> Ints:
        """A number for each program, which two share only if they are the same program."""
        seen: dict[bytes, int] = {}
        return np.array([seen.setdefault(p.tobytes(), len(seen)) for p in programs], np.intp)

    def distances(self, left: Programs, right: Programs) -> Floats:
        """How unlike `left[i]` is to `right[i]`, from 0 to 1: the share of places that differ."""
        pairs = zip(left, right, strict=True)
        alike = [np.count_nonzero(a[: len(b)] == b[: len(a)]) for a, b in pairs]
        return 1 - np.array(alike, np.float64) / np.maximum(left.lengths, right.lengths)


@attrs.frozen(eq=False)
class Scores:
    """What a fitness found. Lower loss is better; a loss that is not finite ranks last."""

    losses: Floats

    coefficients: Floats | None = None
    """A row of fitted numbers for each program. They travel with it from here on."""

    programs: Programs | None = None
    """The programs as fitting left them, pruned or tuned, to stand in place of those given."""

    exact: bool = True
    """False if the losses are estimates. Estimates are never reused, nor reported as the best."""

    effort: int | None = None
    """Nodes × cases evaluated, if that is less than all of both."""

    evaluations: int | None = None
    """Programs evaluated, if that is fewer than all."""


class Scorer(ABC):
    """A fitness, given its space and its cases."""

    measure: str = "loss"
    """What the loss is called when it is shown."""

    maximised: bool = False
    """True if the loss is a negated score, to be shown in its own sign."""

    is_noisy: bool = False
    """True if no score is ever exact, so that one that is kept must be measured again."""

    is_trusted: ClassVar[bool] = False
    """True to spare the programs that it revises the space's `check`."""

    @property
    def exact_scorer(self) -> Scorer:
        """This scorer or, for a wrapper that estimates, the one that it wraps."""
        return self

    @abstractmethod
    def score(self, programs: Programs, step: Step) -> Scores:
        """Score the programs, fitting coefficients to these cases if the fitness has any."""

    def rescore(self, programs: Programs, step: Step) -> Scores:
        """Score exactly. A fitness whose `score` estimates must override this."""
        return self.score(programs, step)

    def test(self, programs: Programs, coefficients: Floats, step: Step) -> Floats:
        """Exact losses with the coefficients as given. A fitness that fits any must override it."""
        return self.rescore(programs, step).losses

    def case_errors(self, programs: Programs, coefficients: Floats) -> Floats:
        """The error of each program (rows) on each case (columns)."""
        raise BudwoodError("This fitness gives no errors by case, which the selection needs.")

    def outputs(self, programs: Programs) -> Floats:
        """What each program (rows) computes on each case (columns), before any coefficients."""
        raise BudwoodError("This fitness gives no outputs by case, which the recipe needs.")

    def text(self, program: Programs, coefficients: Floats) -> str | None:
        """One program printed with its coefficients, or None to leave it to the space."""
        return None
