"""Compiled passes over the rows for fitting weighted sums, in float32 with vector instructions.

`scores` has a row for each sum. For two classes it has a second row of zeros, so that one softmax
serves any number of classes. The squared error and the log loss have loops of their own here. Any
other loss is called through its kernels, in float64 and in the target's own units.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood import Floats, Ints
from budwood_engine.jit import (
    SUMS_IN_ANY_ORDER,
    call_address,
    clipped_exp,
    compiled,
    inlined,
    narrow_log,
)

type Narrow = NDArray[np.float32]

_summing = partial(inlined, fastmath=SUMS_IN_ANY_ORDER)
_ZERO, _ONE = np.float32(0), np.float32(1)
_LEAST_CURVATURE = np.float32(1e-6)
_LONGEST_ODDS = np.float32(1e35)
_LEAST_RELATIVE_DEVIATION = 1e-4
"""A term that varies less than this, against its mean, has too few float32 digits left."""


SQUARED, SOFTMAX, BY_KERNELS = range(3)
"""How the loss is computed."""


class Kernels(NamedTuple):
    """A loss that is called by address. Its score is `shift + scale * sum`."""

    values: int
    derivatives: int
    parameters: Floats
    target: Floats
    shift: float
    scale: float
    is_direct: bool
    """Whether the score is the prediction itself."""
    least: float
    """The total loss of perfect predictions. Totals are counted from there, in `unit`s."""
    unit: float


class Sample(NamedTuple):
    """The rows to fit. They are padded to a whole number of vectors with rows of weight 0."""

    targets: Narrow
    """The standardised target or, for each row of `scores`, 1 where that is the row's class."""
    weights: Narrow
    total_weight: float
    method: int
    kernels: Kernels
    least_error: float
    """Unless the method is softmax, a mean loss below this is float32 rounding."""


class State(NamedTuple):
    """One program on the rows. The parts of its softmax are kept, so a step takes one exp a row."""

    scores: Narrow
    odds: Narrow
    """exp(scores - reference)."""
    reference: Narrow
    total: Narrow
    wide: Floats
    """For a loss's kernels: a row for their scores, two for their results, and one for widths."""


@partial(compiled, fastmath=SUMS_IN_ANY_ORDER)
def standardise(columns: Narrow, sample: Sample) -> Floats:
    """Standardise each column in place. Return means, deviations (NaN if useless) and kurtoses."""
    moments = np.empty((3, len(columns)))
    weights = sample.weights
    for index in range(len(columns)):
        column, total, squares = columns[index], 0.0, 0.0
        for row in range(len(column)):
            weighted = np.float64(weights[row]) * column[row]
            total += weighted
            squares += weighted * column[row]
        mean = total / sample.total_weight
        deviation = np.sqrt(squares / sample.total_weight - mean * mean)
        is_usable = max(_LEAST_RELATIVE_DEVIATION * abs(mean), 1e-30) < deviation < 1e30
        fourths = _rescale(column, np.float32(mean), np.float32(1 / deviation), weights)
        moments[0, index], moments[1, index] = mean, deviation if is_usable else np.nan
        moments[2, index] = fourths / sample.total_weight if is_usable else 0
    return moments


@_summing
def _rescale(column: Narrow, shift: np.float32, factor: np.float32, weights: Narrow) -> float:
    """Return the weighted sum of the fourth powers of the result."""
    total = _ZERO
    for row in range(len(column)):
        value = column[row] = (column[row] - shift) * factor
        total += weights[row] * (value * value) * (value * value)
    return float(total)


@inlined
def fill(out: Narrow, value: float) -> None:
    for row in range(len(out)):
        out[row] = np.float32(value)


@_summing
def add_multiple(out: Narrow, column: Narrow, weight: float) -> None:
    factor = np.float32(weight)
    for row in range(len(out)):
        out[row] += factor * column[row]


@_summing
def _pick_own_class(out: Narrow, by_class: Narrow, targets: Narrow) -> None:
    fill(out, 0.0)
    for index in range(len(by_class)):
        values, target = by_class[index], targets[index]
        for row in range(len(out)):
            out[row] += target[row] * values[row]


@inlined
def _exponentiate(state: State, which: int) -> None:
    score, odds, reference = state.scores[which], state.odds[which], state.reference
    for row in range(len(score)):
        odds[row] = clipped_exp(score[row] - reference[row])


@inlined
def _add_up_odds(state: State) -> None:
    # Afresh, since taking one class's old odds from the total could cancel all its digits.
    fill(state.total, 0.0)
    for index in range(len(state.odds)):
        add_multiple(state.total, state.odds[index], 1.0)


@inlined
def start_softmax(state: State, sample: Sample) -> None:
    """Compute all the odds, against the score that each row's own class has now."""
    _pick_own_class(state.reference, state.scores, sample.targets)
    for which in range(len(state.scores)):
        _exponentiate(state, which)
    _add_up_odds(state)


@inlined
def update_softmax(state: State, which: int) -> None:
    """Follow a change of one sum's scores."""
    _exponentiate(state, which)
    _add_up_odds(state)


@inlined
def _call(kernel: int, state: State, kernels: Kernels) -> None:
    own, target = np.intp(kernels.parameters.ctypes.data), np.intp(kernels.target.ctypes.data)
    scores, step, rows = np.intp(state.wide.ctypes.data), state.wide.strides[0], len(kernels.target)
    results, widths = scores + step, scores + 3 * step
    call_address(kernel, (own, scores, target, rows, widths, results, results + step))


