"""The primitives of Gagné et al. (2006, table 1) that the engine does not have already.

Their ADD, SUB, MUL, DIV, MXF, MNF and ABS are the engine's add, sub, mul, pdiv, max, min and abs.
"""

import attrs
import numpy as np

from budwood import Cases, Floats, Function, Inputs, PrimitiveSet, RandomConstant, Reduction
from budwood_engine import FUNCTIONS, SUM


def saturate(a: float) -> float:
    """The argument clipped to [-1, 1]: the paper's SLN."""
    return 1.0 if a > 1.0 else -1.0 if a < -1.0 else a


@attrs.frozen
class Exemplar(RandomConstant):
    """A copy of a random training row, as a constant vector: the paper's E."""

    paper = "Gagné et al. 2006"
    vector = True

    def draw(self, count: int, training: Cases, rng: np.random.Generator) -> Floats:
        return rng.integers(len(training), size=count).astype(np.float64)


def _reduction(name: str, summary: str, **parts: str) -> Reduction:
    """One that is made of built-in functions, and so can be exported wherever they can."""
    return Reduction(name, summary, **{role: FUNCTIONS[f].apply for role, f in parts.items()})


PRIMITIVES = (
    Function(saturate),
    SUM,
    _reduction("mean", "The mean of a vector's components: MEA.", fold="add", finish="div"),
    _reduction("largest", "The largest of a vector's components: MXV.", fold="max"),
    _reduction("smallest", "The smallest of a vector's components: MIV.", fold="min"),
    _reduction(
        "norm", "The Euclidean norm of a vector: L2.", each="square", fold="add", finish="sqrt"
    ),
    Inputs("row", "All of the problem's inputs as one vector: X.", vector=True),
    Exemplar,
)

GAGNE = PrimitiveSet(
    "gagne", ("add", "sub", "mul", "pdiv", "max", "min", "abs", *(p.name for p in PRIMITIVES))
)
