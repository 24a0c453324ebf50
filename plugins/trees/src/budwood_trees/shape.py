"""The limits on trees, and how the first ones are drawn."""

from typing import Literal

import attrs

from budwood import BudwoodError, parameter
from budwood_trees.nodes import MOST_NODES


@attrs.frozen
class Shape:
    """The parameters of the representation `trees`."""

    max_size: int = parameter(
        500, help="No tree ever has more nodes.", at_least=1, at_most=MOST_NODES
    )
    max_depth: int = parameter(17, help="No tree is ever deeper.", at_least=0, at_most=MOST_NODES)
    initialiser: Literal["ramped", "full", "grow", "ptc1", "ptc2", "uniform"] = parameter(
        "ramped",
        help="By depth: full, grow, or ramped for half of each. By size: ptc1, ptc2 or uniform.",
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
    initial_sizes: tuple[int, ...] = parameter(
        (3, 31), help="The size of the first trees, or the least and greatest; ptc1 takes the mean."
    )
    size_weights: tuple[float, ...] = parameter(
        (), help="The relative chance of each initial size, from the least up; by default equal."
    )
    initial_weights: tuple[str, ...] = parameter(
        (), help="Primitives that the first trees draw more often than others, as in add:3,mul:2."
    )

    def __attrs_post_init__(self) -> None:
        depths, sizes, weights = self.initial_depths, self.initial_sizes, self.size_weights
        if len(depths) not in (1, 2) or not 0 <= depths[0] <= depths[-1] <= MOST_NODES:
            raise BudwoodError(f"initial_depths must be a depth or a rising pair, not {depths}.")
        if len(sizes) not in (1, 2) or not 1 <= sizes[0] <= sizes[-1] <= MOST_NODES:
            raise BudwoodError(f"initial_sizes must be a size or a rising pair, not {sizes}.")
        wanted = sizes[-1] - sizes[0] + 1
        if weights and (len(weights) != wanted or min(weights) < 0 or not any(weights)):
            raise BudwoodError(
                f"size_weights must be {wanted} numbers, one for each size from {sizes[0]} to "
                f"{sizes[-1]}, none negative and not all 0."
            )
