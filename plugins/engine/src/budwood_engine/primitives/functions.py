"""The built-in functions. Each is plain Python, and is compiled exactly as a user's would be.

Where a function is undefined, as `div` is at zero, it gives NaN, and every function passes on a NaN
that it reads. So the program ranks last, and an exported formula behaves alike under SQL's NULL and
a spreadsheet's error values. The protected forms have names of their own.

A function that states its slopes is *basic*. Any other is defined by the basic ones that it calls.
"""

from budwood import Function, PrimitiveSet
from budwood_engine.primitives import arithmetic, logic, transcendental

FUNCTIONS: frozendict[str, Function] = frozendict(
    (value.primitive.name, value.primitive)
    for module in (arithmetic, transcendental, logic)
    for value in vars(module).values()
    if hasattr(value, "primitive")
)
"""The built-in functions by name."""

SETS = (
    PrimitiveSet("arithmetic", ("add", "sub", "mul", "pdiv")),
    PrimitiveSet("transcendental", ("exp", "plog", "sin", "cos")),
    PrimitiveSet("logic", ("and", "or", "nand", "nor")),
)


def is_built_in(primitive: object) -> bool:
    """False for a user's function, whatever it is called."""
    return isinstance(primitive, Function) and FUNCTIONS.get(primitive.name) == primitive
