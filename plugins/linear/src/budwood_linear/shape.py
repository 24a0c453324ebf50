"""The register machine's limits, and how its first programs are drawn."""

import attrs

from budwood import BudwoodError, parameter


@attrs.frozen
class Shape:
    """The parameters of the representation `linear`."""

    max_size: int = parameter(
        500, help="No program's formula ever has more nodes.", at_least=4, at_most=10_000
    )
    max_length: int = parameter(
        100, help="No program has more instructions, dead or not.", at_least=1, at_most=10_000
    )
    registers: int = parameter(
        16, help="Registers that can be written. Inputs cannot be.", at_least=1, at_most=256
    )
    initial_lengths: tuple[int, ...] = parameter(
        (10, 30), help="The length of the first programs, or the least and greatest."
    )
    register_share: float = parameter(
        0.7, help="The chance that a new operand is a register.", at_least=0, at_most=1
    )
    constant_share: float = parameter(
        0.25, help="The chance that any other is a constant, not an input.", at_least=0, at_most=1
    )

    def __attrs_post_init__(self) -> None:
        lengths = self.initial_lengths
        if len(lengths) not in (1, 2) or not 1 <= lengths[0] <= lengths[-1]:
            raise BudwoodError(f"initial_lengths must be a length or a rising pair, not {lengths}.")
