"""What a component of each kind must do. Every method handles a whole population at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import attrs
import numpy as np

from budwood.archive import Archive
from budwood.arrays import Ints
from budwood.bound import Scorer, Space
from budwood.cases import Cases, Scaling
from budwood.component import Component, summary_of
from budwood.population import Evaluator, Offspring, Population
from budwood.primitives import Primitive
from budwood.state import State
from budwood.step import Step


class Problem(Component):
    """What is to be solved: a source of fitness cases."""

    preset: ClassVar[str | None] = None
    """The preset that a recipe starts from when it names none."""

    preset_package: ClassVar[str | None] = None
    """The distribution that offers that preset, if it is not this problem's own."""

    def strata(self) -> Ints:
        """A group for each row, to be spread evenly over splits: its class, or else 0."""
        return np.zeros(1, np.intp)

    def originals(self) -> Ints | None:
        """If any rows are copies: for each row, the first that it equals. No split parts them."""
        return None

    def cases(self, rows: Ints, training: Ints, scaling: Scaling) -> Cases:
        """The cases of `rows`. Scaling and filling in may learn from the `training` rows only."""
        return Cases()

    def fingerprint(self) -> str:
        """A digest of any data that the parameters do not determine, such as a file's content."""
        return ""


class Representation(Component, ABC):
    """How programs are stored, created, measured and printed."""

    variation: ClassVar[str | None] = None
    """The variation that a recipe uses when it names none."""

    @abstractmethod
    def bind(self, primitives: tuple[Primitive, ...], training: Cases) -> Space:
        """Called once a run. Raise BudwoodError for primitives that these programs cannot hold."""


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

    def start(self, run: Any) -> None:
        """Called once with the `Run`, when that is set up or resumed."""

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
