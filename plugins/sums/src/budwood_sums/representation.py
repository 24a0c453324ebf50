"""The `sums` representation and its parameters."""

import attrs

from budwood import (
    BudwoodError,
    Cases,
    Primitive,
    Representation,
    Space,
    parameter,
)
from budwood_engine import Dataset
lazy from budwood_sums.space import SumSpace


@attrs.frozen
class Sums(Representation):
    """An intercept plus weighted trees; with more than two classes, one such sum for each."""

    variation = "edits"

    max_size: int = parameter(
        60, help="The most nodes in a sum as it prints, weights included.", at_least=1, at_most=1000
    )
    max_term_size: int = parameter(25, help="The most nodes in a term.", at_least=1, at_most=1000)
    start: str | None = parameter(
        None, help="A formula for a quarter of the first generation; for many classes, a line each."
    )

    def bind(self, primitives: tuple[Primitive, ...], training: Cases) -> Space:
        if not isinstance(training, Dataset):
            raise BudwoodError("The representation 'sums' needs numeric inputs and a target.")
        return SumSpace(primitives, training, self.max_size, self.max_term_size, self.start)
