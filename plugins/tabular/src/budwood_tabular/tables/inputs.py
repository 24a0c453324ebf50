"""How a table's columns appear in a formula: as themselves, filled in, tested or looked up."""

import json
import math
import re
from collections.abc import Collection, Iterable
from functools import partial, reduce
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError, Primitive
from budwood_engine import Formula, Variable, parse_formula
from budwood_tabular.tables.examples import Categories, Columns
from budwood_tabular.tables.labels import label_key


@attrs.frozen
class Filled(Variable):
    """A number, with the value that stands in where its cell is empty."""

    fill: float

    @property
    def size(self) -> int:
        return 3

    def __str__(self) -> str:
        return f"({Variable(self.name)} if known else {Formula.of(self.fill)})"


@attrs.frozen
class Is(Variable):
    """1 where a column of text has this label, else 0: so 0 for a new label or an empty cell."""

    label: str

    @property
    def size(self) -> int:
        return 3

    @property
    def key(self) -> str:
        return str(self)

    def __str__(self) -> str:
        return f"({Variable(self.name)} == {json.dumps(self.label, ensure_ascii=False)})"


@attrs.frozen
class Lookup(Variable):
    """A number for each of some labels of a column, and 0 for any other and for an empty cell."""

    values: tuple[tuple[str, float], ...]

    @property
    def size(self) -> int:
        return 1 + 2 * len(self.values)

    @property
    def key(self) -> str:
        return f"{self.name}{{}}"

    def __str__(self) -> str:
        pairs = (f"{json.dumps(k, ensure_ascii=False)}: {Formula.of(v)}" for k, v in self.values)
        return f"{Variable(self.name)}{{{', '.join(pairs)}}}"


@attrs.frozen
class Unheld(Filled):
    """A column as it is, beside a formula in which it is held."""


def spelled_out(formula: Formula) -> Formula:
    """The formula with each lookup as a weighted sum of tests, which is how it is computed."""

    def tests(variable: Variable) -> Formula:
        if not isinstance(variable, Lookup):
            return Formula.of(variable)
        terms = (Formula.of(Is(variable.name, k)).affine(0, v) for k, v in variable.values)
        return reduce(partial(Formula.call, "add"), terms)

    has_lookups = any(isinstance(variable, Lookup) for variable in formula.variables)
    return formula.substitute(tests) if has_lookups else formula


def values_of(
    variable: Variable, columns: Columns, fill: float = math.nan, spellings: Collection[str] = ()
) -> NDArray[Any]:
    """A variable on each row.

    `fill` is for the empty cells of a variable that names none, and `spellings` are further keys
    that count as a label.
    """
    column = columns[variable.name]
    if isinstance(variable, Is) and isinstance(column, Categories):
        return column.among({label_key(variable.label), *spellings})
    if isinstance(variable, Lookup) and isinstance(column, Categories):
        by_key = {label_key(label): value for label, value in variable.values}
        return np.array([*(by_key.get(key, 0.0) for key in column.keys), 0.0])[column.codes]
    if isinstance(variable, Is) or isinstance(column, Categories):
        holds = "text" if isinstance(column, Categories) else "numbers"
        raise BudwoodError(f"The formula uses {variable}, but {variable.name!r} holds {holds}.")
    is_empty = np.isnan(column)
    if not is_empty.any():
        return column
    return np.where(is_empty, variable.fill if isinstance(variable, Filled) else fill, column)


_IS = re.compile(r'\s*==\s*("(?:[^"\\]|\\.)*")')
_LOOKUP = re.compile(r'\{(?:"(?:[^"\\]|\\.)*"|[^"{}])*\}')
_FILLED = re.compile(r"\s+if\s+known\s+else\s+(-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")


def parse(text: str, primitives: Iterable[Primitive] = ()) -> Formula:
    """Read a formula over a table's columns, as it prints."""
    return parse_formula(text, primitives, _read_variable)


def _read_variable(name: str, text: str, position: int) -> tuple[Variable, int]:
    if match := _IS.match(text, position):
        try:
            return Is(name, json.loads(match[1], strict=False)), match.end()
        except ValueError as error:
            raise BudwoodError(f"The label {match[1]} in the formula is not valid text.") from error
    if match := _LOOKUP.match(text, position):
        try:
            values = json.loads(match[0], strict=False, parse_int=float)
        except ValueError:
            values = {}
        if not (values and all(type(v) is float and math.isfinite(v) for v in values.values())):
            raise BudwoodError(f"In the formula, {name}{{…}} must give a number for each label.")
        return Lookup(name, tuple(values.items())), match.end()
    if (match := _FILLED.match(text, position)) and math.isfinite(float(match[1])):
        return Filled(name, float(match[1])), match.end()
    return Variable(name), position
