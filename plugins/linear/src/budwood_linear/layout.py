"""How a program is stored: its instructions in the order that they run."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import Ints

INSTRUCTION = np.dtype(
    [("function", "i4"), ("destination", "i2"), ("symbols", "i2", 3), ("values", "f4", 3)]
)
"""`destination = function(operands)`. The function indexes the space's primitives. An operand is a
symbol and a value: REGISTER and its number, or a terminal and its constant or the index of its
input. Operands that the function does not take are zero."""

TERMINAL = np.dtype([("symbol", "i4"), ("value", "f4")])

REGISTER = -1

OUTPUT = 0
"""The register that holds the result."""

type Code = NDArray[Any]

CROSSOVER, INSERT, DELETE, CHANGE, CONSTANT, REPRODUCTION = range(6)
"""The operators of the variation `instructions`, as a plan numbers them."""


class Grammar(NamedTuple):
    """What compiled code may build programs from, and within which limits."""

    arities: Ints
    functions: Ints
    is_number: NDArray[np.bool_]
    """For each symbol, whether it is a constant that noise can be added to."""
    inputs: NDArray[Any]
    constants: NDArray[Any]
    """Freshly drawn, and empty if the primitives include none."""
    registers: int
    register_share: float
    constant_share: float
    max_length: int
    max_size: int
