"""The built-in primitives. Each is plain Python, and is compiled exactly as a user's would be.

Where a function is undefined, as `div` is at zero, it gives NaN, and every function passes on a NaN
that it reads. So the program ranks last, and an exported formula behaves alike under SQL's NULL and
a spreadsheet's error values. The protected forms have names of their own.
"""

import math

import attrs
import numpy as np

from budwood import Cases, Floats, Function, Inputs, PrimitiveSet, RandomConstant, parameter


def add(a: float, b: float) -> float:
    """Sum."""
    return a + b


def sub(a: float, b: float) -> float:
    """Difference."""
    return a - b


def mul(a: float, b: float) -> float:
    """Product."""
    return a * b


def div(a: float, b: float) -> float:
    """Quotient, unprotected."""
    return a / b if b != 0.0 else math.nan


def pdiv(a: float, b: float) -> float:
    """Protected quotient: 1 where the divisor's magnitude is under 0.001."""
    return 1.0 if abs(b) < 0.001 else a / b


def aq(a: float, b: float) -> float:
    """Analytic quotient, a / sqrt(1 + b²), which has no pole."""
    return a / math.sqrt(1.0 + b * b)


def pow_(a: float, b: float) -> float:
    """Power. It is the one built-in function that runs without vector instructions."""
    power = math.pow(a, b)
    return power if math.isfinite(power) and a == a and b == b else math.nan


def neg(a: float) -> float:
    """Negation."""
    return -a


def square(a: float) -> float:
    """Square."""
    return a * a


def min_(a: float, b: float) -> float:
    """The lesser of two."""
    lesser = a if a < b else b
    return lesser if a == a else a


def max_(a: float, b: float) -> float:
    """The greater of two."""
    greater = a if a > b else b
    return greater if a == a else a


def abs_(a: float) -> float:
    """Magnitude."""
    return abs(a)


def sqrt(a: float) -> float:
    """Square root, unprotected."""
    return math.sqrt(a)


def psqrt(a: float) -> float:
    """Protected square root: that of the magnitude."""
    return math.sqrt(abs(a))


def exp(a: float) -> float:
    """Exponential; undefined from 709, where it nears the largest float64."""
    return math.exp(a) if a < 709.0 else math.nan


def log(a: float) -> float:
    """Natural logarithm, unprotected."""
    return math.log(a) if a > 0.0 else math.nan


def plog(a: float) -> float:
    """Protected logarithm: that of the magnitude, and 0 where the magnitude is under 0.001."""
    return 0.0 if abs(a) < 0.001 else math.log(abs(a))


def sin(a: float) -> float:
    """Sine."""
    return math.sin(a)


def cos(a: float) -> float:
    """Cosine."""
    return math.cos(a)


def tanh(a: float) -> float:
    """Hyperbolic tangent."""
    return math.tanh(a)


def gt(a: float, b: float) -> float:
    """1 if a is greater than b, else 0."""
    return 1.0 if a > b else 0.0 if a <= b else math.nan


def lt(a: float, b: float) -> float:
    """1 if a is less than b, else 0."""
    return gt(b, a)


def if_(condition: float, then: float, otherwise: float) -> float:
    """The second argument if the first is true (above zero), else the third."""
    return then if condition > 0.0 else otherwise if condition <= 0.0 else math.nan


def and_(a: float, b: float) -> float:
    """True if both are."""
    return gt(min_(a, b), 0.0)


def or_(a: float, b: float) -> float:
    """True if either is."""
    return gt(max_(a, b), 0.0)


def not_(a: float) -> float:
    """True if its argument is not."""
    return 1.0 - gt(a, 0.0)


def nand(a: float, b: float) -> float:
    """True unless both are."""
    return not_(and_(a, b))


def nor(a: float, b: float) -> float:
    """True if neither is."""
    return not_(or_(a, b))


def xor(a: float, b: float) -> float:
    """True if exactly one is."""
    return abs(gt(a, 0.0) - gt(b, 0.0))


@attrs.frozen
class Constant(RandomConstant):
    """A number drawn uniformly when it enters a program."""

    low: float = parameter(-1.0, help="One end of the range.", at_least=-1e30, at_most=1e30)
    high: float = parameter(1.0, help="The other end.", at_least=-1e30, at_most=1e30)

    def draw(self, count: int, training: Cases, rng: "np.random.Generator") -> Floats:
        return self.low + (self.high - self.low) * rng.random(count)


VARIABLES = Inputs("variables", "One terminal for each of the problem's inputs.")

_INFIX = {add: "+", sub: "-", mul: "*", div: "/", pow_: "^", gt: ">", lt: "<"}
_CALLED_BY_NAME = (
    *(pdiv, aq, neg, square, min_, max_, abs_, sqrt, psqrt, exp, log, plog, sin, cos, tanh),
    *(if_, and_, or_, not_, nand, nor, xor),
)

FUNCTIONS = {
    function.name: function
    for function in (
        *(Function(apply, infix=infix) for apply, infix in _INFIX.items()),
        *map(Function, _CALLED_BY_NAME),  # type: ignore[arg-type]
    )
}
"""The built-in functions by name."""

SETS = (
    PrimitiveSet("arithmetic", ("add", "sub", "mul", "pdiv")),
    PrimitiveSet("transcendental", ("exp", "plog", "sin", "cos")),
    PrimitiveSet("logic", ("and", "or", "nand", "nor")),
)
