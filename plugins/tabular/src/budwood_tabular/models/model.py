"""A fitted model: formulas over a table's columns, and how they become predictions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from budwood import BudwoodError, Floats, Function
from budwood_engine import Formula, Operator, Variable, is_built_in
from budwood_tabular.tables.examples import Columns, Label, Layout, Task
from budwood_tabular.tables.inputs import Filled, Is, values_of
lazy from budwood_engine import bounds_of, definition_of, evaluate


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

    @property
    def own_functions(self) -> tuple[Operator, ...]:
        """Those of the front's operators that are not built in."""
        used = (each for c in self.front for formula in c.formulas for each in formula.operators)
        return tuple(dict.fromkeys(each for each in used if not is_built_in(each)))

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
        texts = list(map(_with_fallback, self.formulas, self.fallbacks, strict=True))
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

    variables = dict.fromkeys(v for formula in formulas for v in formula.variables)
    inputs = {v: values_of(v, columns, fills.get(v.name, np.nan)) for v in variables}
    values = evaluate(formulas, inputs, rows, threads)
    np.copyto(values, np.array(fallbacks)[:, np.newaxis], where=~np.isfinite(values))
    return values


def can_be_undefined(formula: Formula) -> bool:
    """Whether some row may have no value, short of overflowing the largest float."""
    return math.isnan(bounds_of(formula, lambda _: (-1e150, 1e150))[0]) or any(
        map(_is_opaque, formula.operators)
    )


def _is_opaque(operator: Operator) -> bool:
    return isinstance(operator, Function) and not (operator.bounds or definition_of(operator))


def _with_fallback(formula: Formula, fallback: float) -> str:
    suffix = f", or {Formula.of(fallback)} if undefined" if can_be_undefined(formula) else ""
    return f"{formula}{suffix}"
