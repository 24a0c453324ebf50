"""The `trees` representation and its parameters."""

from typing import Literal

import attrs

from budwood import BudwoodError, Cases, Primitive, Representation, Space, parameter
from budwood_trees.nodes import MOST_NODES


@attrs.frozen
class Trees(Representation):
    """One expression tree for each individual. Depth counts edges: a lone leaf has depth 0."""

    paper = "Koza 1992"
    variation = "subtree"

    max_size: int = parameter(
        500, help="No tree ever has more nodes.", at_least=1, at_most=MOST_NODES
    )
    max_depth: int = parameter(17, help="No tree is ever deeper.", at_least=0, at_most=MOST_NODES)
    initialiser: Literal["ramped", "full", "grow"] = parameter(
        "ramped", help="full, grow, or ramped for half of each."
    )
    initial_depths: tuple[int, ...] = parameter(
        (2, 6), help="The depth of the first trees, or the least and greatest, in equal shares."
    )
    function_share: float | None = parameter(
        None,
        help="The chance that grow places a function; by default their share of the primitives.",
        at_least=0,
        at_most=1,
    )
    unique: bool = parameter(False, help="Draw again for first trees that repeat another.")

    def __attrs_post_init__(self) -> None:
        depths = self.initial_depths
        if len(depths) not in (1, 2) or not 0 <= depths[0] <= depths[-1] <= MOST_NODES:
            raise BudwoodError(f"initial_depths must be a depth or a rising pair, not {depths}.")

    def bind(self, primitives: tuple[Primitive, ...], training: Cases) -> Space:
        from budwood_trees.space import TreeSpace

        return TreeSpace(self, primitives, training)
