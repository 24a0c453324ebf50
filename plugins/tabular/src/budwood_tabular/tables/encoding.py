"""From typed columns to the scaled numbers that a search runs on. It learns from training rows."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import Floats, Ints, Scaling
from budwood_engine import Dataset, Log, Squared, Variable, spread
from budwood_tabular.tables.examples import Categories, Columns, Examples
from budwood_tabular.tables.inputs import Filled, Is, Lookup, values_of
from budwood_tabular.tables.limits import check_shape
lazy from budwood_engine import LinearModel, LossKernels

MOST_LABELS = 64
"""Of a column's categories, this many of the most frequent can appear in a formula."""

_MOST_TELLING_LABELS = 32
_TELLING = 4.0
"""So can that many rarer ones, if their targets are this many standard errors from the others'."""

_LABELS_IN_A_LOOKUP = range(4, 13)
_MOST_CELLS_TO_FIT = 2_000_000

_FAR_FROM_ZERO = 1000
"""A column whose mean is this many deviations from 0 must be shifted to survive float32."""

_MODEST_EXPONENT = 6
"""Up to this power of ten, "magnitude" leaves a column in its own units, where laws are short."""


class Input(NamedTuple):
    """One column of the search: `(variable - shift) / scale`, with `fill` in its empty cells."""

    variable: Variable
    fill: float
    shift: float
    scale: float


def learn_inputs(examples: Examples, training: Ints, scaling: Scaling) -> tuple[Input, ...]:
    weights = None if examples.weights is None else examples.weights[training]
    inputs = []
    # By name, so that the columns' order changes nothing, unless they are to form a vector.
    for name in examples.columns if scaling == "range" else sorted(examples.columns, key=str.lower):
        column = examples.columns[name][training]
        if isinstance(column, Categories):
            bounds = (0.5, 0.5) if scaling == "range" else (0.0, 1.0)
            labels = list(_labels(column, weights, every=scaling == "exact"))
            if len(labels) == MOST_LABELS:
                labels += _telling_labels(column, labels, examples, training)
            inputs += [Input(Is(name, label), 0.0, *bounds) for label in labels]
        else:
            inputs.append(_numeric_input(name, column, weights, scaling))
    # To a vector of all the columns, which is what "range" is for, even a blank one matters.
    varying = [each for each in inputs if each.scale < math.inf or scaling == "range"]
    found = tuple(varying or inputs[:1] or [Input(Is(name, ""), 0.0, 0.0, math.inf)])
    return (*found, *_lookups(examples, found, training)) if scaling == "magnitude" else found


def encode(
    examples: Examples, inputs: tuple[Input, ...], rows: Ints, exactly: bool = False
) -> Dataset:
    check_shape(len(rows), len(inputs), "With a column for each category, the table")
    scaled = np.empty((len(inputs), len(rows)), np.float64 if exactly else np.float32)
    column: Columns = {}
    with np.errstate(over="ignore"):
        for out, (variable, fill, shift, scale) in zip(scaled, inputs, strict=True):
            if variable.name not in column:
                column = {variable.name: examples.columns[variable.name][rows]}
            out[:] = (values_of(variable, column, fill) - shift) / scale
    return Dataset(
        tuple(each.variable for each in inputs),
        scaled,
        examples.target[rows],
        len(examples.classes),
        None if examples.weights is None else examples.weights[rows],
        np.array([each.shift for each in inputs]),
        np.array([each.scale for each in inputs]),
        np.asarray(scaled, np.float64) if exactly else None,
    )


