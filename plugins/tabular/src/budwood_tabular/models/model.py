"""A fitted model: formulas over a table's columns, and how they become predictions."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError, Floats, Function
from budwood_engine import Formula, Operator, Variable, is_built_in
from budwood_tabular.models.holding import UNLIMITED, Hold, Range, clamped
from budwood_tabular.tables.examples import Categories, Columns, Label, Layout, Task
from budwood_tabular.tables.inputs import Filled, Is, spelled_out, values_of
from budwood_tabular.tables.labels import checksum, label_key, respellings
lazy from budwood_engine import bounds_of, definition_of, evaluate


@attrs.frozen
class Candidate:
    """On the front: a prediction, the log odds of the second class, or a score a class."""

    formulas: tuple[Formula, ...]
    loss: float
    hold: Hold = Hold()

    @property
    def size(self) -> int:
        """That of the formulas. What holds them to the data's range does not count."""
        return sum(formula.size for formula in self.formulas)


@attrs.frozen(kw_only=True)
class Model:
    """The best formula of each size, and which of them predicts."""

    layout: Layout
    classes: tuple[Label, ...]

    fills: Mapping[str, float]
    """What stands in for an empty cell of a numeric column that had none in training."""

    ranges: Mapping[str, Range] = attrs.field(factory=dict)
    """Of each numeric column in training. A model of format 1 knows none."""

    labels: Mapping[str, frozenset[int]] = attrs.field(factory=dict)
    """The checksums of the labels that each text column had in training."""

    fallbacks: tuple[float, ...] = ()
    """Only from format 1: the value of each formula on a row where it is undefined."""

    measure: str
    front: tuple[Candidate, ...]
    chosen: int

    constants: Mapping[str, Mapping[str, float | None]] = attrs.field(factory=dict)
    """For a user's form, the `value` and the standard `error` of each constant."""

    origin: Mapping[str, Any] = attrs.field(factory=dict, eq=False)
    """The recipe, the generations completed and the package versions."""

    notes: Sequence[str] = attrs.field(default=(), eq=False)
    """What the finish has to say. They are not saved."""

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
    def computed(self) -> tuple[Formula, ...]:
        """The formulas with their lookups spelt as tests, and with their slopes."""
        return self._computed(self.front[self.chosen])

    def _computed(self, candidate: Candidate) -> tuple[Formula, ...]:
        plain = map(spelled_out, candidate.formulas)
        return tuple(candidate.hold.going_on(each, self.ranges, self.fills) for each in plain)

    @property
    def written_out(self) -> tuple[Formula, ...]:
        """The formulas with what holds them spelt as `min` and `max`."""
        held = (self.hold.applied(formula, self.ranges) for formula in self.computed)
        return tuple(clamped(formula, self.hold.limits) for formula in held)

    @property
    def hold(self) -> Hold:
        return self.front[self.chosen].hold

    @property
    def size(self) -> int:
        return self.front[self.chosen].size

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(dict.fromkeys(v for formula in self.computed for v in formula.variables))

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

    def range_held(self, variable: Variable) -> Range:
        return self.hold.range_of(variable, self.ranges)

    def spellings(self, variable: Is) -> list[str]:
        """The keys that count as a label: its own, and any respelling that is no other label's."""
        key = label_key(variable.label)
        shown = (v for v in self.variables if isinstance(v, Is) and v.name == variable.name)
        taken = self.labels.get(variable.name) or {checksum(label_key(v.label)) for v in shown}
        return [key, *(other for other in respellings(key) if checksum(other) not in taken)]

    def unfamiliar(self, columns: Columns) -> dict[str, NDArray[np.bool_]]:
        """For each column that has any: the rows beyond its training range, or with a new label."""
        found = {}
        for name in self.columns_used:
            column = columns[name]
            if isinstance(column, Categories) and name in self.labels:
                tests = [v for v in self.variables if isinstance(v, Is) and v.name == name]
                matched = {key for v in tests for key in self.spellings(v)}
                # Any respelling will do for a label that the formula does not test for.
                untested = self.labels[name] - {checksum(label_key(v.label)) for v in tests}
                new = {
                    key
                    for key in set(column.keys) - matched
                    if untested.isdisjoint(map(checksum, (key, *respellings(key))))
                }
                found[name] = column.among(new)
            elif not isinstance(column, Categories) and name in self.ranges:
                found[name] = (column < self.ranges[name][0]) | (column > self.ranges[name][1])
        return {name: rows for name, rows in found.items() if rows.any()}

    def of_size(self, size: int) -> Self:
        """This model, predicting with the best formula of the front that is at most this large."""
        fitting = [index for index, candidate in enumerate(self.front) if candidate.size <= size]
        if not fitting:
            raise BudwoodError(f"The smallest formula has size {self.front[0].size}, not {size}.")
        return attrs.evolve(self, chosen=fitting[-1])

    def scores(self, columns: Columns, rows: int, threads: int = 1) -> Floats:
        """The value of each formula (rows) on each row (columns), or NaN where it has none."""
        return np.asarray(self.scores_of([self.front[self.chosen]], columns, rows, threads)[0])

    def scores_of(
        self, candidates: Sequence[Candidate], columns: Columns, rows: int, threads: int = 1
    ) -> Floats:
        """The same for several candidates at once, which share what work they can."""
        formulas = [c.hold.applied(f, self.ranges) for c in candidates for f in self._computed(c)]
        inputs = {
            v: values_of(
                v,
                columns,
                self.fills.get(v.name, math.nan),
                self.spellings(v) if isinstance(v, Is) else (),
            )
            for v in dict.fromkeys(v for formula in formulas for v in formula.variables)
        }
        values = evaluate(formulas, inputs, rows, threads)
        values = values.reshape(len(candidates), len(formulas) // len(candidates), rows)
        stand_ins = np.array(self.fallbacks or [math.nan])[:, np.newaxis]
        np.copyto(values, stand_ins, where=~np.isfinite(values))
        for scores, candidate in zip(values, candidates, strict=True):
            if candidate.hold.limits != UNLIMITED:
                scores.clip(*candidate.hold.limits, out=scores)
        return values

    def __str__(self) -> str:
        texts = [f"{formula}{self.proviso(index)}" for index, formula in enumerate(self.formulas)]
        holds = [words] if (words := self.hold.in_words(self.ranges)) else []
        if len(self.classes) < 3:
            text = f"P({self.classes[1]}) = logistic({texts[0]})" if self.classes else texts[0]
            return ", ".join([text, *holds])
        lines = (
            f"score({label}) = {text}" for label, text in zip(self.classes, texts, strict=True)
        )
        return "\n".join(["P = softmax(score)", *lines, *holds])

    def proviso(self, index: int) -> str:
        """What a model of format 1 says after a formula that can be undefined."""
        is_needed = self.fallbacks and can_be_undefined(self.formulas[index])
        return f", or {Formula.of(self.fallbacks[index])} if undefined" if is_needed else ""


def can_be_undefined(formula: Formula) -> bool:
    """Whether some row may have no value, short of overflowing the largest float."""
    return math.isnan(bounds_of(formula, lambda _: (-1e150, 1e150))[0]) or any(
        map(_is_opaque, formula.operators)
    )


def _is_opaque(operator: Operator) -> bool:
    return isinstance(operator, Function) and not (operator.bounds or definition_of(operator))