@_summing
def _widen(state: State, sample: Sample) -> float:
    """Give the kernels their scores. Return the mean distance of those from the targets."""
    score, wide, kernels, miss = state.scores[0], state.wide[0], sample.kernels, 0.0
    for row in range(len(score)):
        wide[row] = kernels.shift + kernels.scale * score[row]
        miss += sample.weights[row] * abs(wide[row] - kernels.target[row])
    return miss / sample.total_weight


@_summing
def _total_by_kernels(state: State, sample: Sample) -> float:
    _widen(state, sample)
    _call(sample.kernels.values, state, sample.kernels)
    losses, total = state.wide[1], 0.0
    for row in range(len(losses)):
        total += sample.weights[row] * losses[row]
    excess = (total - sample.kernels.least) / sample.kernels.unit
    return 0.0 if excess < 0 else excess


@inlined
def _linearise_by_kernels(state: State, sample: Sample, slope: Narrow, curvature: Narrow) -> None:
    kernels, miss = sample.kernels, _widen(state, sample)
    reach = max(miss / 2, 1e-7 * kernels.scale) if kernels.is_direct else 0.1
    state.wide[3, 0], state.wide[3, 1] = reach / 100, reach
    _call(kernels.derivatives, state, kernels)
    # Halved, as those of the squared error are.
    slopes, bends, factor = state.wide[1], state.wide[2], kernels.scale / kernels.unit / 2
    for row in range(len(slope)):
        slope[row] = -factor * sample.weights[row] * slopes[row]
        curvature[row] = sample.weights[row] * (factor * kernels.scale * bends[row] + 1e-9)


@_summing
def total_loss(state: State, sample: Sample, spare: Narrow) -> float:
    """The weighted sum of the rows' losses."""
    weights, total = sample.weights, _ZERO
    if sample.method == BY_KERNELS:
        return _total_by_kernels(state, sample)
    if sample.method == SQUARED:
        score, target = state.scores[0], sample.targets[0]
        for row in range(len(score)):
            total += weights[row] * (target[row] - score[row]) * (target[row] - score[row])
        return float(total)
    _pick_own_class(spare, state.odds, sample.targets)
    of_all = state.total
    for row in range(len(weights)):
        against = of_all[row] / spare[row]
        total += weights[row] * narrow_log(_LONGEST_ODDS if against > _LONGEST_ODDS else against)
    return float(total)


@inlined
def linearise(state: State, which: int, sample: Sample, slope: Narrow, curvature: Narrow) -> None:
    """The first and second derivative of each row's log-likelihood by one sum, signed to ascend."""
    score, target, weights = state.scores[which], sample.targets[which], sample.weights
    if sample.method == BY_KERNELS:
        _linearise_by_kernels(state, sample, slope, curvature)
        return
    if sample.method == SQUARED:
        for row in range(len(score)):
            slope[row] = weights[row] * (target[row] - score[row])
            curvature[row] = weights[row]
        return
    odds, total = state.odds[which], state.total
    for row in range(len(score)):
        chance = odds[row] / total[row]
        slope[row] = weights[row] * (target[row] - chance)
        curvature[row] = weights[row] * (chance * (_ONE - chance) + _LEAST_CURVATURE)


@_summing
def shift_slope(slope: Narrow, curvature: Narrow, column: Narrow, weight: float) -> None:
    """Make the slope what it would be, to first order, without a term."""
    factor = np.float32(weight)
    for row in range(len(slope)):
        slope[row] += factor * curvature[row] * column[row]


@_summing
def _total(values: Narrow) -> float:
    total = _ZERO
    for row in range(len(values)):
        total += values[row]
    return float(total)


@_summing
def _weigh(out: Narrow, column: Narrow, curvature: Narrow, slope: Narrow) -> tuple[float, float]:
    """Set `out` to curvature × column, and return its sum and slope · column."""
    total = product = _ZERO
    for row in range(len(out)):
        value = column[row]
        out[row] = curvature[row] * value
        total += curvature[row] * value
        product += slope[row] * value
    return float(total), float(product)


@_summing
def _four_products(
    x: Narrow, a: Narrow, b: Narrow, c: Narrow, d: Narrow
) -> tuple[np.float32, np.float32, np.float32, np.float32]:
    """Four at a time, as a single dot product waits on its loads and on its own sum."""
    xa = xb = xc = xd = _ZERO
    for row in range(len(x)):
        xa += x[row] * a[row]
        xb += x[row] * b[row]
        xc += x[row] * c[row]
        xd += x[row] * d[row]
    return xa, xb, xc, xd


@inlined
def normal_equations(
    hessian: Floats,
    gradient: Floats,
    columns: Narrow,
    chosen: Ints,
    slope: Narrow,
    curvature: Narrow,
    spare: Narrow,
) -> None:
    """Fill in the Hessian and the gradient for an intercept, at index 0, and the chosen columns."""
    hessian[0, 0], gradient[0] = _total(curvature), _total(slope)
    for i in range(len(chosen)):
        hessian[i + 1, 0], gradient[i + 1] = _weigh(spare, columns[chosen[i]], curvature, slope)
        for j in range(0, i + 1, 4):
            a, b = columns[chosen[j]], columns[chosen[min(j + 1, i)]]
            c, d = columns[chosen[min(j + 2, i)]], columns[chosen[min(j + 3, i)]]
            products = _four_products(spare, a, b, c, d)
            for offset in range(min(4, i + 1 - j)):
                hessian[i + 1, j + offset + 1] = products[offset]
        for j in range(i + 1):
            hessian[j, i + 1] = hessian[i + 1, j]
