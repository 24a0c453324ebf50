"""The `supply` rule for the size of a population."""

import logging

import attrs

from budwood import BudwoodError, Sizing, Space, Step, parameter
from budwood_supply.checks import MOST_ORDER, check_partitions, check_risk
from budwood_supply.order import PAPER, Blocks

MOST_FRAGMENT_ORDER = 3
_FRAGMENT_ORDER = 2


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
        help="Nodes in a fragment: 1, 2 (the default) or 3. On ORDER, pairs in a schema.",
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
        finding = f"A population of {needed:,} holds {blocks}, at a risk of {self.risk:g}."
        if needed > self.most:
            raise BudwoodError(
                f"{finding} That is above most={self.most:,} of 'supply'. Raise most, lower order, "
                "or start from larger trees; `budwood supply fragments` shows what is scarce."
            )
        logging.getLogger("budwood.supply").info(finding)
        return max(needed, self.least)

    def needed(self, space: Space, step: Step) -> tuple[int | None, str]:
        """The size before `least` and `most`, or None if none suffices; and what it supplies."""
        from budwood_supply.survey import size_for_fragments, size_for_schemas

        if isinstance(problem := getattr(space, "training", None), Blocks):
            order = self.order or problem.order
            check_partitions(2 * problem.pairs, order)
            size = size_for_schemas(space, order, problem.pairs // order, self.risk, step)
            return size, f"every schema of order {order}"
        order = self.order or _FRAGMENT_ORDER
        if order > MOST_FRAGMENT_ORDER:
            raise BudwoodError(
                f"The order of 'supply' counts the nodes of a fragment: 1, 2 or 3, not {order}."
            )
        size = size_for_fragments(space, order, self.risk, step)
        return size, f"every fragment of up to {order} nodes" if order > 1 else "every primitive"
