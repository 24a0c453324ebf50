"""Programs for a register machine.

The names here import no numba. `budwood_linear.space`, which does, is public too.
"""

from budwood_linear.layout import INSTRUCTION, REGISTER
from budwood_linear.representation import Linear
from budwood_linear.variation import Instructions

__all__ = ["INSTRUCTION", "REGISTER", "Instructions", "Linear"]
