"""The primitives of Gagné et al. (2006, table 1) that the engine does not have already.

Their ADD, SUB, MUL, DIV, MXF, MNF and ABS are the engine's add, sub, mul, pdiv, max, min and abs.
"""

import attrs
import numpy as np

from budwood import Cases, Floats, Function, Inputs, PrimitiveSet, RandomConstant, Reduction
from budwood_engine import FUNCTIONS, SUM, Dataset

_PROTOTYPES = 512
_ROWS_IN_A_PROTOTYPE = 5
_BLUR = 0.2
"""In deviations of each column. Without it, the mean of equal rows would be those rows."""


def saturate(a: float) -> float:
    """The argument clipped to [-1, 1]: the paper's SLN."""
    return 1.0 if a > 1.0 else -1.0 if a < -1.0 else a


@attrs.frozen
class Exemplar(RandomConstant):
    """A copy of a random training row, as a constant vector: the paper's E. Formulas then hold such
    rows."""

    paper = "Gagné et al. 2006"
    vector = True

    def draw(self, count: int, training: Cases, rng: np.random.Generator) -> Floats:
        return rng.integers(len(training), size=count).astype(np.float64)


@attrs.frozen
class Prototype(Exemplar):
    """A constant vector that is like a training row but is no one's: a blurred mean of several."""

    paper = ""

    def draw(self, count: int, training: Cases, rng: np.random.Generator) -> Floats:
        return super().draw(count, self.vectors(training), rng)

    def vectors(self, training: Cases) -> Cases:
        if not isinstance(training, Dataset):
            return training
        if self not in training.learnt:
            training.learnt[self] = _prototypes(training)
        found: Dataset = training.learnt[self]
        return found


def _prototypes(training: Dataset) -> Dataset:
    """Each is made from the rows of one class, unless that class is too small to hide a row in."""
    rng = np.random.default_rng(0)
    kept = training.take(rng.integers(len(training), size=_PROTOTYPES))
    means = np.empty(kept.columns.shape)
    of_class = {
        label: np.flatnonzero(training.target == label) for label in range(training.classes)
    }
    everyone = np.arange(len(training))
    for index, label in enumerate(kept.target):
        alike = of_class.get(label, everyone)
        among = alike if len(alike) >= 2 * _ROWS_IN_A_PROTOTYPE else everyone
        rows = rng.choice(among, min(_ROWS_IN_A_PROTOTYPE, len(among)), replace=False)
        means[:, index] = training.columns[:, rows].mean(axis=1)
    blur = _BLUR * training.columns.std(axis=1, keepdims=True) * rng.normal(size=means.shape)
    return attrs.evolve(kept, columns=means + blur)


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
    Prototype,
)

GAGNE = PrimitiveSet(
    "gagne", ("add", "sub", "mul", "pdiv", "max", "min", "abs", *(p.name for p in PRIMITIVES))
)

AS_PUBLISHED = (*GAGNE.members[:-1], Exemplar.name)
"""The set with the paper's own E."""
