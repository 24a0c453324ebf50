"""A user's formula, whose names that are not columns are constants."""

import math
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

import attrs
import numpy as np

from budwood import (
    BudwoodError,
    Cases,
    Floats,
    Ints,
    Primitive,
    Programs,
    Representation,
    Space,
    Step,
    parameter,
    unknown,
)
from budwood_engine import Dataset, Formula, Variable, parse_formula
from budwood_laws.drawing import plausible_values
from budwood_laws.signs import tidy_signs

_MOST_CONSTANTS = 50
_GUESSING_SHARE = 0.25


@attrs.frozen
class Form(Representation):
    """A formula of your own. An individual is a value for each name in it that is not a column."""

    variation = "redraws"

    form: str = parameter("", help="Such as vmax * conc / (k + conc).")
    guess: str = parameter("", help="Starting values, such as k=0.1,vmax=200. None is needed.")
    bounds: str = parameter("", help="Such as k=0..10,vmax=0.. for no upper bound.")

    def bind(self, primitives: tuple[Primitive, ...], training: Cases) -> Space:
        if not self.form:
            raise BudwoodError("The representation 'form' needs a formula. Give it with --form.")
        if not isinstance(training, Dataset) or training.exact is None:
            raise BudwoodError("A form needs a table as the problem, and the scaling 'exact'.")
        formula = _over(training, parse_formula(self.form, primitives))
        unknowns = tuple(v for v in formula.variables if v not in training.variables)
        _check_unknowns(unknowns, training)
        names = [each.name for each in unknowns]
        guesses, limits = np.full(len(names), np.nan), np.tile([-np.inf, np.inf], (len(names), 1))
        for index, text in _by_name(self.guess, names):
            guesses[index] = _number(text)
        for index, text in _by_name(self.bounds, names):
            low, dots, high = (part.strip() for part in text.partition(".."))
            limits[index] = _number(low) if low else -np.inf, _number(high) if high else np.inf
            if not (dots and limits[index, 0] <= limits[index, 1]):
                raise BudwoodError(f"Write bounds as {names[index]}=LOW..HIGH, not as {text!r}.")
        if (outside := (guesses < limits[:, 0]) | (guesses > limits[:, 1])).any():
            raise BudwoodError(f"The guess for {names[outside.argmax()]!r} is outside its bounds.")
        return FormSpace(formula, unknowns, guesses, limits, training)


@attrs.frozen(eq=False)
class FormSpace(Space):
    formula: Formula
    unknowns: tuple[Variable, ...]
    guesses: Floats
    """NaN where there is none."""
    limits: Floats
    """A low and a high for each unknown."""
    training: Dataset

    def create(self, count: int, step: Step) -> Programs:
        values = self.drawn(count, step.rng)
        guessing = values[: math.ceil(_GUESSING_SHARE * count)]
        np.copyto(guessing, self.guesses, where=~np.isnan(self.guesses))
        return Programs.of(values)

    def drawn(self, count: int, rng: np.random.Generator) -> Floats:
        columns = list(self.columns(self.training.thinned(1000)).values())
        return plausible_values(count, self.limits, columns, self.training.target, rng)

    def columns(self, cases: Dataset) -> dict[Variable, Floats]:
        """Those that the formula reads."""
        assert cases.exact is not None
        every = zip(cases.variables, cases.exact, strict=True)
        return {
            variable: column for variable, column in every if variable in self.formula.variables
        }

    def values(self, programs: Programs) -> Floats:
        """A row of constants for each individual."""
        return programs.nodes.reshape(len(programs), len(self.unknowns))

    def filled_in(self, values: Floats) -> Formula:
        known = dict(zip(self.unknowns, values.tolist(), strict=True))
        return tidy_signs(self.formula.substitute(lambda each: Formula.of(known.get(each, each))))

    def text(self, programs: Programs, index: int) -> str:
        return str(self.filled_in(programs[index]))

    def sizes(self, programs: Programs) -> Ints:
        return np.full(len(programs), self.formula.size)

    def check(self, programs: Programs) -> None:
        if programs.nodes.dtype != np.float64 or (programs.lengths != len(self.unknowns)).any():
            raise BudwoodError(f"Each individual must be {len(self.unknowns)} float64 number(s).")

    def possible_slips(self) -> Iterator[str]:
        """A note on each constant whose name may be meant for a column's."""
        read = {variable.name for variable in self.formula.variables}
        unread = {name.casefold(): name for name in self.training.inputs if name not in read}
        for name in (each.name for each in self.unknowns):
            for near in get_close_matches(name.casefold(), unread, n=1, cutoff=0.7):
                yield f"{name!r} is fitted as a constant. Did you mean the column {unread[near]!r}?"


def _over(training: Dataset, formula: Formula) -> Formula:
    meanings: dict[str, Variable | float] = {"pi": math.pi}
    meanings |= {variable.key: variable for variable in training.variables}
    return formula.substitute(lambda variable: Formula.of(meanings.get(variable.name, variable)))


def _check_unknowns(unknowns: Sequence[Variable], training: Dataset) -> None:
    for name in (each.name for each in unknowns):
        if name in training.inputs:
            raise BudwoodError(f'The column {name!r} holds text. Test it, as in ({name} == "a").')
        if not name.isidentifier():
            raise unknown("column or category", name, [each.key for each in training.variables])
    if not 0 < len(unknowns) <= _MOST_CONSTANTS:
        raise BudwoodError(
            f"A form needs 1 to {_MOST_CONSTANTS} names that are not columns, to fit as constants. "
            f"This one has {len(unknowns)}."
        )
    if len(unknowns) > training.row_weights.sum() + 1e-9:
        raise BudwoodError(f"{len(training)} row(s) cannot settle {len(unknowns)} constants.")


def _by_name(text: str, names: list[str]) -> Iterator[tuple[int, str]]:
    for entry in filter(str.strip, re.split("[,;]", text)):
        name, _, value = (part.strip() for part in entry.partition("="))
        if name not in names:
            raise unknown("constant", name, names)
        yield names.index(name), value


def _number(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise BudwoodError(f"A guess or a bound must be a finite number, not {text!r}.")
