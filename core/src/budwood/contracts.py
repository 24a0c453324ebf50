"""What a component of each kind must do. Every method handles a whole population at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from budwood.arrays import Floats, Ints
from budwood.cases import Cases
from budwood.component import Component, summary_of
from budwood.errors import BudwoodError
from budwood.primitives import Primitive
from budwood.programs import Programs
from budwood.step import Step

if TYPE_CHECKING:
    from budwood.archive import Archive
    from budwood.population import Evaluator, Population
    from budwood.run import Run
    from budwood.state import State


class Space(ABC):
    """The programs that one run can hold: a representation, given its primitives and inputs."""

    @abstractmethod
    def create(self, count: int, step: Step) -> Programs:
        """Return `count` random programs."""

    @abstractmethod
    def text(self, programs: Programs, index: int) -> str:
        """Print one program."""

    def sizes(self, programs: Programs) -> Ints:
        """The size of each program, as parsimony and the front should count it."""
        return programs.lengths

    def keys(self, programs: Programs) -> Ints:
        """A number for each program, which two share only if they are the same program."""
        seen: dict[bytes, int] = {}
        return np.array([seen.setdefault(p.tobytes(), len(seen)) for p in programs], np.intp)

    def distances(self, left: Programs, right: Programs) -> Floats:
        """How unlike `left[i]` is to `right[i]`, from 0 to 1: the share of places that differ."""
        pairs = zip(left, right, strict=True)
        alike = [np.count_nonzero(a[: len(b)] == b[: len(a)]) for a, b in pairs]
        return 1 - np.array(alike, np.float64) / np.maximum(left.lengths, right.lengths)


class Representation(Component, ABC):
    """How programs are stored, created, measured and printed."""

    variation: ClassVar[str | None] = None
    """The variation that a recipe uses when it names none."""

    @abstractmethod
    def bind(self, primitives: tuple[Primitive, ...], training: Cases) -> Space:
        """Called once a run. Raise BudwoodError for primitives that these programs cannot hold."""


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


class Fitness(Component, ABC):
    """Programs in, losses out."""

    @abstractmethod
    def bind(self, space: Space, cases: Cases, threads: int) -> Scorer:
        """Called for each set of cases. Raise BudwoodError for a pairing that cannot work."""


class Ranking(Component, ABC):
    """Which of two individuals is the better, apart from how they are sampled."""

    @abstractmethod
    def rank(self, population: Population, step: Step) -> Ints:
        """A rank for each individual: 0 for the best, equal for ties, with no gaps."""


class Selection(Component, ABC):
    """Which individuals become parents."""

    @abstractmethod
    def select(self, population: Population, ranks: Ints, count: int, step: Step) -> Ints:
        """Indices of exactly `count` parents, in random order: neighbours may be mated."""


@attrs.frozen(eq=False)
class Plan:
    """An operator for each child, numbered as the variation likes, and the parents they need."""

    operators: Ints
    parents: int


@attrs.frozen(eq=False)
class Offspring:
    """The children: new programs, and indices of the individuals that pass on unchanged."""

    programs: Programs
    copies: Ints = attrs.field(factory=lambda: np.empty(0, np.intp))


class Variation(Component, ABC):
    """How children are made from parents."""

    @abstractmethod
    def plan(self, children: int, step: Step) -> Plan:
        """Draw the operators first, so that selection is called once, for all the parents."""

    @abstractmethod
    def apply(self, plan: Plan, population: Population, parents: Ints, step: Step) -> Offspring:
        """Make one child for each operator of the plan, using up `parents` in order."""


class Survival(Component, ABC):
    """Who is in the next generation."""

    @abstractmethod
    def children_wanted(self, population: Population) -> int:
        """How many children to make this generation."""

    @abstractmethod
    def survive(self, population: Population, children: Population, step: Step) -> Population:
        """Return the next generation."""


class BestOfRun(Component, ABC):
    """Which program a run returns."""

    def hold_out(self, strata: Ints, step: Step) -> Ints:
        """Positions of the cases to keep from the search. Called before anything sees a case."""
        return np.empty(0, np.intp)

    @abstractmethod
    def update(
        self,
        archive: Archive | None,
        population: Population,
        held_out: Evaluator | None,
        step: Step,
    ) -> Archive:
        """Take in one generation. `archive` is None for the first."""


class Observer(Component):
    """Watches a run, and may stop it."""

    def start(self, run: Run) -> None:
        """Called once, when the run is set up or resumed."""

    def observe(self, state: State, step: Step) -> str | None:
        """Called after each generation; may add to `state.history[-1]`. A reason stops the run."""
        return None

    def finish(self, state: State) -> None:
        """Called once when the run ends, for whatever reason."""


class Sizing(Component, ABC):
    """A rule that gives the population size."""

    @abstractmethod
    def size(self, space: Space, step: Step) -> int:
        """Called once, before the first generation. The stored recipe keeps the number."""


@attrs.frozen
class Preset:
    """Recipe settings under a name. A `preset` among the settings is the one that this extends."""

    name: str
    summary: str
    settings: Mapping[str, Any]
    paper: str = ""


@attrs.frozen
class Command:
    """A command: a function with Typer's annotations, or a mapping of such by sub-command name."""

    name: str
    run: Callable[..., None] | Mapping[str, Callable[..., None] | Command]
    summary: str = attrs.field(default=attrs.Factory(lambda c: summary_of(c.run), takes_self=True))
    paper: str = ""
