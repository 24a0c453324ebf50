"""The `trees` representation and its parameters."""

import attrs

from budwood import Cases, Primitive, Representation, Space
from budwood_trees.shape import Shape
lazy from budwood_trees.space import TreeSpace


@attrs.frozen
class Trees(Shape, Representation):
    """One expression tree for each individual. Depth counts edges: a lone leaf has depth 0."""

    paper = "Koza 1992; Luke 2000"
    variation = "subtree"

    def bind(self, primitives: tuple[Primitive, ...], training: Cases) -> Space:
        return TreeSpace(self, primitives, training)
