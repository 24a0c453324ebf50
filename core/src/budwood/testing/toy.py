"""A run that needs only the core: strings of bits, of several lengths, that should match a target.

It has cases, classes, ties and errors by case, so that any general component can be tried on it.
"""

from typing import Self

import attrs
import numpy as np

from budwood.arrays import Floats, Ints
from budwood.bound import Scorer, Scores, Space
from budwood.cases import Cases, Scaling
from budwood.contracts import Fitness, Plan, Problem, Representation, Variation
from budwood.population import Offspring, Population
from budwood.primitives import Primitive
from budwood.programs import Programs
from budwood.step import Step

_TARGET = np.arange(30) % 2


@attrs.frozen(eq=False)
class Places(Cases):
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Ints) -> Self:
        return type(self)(self.rows[rows])


@attrs.frozen
class Target(Problem):
    """Each case is one place in the target."""

    def strata(self) -> Ints:
        return _TARGET.copy()

    def cases(self, rows: Ints, training: Ints, scaling: Scaling) -> Cases:
        return Places(rows)


class Strings(Space):
    def create(self, count: int, step: Step) -> Programs:
        lengths = step.rng.integers(3, 12, count)
        return Programs.of(step.rng.integers(2, size=length) for length in lengths)

    def text(self, programs: Programs, index: int) -> str:
        return "".join(map(str, programs[index]))


@attrs.frozen
class Bits(Representation):
    """Strings of 3 to 11 bits."""

    def bind(self, primitives: tuple[Primitive, ...], training: Cases) -> Space:
        return Strings()


@attrs.frozen(eq=False)
class Mismatches(Scorer):
    rows: Ints

    def outputs(self, programs: Programs) -> Floats:
        places = programs.offsets[:-1, None] + self.rows % programs.lengths[:, None]
        return np.asarray(programs.nodes[places], np.float64)

    def case_errors(self, programs: Programs, coefficients: Floats) -> Floats:
        return np.asarray(abs(self.outputs(programs) - _TARGET[self.rows]))

    def score(self, programs: Programs, step: Step) -> Scores:
        return Scores(self.case_errors(programs, np.empty(0)).mean(axis=1))


@attrs.frozen
class Match(Fitness):
    """The share of places at which the string, repeated, differs from the target."""

    def bind(self, space: Space, cases: Cases, threads: int) -> Scorer:
        return Mismatches(cases.rows if isinstance(cases, Places) else np.arange(len(_TARGET)))


@attrs.frozen
class Flip(Variation):
    """Flip a tenth of the bits."""

    def plan(self, children: int, step: Step) -> Plan:
        return Plan(np.zeros(children, np.intp), children)

    def apply(self, plan: Plan, population: Population, parents: Ints, step: Step) -> Offspring:
        taken = population.programs.take(parents)
        flips = step.rng.random(len(taken.nodes)) < 0.1
        return Offspring(Programs(taken.nodes ^ flips, taken.offsets))


SETTINGS = {
    "problem": Target(),
    "representation": Bits(),
    "variation": Flip(),
    "fitness": Match(),
}
