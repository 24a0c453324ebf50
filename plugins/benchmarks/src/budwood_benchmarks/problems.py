"""The classic problems of Koza (1992), and regression on the samples of any formula."""

from abc import abstractmethod
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError, Cases, Floats, Ints, Problem, Scaling, parameter
from budwood_engine import Dataset, TruthTable, parse_formula
lazy from budwood_engine import evaluate

_MOST_VALUES = 100_000_000


@attrs.frozen(slots=False)
class _Boolean(Problem):
    paper = "Koza 1992"
    preset_package = "budwood-trees"

    @abstractmethod
    def _truth_table(self) -> TruthTable: ...

    @cached_property
    def _all_cases(self) -> TruthTable:
        return self._truth_table()

    def strata(self) -> Ints:
        return self._all_cases.target.astype(np.intp)

    def cases(self, rows: Ints, training: Ints, scaling: Scaling) -> Cases:
        return self._all_cases.take(rows)


@attrs.frozen(slots=False)
class Parity(_Boolean):
    """Even parity: true when an even number of the inputs are."""

    preset = "koza-parity"

    bits: int = parameter(5, help="The number of inputs.", at_least=1, at_most=20)

    def _truth_table(self) -> TruthTable:
        inputs = _all_inputs(self.bits)
        return TruthTable(_numbered("d", self.bits), inputs, inputs.sum(axis=0) % 2 == 0)


@attrs.frozen(slots=False)
class Multiplexer(_Boolean):
    """The address inputs say which data input is the output."""

    preset = "koza-multiplexer"

    address_bits: int = parameter(
        3, help="2, 3 and 4 give the 6-, 11- and 20-multiplexer.", at_least=1, at_most=4
    )

    def _truth_table(self) -> TruthTable:
        lines = 2**self.address_bits
        inputs = _all_inputs(self.address_bits + lines)
        rows = np.arange(inputs.shape[1])
        names = _numbered("a", self.address_bits) + _numbered("d", lines)
        return TruthTable(names, inputs, inputs[self.address_bits + rows % lines, rows])


@attrs.frozen(slots=False)
class Samples(Problem):
    """Regression on samples of a formula, whose variables are never scaled."""

    name = "formula"
    preset = "koza"
    preset_package = "budwood-trees"

    expression: str = parameter(help="The formula to sample, such as x^2 + sin(y).")
    rows: int = parameter(100, help="The number of samples.", at_least=1)
    low: float = parameter(-1.0, help="The least value of each variable.")
    high: float = parameter(1.0, help="The greatest value of each variable.")
    grid: bool = parameter(False, help="Even steps instead of random draws, for one variable.")
    noise: float = parameter(0.0, help="The deviation of normal noise on the target.", at_least=0)
    seed: int = parameter(0, help="Fixes the samples, apart from the run's seed.", at_least=0)

    def strata(self) -> Ints:
        return np.zeros(len(self._all_cases), np.intp)

    def cases(self, rows: Ints, training: Ints, scaling: Scaling) -> Cases:
        return self._all_cases.take(rows)

    @cached_property
    def _all_cases(self) -> Dataset:
        formula = parse_formula(self.expression)
        variables = tuple(sorted(formula.variables, key=lambda variable: variable.name))
        rng = np.random.default_rng(self.seed)
        columns = self._points(len(variables), rng)
        (target,) = evaluate([formula], dict(zip(variables, columns, strict=True)), self.rows)
        if not np.isfinite(target).all():
            raise BudwoodError(
                f"{self.expression} is not finite everywhere from {self.low:g} to {self.high:g}. "
                "Set low and high to a range in which it is."
            )
        return Dataset(variables, columns, target + rng.normal(0, self.noise, self.rows))

    def _points(self, variables: int, rng: np.random.Generator) -> Floats:
        if not variables or (self.grid and variables > 1):
            wanted = "exactly one variable, for a grid" if variables else "a variable"
            raise BudwoodError(f"The formula {self.expression} must have {wanted}.")
        if not self.low < self.high:
            raise BudwoodError(f"low ({self.low:g}) must be below high ({self.high:g}).")
        if variables * self.rows > _MOST_VALUES:
            raise BudwoodError(f"rows × variables may be {_MOST_VALUES:,} at most.")
        if self.grid:
            points = np.linspace([self.low], [self.high], self.rows, axis=1)
        else:
            points = rng.uniform(self.low, self.high, (variables, self.rows))
        # The target is computed from the very float32 values that programs will see.
        return points.astype(np.float32).astype(np.float64)


@attrs.frozen(slots=False)
class Quartic(Samples):
    """Koza's quartic polynomial, x⁴ + x³ + x² + x."""

    paper = "Koza 1992"

    expression: str = attrs.field(default="x^4 + x^3 + x^2 + x", init=False)
    rows: int = parameter(20, help="The number of samples.", at_least=1)


def _all_inputs(count: int) -> NDArray[np.bool_]:
    rows = np.arange(2**count)
    return np.array([rows >> place & 1 for place in range(count)], bool)


def _numbered(letter: str, count: int) -> tuple[str, ...]:
    return tuple(f"{letter}{index}" for index in range(count))