def _lookups(examples: Examples, inputs: tuple[Input, ...], training: Ints) -> Iterator[Input]:
    """For each column of a few categories, their effects in a linear model, as one input.

    So a term can use the whole column at once, where tests would take a term for each category.
    """
    tests = Counter(each.variable.name for each in inputs if isinstance(each.variable, Is))
    names = [name for name, count in tests.items() if count in _LABELS_IN_A_LOOKUP]
    if not names or len(examples.classes) > 2:
        return
    cases = encode(
        examples, inputs, training[:: 1 + len(training) * len(inputs) // _MOST_CELLS_TO_FIT]
    )
    loss = LossKernels(Log() if cases.classes else Squared())
    model = LinearModel(loss, cases.standardised(), cases.target, cases.row_weights)
    deviations = np.array(
        [spread(column, cases.weights)[1] or math.inf for column in cases.columns]
    )
    effects = dict(
        zip(cases.variables, model.fit(ridge=1.0, settled=1e-6)[0, 1:] / deviations, strict=True)
    )
    for name in names:
        own = {v.label: e for v, e in effects.items() if isinstance(v, Is) and v.name == name}
        # Against the commonest category, which comes first, and with the largest effect as 1.
        relative = np.array(list(own.values())) - next(iter(own.values()))
        rounded = np.round(relative / (np.abs(relative).max() or 1), 2).tolist()
        values = sorted((value, label) for label, value in zip(own, rounded, strict=True) if value)
        if len(values) > 1:
            yield Input(
                Lookup(name, tuple((label, value) for value, label in values)), 0.0, 0.0, 1.0
            )


def _labels(column: Categories, weights: Floats | None, every: bool) -> Iterator[str]:
    counts = column.counts(weights)
    seen = sorted((-n, label) for n, label in zip(counts, column.labels, strict=True) if n)
    # Where two labels cover every row, a test for the rarer says it all.
    is_exhaustive = not every and len(seen) <= 2 and column.codes.min() >= 0
    return (label for _, label in seen[int(is_exhaustive) : MOST_LABELS])


def _telling_labels(
    column: Categories, taken: list[str], examples: Examples, training: Ints
) -> list[str]:
    target, codes = examples.target[training], column.codes + 1
    counts = np.bincount(codes, minlength=len(column.labels) + 1)
    distances = np.zeros(len(counts))
    for values in [target == index for index in range(len(examples.classes))] or [target]:
        mean, deviation = spread(values)
        sums = np.bincount(codes, (values - mean) / (deviation or 1), len(counts))
        distances = np.maximum(distances, np.abs(sums) / np.sqrt(np.maximum(counts, 1)))
    # One or two rows may be anything.
    distances = np.where(counts > 2, distances, 0)[1:]
    ranked = (column.labels[i] for i in np.argsort(-distances)[: np.sum(distances > _TELLING)])
    return [label for label in ranked if label not in taken][:_MOST_TELLING_LABELS]


def _numeric_input(name: str, column: Floats, weights: Floats | None, scaling: Scaling) -> Input:
    is_empty = np.isnan(column)
    known = column[~is_empty]
    if not len(known):
        return Input(Variable(name), 0.0, 0.0, math.inf)
    fill = _median(known, None if weights is None else weights[~is_empty])
    variable = Filled(name, fill) if len(known) < len(column) else Variable(name)
    return Input(
        variable, fill, *_shift_and_scale(np.where(is_empty, fill, column), weights, scaling)
    )


def _median(values: NDArray[Any], weights: Floats | None) -> float:
    """The lower median, which is a value that the column really has."""
    if weights is None:
        return float(np.partition(values, (len(values) - 1) // 2)[(len(values) - 1) // 2])
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _shift_and_scale(
    values: Floats, weights: Floats | None, scaling: Scaling
) -> tuple[float, float]:
    if scaling == "exact":
        return 0.0, 1.0
    mean, deviation = spread(values, weights)
    if deviation == 0:
        return mean, math.inf
    if scaling == "none":
        return 0.0, 1.0
    if scaling == "range":
        low, high = float(values.min()) / 2, float(values.max()) / 2
        return high + low, high - low
    if scaling == "magnitude" and abs(mean) < _FAR_FROM_ZERO * deviation:
        exponent = round(math.log10(math.hypot(mean, deviation)))
        return 0.0, 1.0 if abs(exponent) <= _MODEST_EXPONENT else 10.0**exponent
    # Round numbers do as well as exact ones, and they end up in a formula that people read.
    scale = _one_digit(deviation)
    return round(mean, -math.floor(math.log10(scale))) + 0.0, scale


def _one_digit(number: float) -> float:
    return min(float(f"{number:.0e}"), 1e308)
