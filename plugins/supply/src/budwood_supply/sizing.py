"""The `supply` rule for the size of a population."""

import logging

import attrs

from budwood import BudwoodError, Sizing, Space, Step, parameter
from budwood_supply.blocks import Blocks
from budwood_supply.checks import MOST_ORDER, check_partitions, check_risk
from budwood_supply.order import PAPER
lazy from budwood_supply.survey import size_for_fragments, size_for_schemas

FRAGMENT_ORDERS = {
    1: "every primitive",
    2: "every fragment of up to 2 nodes that the initialiser makes",
    3: "every fragment of up to 3 nodes that the initialiser makes",
}


@attrs.frozen
class Supply(Sizing):
    """The least population whose first generation holds every building block: a floor.

    On the ORDER problems the blocks are the schemas of all partitions. On any other they are the
    labelled tree fragments that the initialiser makes.
    """

    paper = PAPER

    risk: float = parameter(
        0.05, help="The chance that any building block is missing.", above=0, below=1
    )
    order: int | None = parameter(
        None,
        help="Nodes in a fragment, up to 3; by default 2, or 1 if 2 would take more than most. "
        "On ORDER, pairs in a schema; by default the problem's.",
        at_least=1,
        at_most=MOST_ORDER,
    )
    least: int = parameter(2, help="Never give a smaller population.", at_least=1)
    most: int = parameter(100_000, help="Refuse to give a larger population.", at_least=1)

    def __attrs_post_init__(self) -> None:
        check_risk(self.risk)
        if self.least > self.most:
            raise BudwoodError(f"least ({self.least:,}) of 'supply' is above most ({self.most:,}).")

    def size(self, space: Space, step: Step) -> int:
        needed, blocks = self.needed(space, step)
        if needed is None:
            raise BudwoodError(
                f"No population holds {blocks}: the first trees are too small to hold any. "
                "Raise initial_depths or initial_sizes, or lower the order of 'supply'."
            )
        finding = f"At a risk of {self.risk:g}, a population of {needed:,} holds {blocks}."
        if needed > self.most:
            raise BudwoodError(
                f"{finding} That is above most={self.most:,} of 'supply'. Raise most, lower order, "
                "or start from larger trees; `budwood supply fragments` shows what is scarce."
            )
        logging.getLogger("budwood.supply").info(finding)
        return max(needed, self.least)

    def needed(self, space: Space, step: Step) -> tuple[int | None, str]:
        """The size, or None if none suffices, and the building blocks that it supplies."""
        if isinstance(problem := getattr(space, "training", None), Blocks):
            order = self.order or problem.order
            check_partitions(2 * problem.pairs, order)
            size = size_for_schemas(space, order, problem.pairs // order, self.risk, step)
            return size, f"every schema of order {order}"
        order = self.order or 2
        if order not in FRAGMENT_ORDERS:
            raise BudwoodError(
                f"The order of 'supply' counts the nodes of a fragment: 1, 2 or 3, not {order}."
            )
        size = size_for_fragments(space, order, self.risk, step)
        if self.order is None and size is not None and size > self.most:
            blocks = f"{FRAGMENT_ORDERS[1]} (fragments of 2 nodes would take {size:,})"
            return size_for_fragments(space, 1, self.risk, step), blocks
        return size, FRAGMENT_ORDERS[order]
