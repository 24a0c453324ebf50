"""How bit strings are made, printed and bred."""

import attrs
import numpy as np

from budwood import Offspring, Plan, Programs, Representation, Space, Variation, parameter


@attrs.frozen
class Bits(Representation):
    """Strings of a fixed number of bits."""

    variation = "cross-and-flip"

    length: int = parameter(40, help="Bits in a string.", at_least=1)

    def bind(self, primitives, training):
        return BitSpace(self.length)


@attrs.frozen
class BitSpace(Space):
    length: int

    def create(self, count, step):
        return Programs.of(step.rng.integers(2, size=(count, self.length), dtype=np.uint8))

    def text(self, programs, index):
        return "".join(map(str, programs[index]))


def as_rows(programs):
    return programs.nodes.reshape(len(programs), -1)


@attrs.frozen
class CrossAndFlip(Variation):
    """One-point crossover of two parents, and then a few bits flipped."""

    flips: float = parameter(1.0, help="Bits flipped in a child, on average.", at_least=0)

    def plan(self, children, step):
        return Plan(operators=np.zeros(children, np.intp), parents=2 * children)

    def apply(self, plan, population, parents, step):
        rows = as_rows(population.programs)
        mothers, fathers = rows[parents[::2]], rows[parents[1::2]]
        count, length = mothers.shape
        cuts = step.rng.integers(length, size=(count, 1))
        children = np.where(np.arange(length) < cuts, mothers, fathers)
        flipped = step.rng.random(children.shape) < self.flips / length
        return Offspring(Programs.of(children ^ flipped))
