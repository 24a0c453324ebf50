"""How a table's columns appear in a formula: as themselves, filled in, or tested for a category."""

import json
import math
import re
from collections.abc import Collection, Iterable
from typing import Any, ClassVar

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
    size: ClassVar[int] = 3

    def __str__(self) -> str:
        return f"({Variable(self.name)} if known else {Formula.of(self.fill)})"


@attrs.frozen
class Is(Variable):
    """1 where a column of text has this label, else 0: so 0 for a new label or an empty cell."""

    label: str
    size: ClassVar[int] = 3

    def __str__(self) -> str:
        return f"({Variable(self.name)} == {json.dumps(self.label, ensure_ascii=False)})"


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
    if isinstance(variable, Is) or isinstance(column, Categories):
        holds = "text" if isinstance(column, Categories) else "numbers"
        raise BudwoodError(f"The formula uses {variable}, but {variable.name!r} holds {holds}.")
    is_empty = np.isnan(column)
    if not is_empty.any():
        return column
    return np.where(is_empty, variable.fill if isinstance(variable, Filled) else fill, column)


_IS = re.compile(r'\s*==\s*("(?:[^"\\]|\\.)*")')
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
    if (match := _FILLED.match(text, position)) and math.isfinite(float(match[1])):
        return Filled(name, float(match[1])), match.end()
    return Variable(name), position
