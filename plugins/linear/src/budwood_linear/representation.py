"""The `linear` representation and its parameters."""

import attrs

from budwood import Cases, Primitive, Representation, Space
from budwood_linear.shape import Shape
lazy from budwood_linear.space import LinearSpace


@attrs.frozen
class Linear(Shape, Representation):
    """A list of instructions for a register machine, whose result is left in r[0].

    A program's size is that of its formula, in which a result counts each time that it is used.
    """

    paper = "Brameier and Banzhaf 2007"
    variation = "instructions"

    def bind(self, primitives: tuple[Primitive, ...], training: Cases) -> Space:
        return LinearSpace(self, primitives, training)
