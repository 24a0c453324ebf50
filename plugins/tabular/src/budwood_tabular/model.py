"""A fitted model: formulas over a table's columns, and how they become predictions."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from budwood import BudwoodError, Floats, Ints
from budwood_engine import FUNCTIONS, Formula, Operator, Variable
from budwood_tabular.examples import Columns, Label, Layout, Task
from budwood_tabular.inputs import Filled, Is, values_of

_DEFINED_EVERYWHERE = frozenset(
    function
    for name, function in FUNCTIONS.items()
    if name not in ("div", "pow", "sqrt", "exp", "log")
)


@attrs.frozen
class Candidate:
    """On the front: a prediction, the log odds of the second class, or a score a class."""

    formulas: tuple[Formula, ...]
    loss: float

    @property
    def size(self) -> int:
        return sum(formula.size for formula in self.formulas)


@attrs.frozen(kw_only=True)
class Model:
    """The best formula of each size, and which of them predicts."""

    layout: Layout
    classes: tuple[Label, ...]

    fills: Mapping[str, float]
    """What stands in for an empty cell of a numeric column that had none in training."""

    fallbacks: tuple[float, ...]
    """The value of each formula on a row where it is undefined: that of the constant model."""

    measure: str
    front: tuple[Candidate, ...]
    chosen: int

    origin: Mapping[str, Any] = attrs.field(factory=dict, eq=False)
    """The recipe, the generations completed and the package versions."""

    @property
    def target(self) -> str:
        return self.layout.target

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return self.front[self.chosen].formulas

    @property
    def size(self) -> int:
        return self.front[self.chosen].size

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(dict.fromkeys(v for formula in self.formulas for v in formula.variables))

    @property
    def columns_used(self) -> dict[str, bool]:
        """For each column that the formula reads, whether it holds text."""
        return {variable.name: isinstance(variable, Is) for variable in self.variables}

    def fill_for(self, variable: Variable) -> float:
        """What stands in for a numeric variable where its cell is empty."""
        return variable.fill if isinstance(variable, Filled) else self.fills[variable.name]

    def of_size(self, size: int) -> Self:
        """This model, predicting with the best formula of the front that is at most this large."""
        fitting = [index for index, candidate in enumerate(self.front) if candidate.size <= size]
        if not fitting:
            raise BudwoodError(f"The smallest formula has size {self.front[0].size}, not {size}.")
        return attrs.evolve(self, chosen=fitting[-1])

    def scores(self, columns: Columns, rows: int, threads: int = 1) -> Floats:
        """The value of each formula (rows) on each row (columns)."""
        return formula_values(self.formulas, self.fallbacks, self.fills, columns, rows, threads)

    def __str__(self) -> str:
        texts = list(map(_with_fallback, self.formulas, self.fallbacks))
        if len(self.classes) < 3:
            return f"P({self.classes[1]}) = logistic({texts[0]})" if self.classes else texts[0]
        lines = (
            f"score({label}) = {text}" for label, text in zip(self.classes, texts, strict=True)
        )
        return "\n".join(["P = softmax(score)", *lines])


def formula_values(
    formulas: Sequence[Formula],
    fallbacks: Sequence[float],
    fills: Mapping[str, float],
    columns: Columns,
    rows: int,
    threads: int = 1,
) -> Floats:
    from budwood_engine.machine import evaluate

    variables = dict.fromkeys(v for formula in formulas for v in formula.variables)
    inputs = {v: values_of(v, columns, fills.get(v.name, np.nan)) for v in variables}
    values = evaluate(formulas, inputs, rows, threads)
    np.copyto(values, np.array(fallbacks)[:, np.newaxis], where=~np.isfinite(values))
    return values


def log_probabilities(scores: Floats) -> Floats:
    """For each class (rows) on each row (columns), from log odds or from a score a class."""
    if len(scores) == 1:
        # As logaddexp, which has no vector form and is five times slower.
        shared = np.log1p(np.exp(-np.abs(scores[0])))
        return np.array([np.minimum(-scores[0], 0) - shared, np.minimum(scores[0], 0) - shared])
    with np.errstate(over="ignore"):
        relative = scores - scores.max(axis=0)
    logs: Floats = relative - np.log(np.exp(relative).sum(axis=0))
    return logs


def probabilities(scores: Floats) -> Floats:
    """For each class (rows) on each row (columns)."""
    with np.errstate(over="ignore"):
        if len(scores) == 1:
            chances: Floats = 1 / (1 + np.exp(np.concatenate((scores, -scores))))
            return chances
    return np.exp(log_probabilities(scores), dtype=np.float64)


def likeliest(scores: Floats) -> Ints:
    """The index of each row's predicted class."""
    indices: Ints = (scores[0] > 0).astype(np.intp) if len(scores) == 1 else scores.argmax(axis=0)
    return indices


def can_be_undefined(formula: Formula) -> bool:
    """Whether some row may have no value, short of overflowing the largest float."""
    operators = (token for token in formula.tokens if isinstance(token, Operator))
    return not _DEFINED_EVERYWHERE.issuperset(operators)


def _with_fallback(formula: Formula, fallback: float) -> str:
    suffix = f", or {Formula.of(fallback)} if undefined" if can_be_undefined(formula) else ""
    return f"{formula}{suffix}"
