"""The fitness cases that the engine runs programs on."""

from functools import cache, cached_property
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood import Cases, Floats, Ints
from budwood_engine.formulas.formula import Formula, Variable


def _narrowed(columns: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(columns, np.float32)


@attrs.frozen(eq=False)
class Dataset(Cases):
    """Rows of numbers, held by column, with a target for each.

    `columns[i]` is `(variables[i] - shifts[i]) / scales[i]`, in float32; an infinite scale blanks
    a column. The target is in its own units or, if there are `classes`, the index of each class.
    """

    variables: tuple[Variable, ...]
    columns: NDArray[np.float32] = attrs.field(converter=_narrowed)
    target: Floats
    classes: int = 0
    weights: Floats | None = None
    shifts: Floats = attrs.field()
    scales: Floats = attrs.field()
    exact: Floats | None = None
    """Under the scaling "exact", the columns in float64 too."""

    learnt: dict[Any, Any] = attrs.field(init=False, factory=dict, repr=False)
    """For a fitness to keep what it has worked out from these rows, since it is bound many
    times."""

    @shifts.default
    def _unshifted(self) -> Floats:
        return np.zeros(len(self.variables))

    @scales.default
    def _unscaled(self) -> Floats:
        return np.ones(len(self.variables))

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: Ints) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        columns = self.columns.take(rows, axis=1)
        exact = None if self.exact is None else self.exact.take(rows, axis=1)
        return attrs.evolve(
            self, columns=columns, target=self.target[rows], weights=weights, exact=exact
        )

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    def thinned(self, rows: int) -> Self:
        """At most this many rows, and always the same ones."""
        if len(self) <= rows:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self), rows, replace=False)))

    def standardised(self) -> Floats:
        """The columns in float64, with a mean of 0 and, unless constant, a deviation of 1."""
        spreads = np.array([spread(column, self.weights) for column in self.columns])
        means, deviations = spreads[:, :1], spreads[:, 1:]
        return np.asarray((self.columns - means) / np.where(deviations > 0, deviations, 1))

    def row(self, index: int) -> list[float]:
        """A row's scaled values in float64, from the shortest decimals that its cells could hold.

        So a cell that ties with this row in the search still does when a formula scales it.
        """
        cells = zip(self.columns[:, index], self.shifts.tolist(), self.scales.tolist(), strict=True)
        return [_widened(*cell) for cell in cells]

    def in_own_units(self, formula: Formula) -> Formula:
        """A formula over the scaled columns, rewritten over the variables as the user has them."""
        index_of = {variable: index for index, variable in enumerate(self.variables)}

        @cache
        def scaled(variable: Variable) -> Formula:
            shift, scale = self.shifts[index_of[variable]], self.scales[index_of[variable]]
            if scale == np.inf:
                return Formula.of(0)
            shifted = Formula.of(variable).affine(-shift, 1)
            return shifted if scale == 1 else Formula.call("div", shifted, scale)

        return formula.substitute(scaled)


@attrs.frozen(eq=False, slots=False)
class TruthTable(Cases):
    """Boolean cases, a row of `columns` for each input. They are evaluated 64 to a machine word."""

    names: tuple[str, ...]
    columns: NDArray[np.bool_]
    target: NDArray[np.bool_]

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.names

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: Ints) -> Self:
        return attrs.evolve(self, columns=self.columns[:, rows], target=self.target[rows])

    @cached_property
    def words(self) -> NDArray[np.uint64]:
        """Packed rows: the inputs, then the target, then a mask of the bits that are cases."""
        bits = np.vstack((self.columns, self.target, np.ones(len(self), bool)))
        padded: NDArray[Any] = np.pad(bits, ((0, 0), (0, -len(self) % 64)))
        return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view(np.uint64)


def _widened(scaled: np.float32, shift: float, scale: float) -> float:
    if scale == np.inf:
        return 0.0
    cell = float(scaled) * scale + shift
    tried = ((float(f"{cell:.{digits}g}") - shift) / scale for digits in range(1, 18))
    return next((value for value in tried if np.float32(value) == scaled), float(scaled))


def spread(values: NDArray[Any], weights: Floats | None = None) -> tuple[float, float]:
    """The mean and standard deviation, safe from overflow up to the largest floats."""
    lowest, highest = float(values.min()), float(values.max())
    if lowest == highest:
        return lowest, 0.0
    # A power of two, so that dividing by it loses nothing.
    unit = float(np.ldexp(0.5, np.frexp(max(-lowest, highest))[1]))
    small = np.divide(values, unit, dtype=np.float64)
    mean = float(np.average(small, weights=weights))
    small -= mean
    return mean * unit, float(np.sqrt(np.average(small * small, weights=weights))) * unit
