"""A loss, compiled: over arrays of scores, and as sinks that take a tape's output tile by tile.

Its parameters are passed at run time, as a record that stands in for `self`, so that a new quantile
compiles nothing.
"""

import ctypes
import math
from collections.abc import Callable
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import attrs
import numba
import numpy as np

from budwood import IDENTITY_LINK, LOGIT_LINK, Floats, FunctionLoss, Loss, parameters_of
from budwood_engine.evaluation.sinks import NARROW_TO_SUMS
from budwood_engine.jit import (
    SUMS_IN_ANY_ORDER,
    as_record,
    compile_template,
    explaining_failure,
    fingerprint,
    native,
)
from budwood_engine.scoring.softmax import log_probabilities

LINE_CELL = np.dtype(
    [
        *(
            (sum_, "f8")
            for sum_ in ("loss", "miss", "slope", "slope_f", "bend", "bend_f", "bend_ff")
        ),
        *((given, "f8") for given in ("intercept", "factor", "centre", "reach")),
    ]
)
"""What a sink adds up for the scores `intercept + factor * f`, where f is the output less `centre`.
The loss's parameters follow it."""

_CELL_SIZE = len(LINE_CELL.names or ())
_NUMBERS = numba.types.CPointer(numba.float64)
_OVER_ARRAYS = numba.void(_NUMBERS, _NUMBERS, _NUMBERS, numba.intp, _NUMBERS, _NUMBERS, _NUMBERS)

# Filled in for each kernel.
VALUE: Any = None
DERIVATIVES: Any = None
PARAMETERS: Any = None
PRECISION: Any = None
WEIGHTED = False


def _values(own: Any, scores: Any, target: Any, rows: int, widths: Any, out: Any, _: Any) -> None:
    loss = as_record(own, 0, PARAMETERS)
    for row in range(rows):
        # The second term is 0, or NaN for a score that is not finite, whatever the loss says.
        out[row] = VALUE(loss, scores[row], target[row]) + 0.0 * scores[row]


def _derivatives(
    own: Any, scores: Any, target: Any, rows: int, widths: Any, slopes: Any, curvatures: Any
) -> None:
    loss, blur, reach = as_record(own, 0, PARAMETERS), widths[0], widths[1]
    for row in range(rows):
        slopes[row], curvatures[row] = DERIVATIVES(loss, scores[row], target[row], blur, reach)


def _line_loss(values: Any, start: int, count: int, target: Any, weights: Any, memory: Any) -> None:
    cell, loss = as_record(memory, 0, LINE_CELL), as_record(memory, _CELL_SIZE, PARAMETERS)
    intercept, factor, total = cell.intercept, cell.factor, 0.0
    for row in range(count):
        score = PRECISION(intercept + factor * values[row])
        value = VALUE(loss, score, PRECISION(target[start + row])) + PRECISION(0) * score
        total += value * weights[start + row] if WEIGHTED else np.float64(value)
    cell.loss += total


def _line_step(values: Any, start: int, count: int, target: Any, weights: Any, memory: Any) -> None:
    cell, loss = as_record(memory, 0, LINE_CELL), as_record(memory, _CELL_SIZE, PARAMETERS)
    intercept, factor, centre, reach = cell.intercept, cell.factor, cell.centre, cell.reach
    total = miss = slopes = slopes_f = bends = bends_f = bends_ff = 0.0
    for row in range(count):
        f, aim, weight = values[row] - centre, target[start + row], weights[start + row]
        score = intercept + factor * f
        slope, bend = DERIVATIVES(loss, score, aim, reach / 100, reach)
        total += weight * (VALUE(loss, score, aim) + 0.0 * score)
        miss += weight * abs(score - aim)
        slopes, slopes_f = slopes + weight * slope, slopes_f + weight * slope * f
        bends, bends_f = bends + weight * bend, bends_f + weight * bend * f
        bends_ff += weight * bend * f * f
    cell.loss, cell.miss = cell.loss + total, cell.miss + miss
    cell.slope, cell.slope_f = cell.slope + slopes, cell.slope_f + slopes_f
    cell.bend, cell.bend_f = cell.bend + bends, cell.bend_f + bends_f
    cell.bend_ff += bends_ff


@attrs.frozen
class ChanceLoss(FunctionLoss):
    """A plain function on two classes, to which a score is shown as a probability."""

    name = FunctionLoss.name
    link = LOGIT_LINK

    def value(self, score: float, target: float) -> float:
        return self.function(LOGIT_LINK.prediction_of(score), target)


class LossKernels:
    """The compiled forms of one loss. Each is made, or loaded, when it is first asked for.

    Compiled code calls the two over arrays by address, with seven arguments: the parameters, the
    scores, the targets, their number, the blur and the reach, and two arrays for the results.
    """

    _made: ClassVar[dict[tuple[Any, ...], Any]] = {}

    def __init__(self, loss: Loss) -> None:
        self.loss = loss
        given = {name: getattr(loss, name) for name in parameters_of(type(loss))}
        numbers = {
            name: float(value) for name, value in given.items() if isinstance(value, Real)
        } or {"": 0.0}
        self.parameters = np.array(list(numbers.values()), np.float64)
        self._layout = np.dtype([(name, "f8") for name in numbers])
        self.is_smooth = (
            type(loss).slope is not Loss.slope and type(loss).curvature is not Loss.curvature
        )
        """Whether it states its derivatives. If not, they come from differences, and depend on a
        `blur`, over which a kink is smoothed, and a `reach`, the least error that is reckoned
        with."""

    @cached_property
    def values_kernel(self) -> Any:
        return self._compiled(_values, _OVER_ARRAYS)

    @cached_property
    def derivatives_kernel(self) -> Any:
        return self._compiled(_derivatives, _OVER_ARRAYS)

    def loss_sink(self, weighted: bool) -> Any:
        """Adds up the loss alone. Classes have no units, and so can make do with float32."""
        precision = np.float32 if self.loss.for_classes else np.float64
        return self._compiled(_line_loss, NARROW_TO_SUMS, precision, weighted)

    def step_sink(self) -> Any:
        """Adds up all that a Newton step on a line needs."""
        return self._compiled(_line_step, NARROW_TO_SUMS)

    def values(self, scores: Floats, target: Floats) -> Floats:
        return self._over_arrays(self.values_kernel, scores, target, (0.0, 0.0))[0]

    def derivatives(self, scores: Floats, target: Floats, width: float) -> tuple[Floats, Floats]:
        """Each row's slope and curvature, with this width as both blur and reach."""
        return self._over_arrays(self.derivatives_kernel, scores, target, (width, width))

    def _over_arrays(
        self, kernel: Any, scores: Floats, target: Floats, widths: tuple[float, float]
    ) -> tuple[Floats, Floats]:
        given = [np.ascontiguousarray(a, np.float64) for a in np.broadcast_arrays(scores, target)]
        first, second = np.empty(given[0].shape), np.empty(given[0].shape)
        arrays = self.parameters, *given, np.array(widths, np.float64), first, second
        pointers = [array.ctypes.data_as(ctypes.POINTER(ctypes.c_double)) for array in arrays]
        kernel.ctypes(*pointers[:3], first.size, *pointers[3:])
        return first, second

    def _compiled(
        self, template: Any, signature: Any, precision: Any = np.float64, weighted: bool = False
    ) -> Any:
        value, derivatives = self._row_functions
        key = template, precision, weighted, self._layout, self._version
        if key not in self._made:
            with explaining_failure(f"loss {self.loss.measure!r}"):
                self._made[key] = compile_template(
                    template,
                    signature,
                    # Only a sink has sums, and differences must be taken in the order given.
                    SUMS_IN_ANY_ORDER if signature is NARROW_TO_SUMS else frozenset(),
                    VALUE=native(value, precision, vectorised=True),
                    DERIVATIVES=native(derivatives, np.float64, vectorised=True),
                    PARAMETERS=self._layout,
                    PRECISION=precision,
                    WEIGHTED=weighted,
                )
        return self._made[key]

    @cached_property
    def _version(self) -> str:
        return fingerprint(*self._row_functions)

    @cached_property
    def _row_functions(self) -> tuple[Callable[..., Any], Callable[..., Any]]:
        """The value and the derivatives, as plain functions whose first argument is the record."""
        kind: Any = type(self.loss)
        value, slope, curvature = kind.value, kind.slope, kind.curvature
        if isinstance(self.loss, FunctionLoss):
            function, prediction_of = self.loss.function, self.loss.link.prediction_of
            value = lambda _, score, target: function(prediction_of(score), target)  # noqa: E731
        if not self.is_smooth:
            return value, _by_differences(value, self.loss.link == IDENTITY_LINK)
        return value, lambda own, s, t, blur, reach: (slope(own, s, t), curvature(own, s, t))


def row_losses(loss: Loss, scores: Floats, target: Floats) -> Floats:
    """The loss on each row, of one row of scores or, for more than two classes, of one a class."""
    if len(scores) == 1:
        return LossKernels(loss).values(scores[0], target)
    return -log_probabilities(scores)[target.astype(np.intp), np.arange(len(target))]


_LEAST_PULL = 0.1
"""As a share of the loss's mean slope from the target. That of a convex loss is never below 1."""


def _by_differences(value: Callable[..., float], is_direct: bool) -> Callable[..., Any]:
    """Derivatives that suit a kink too. `is_direct` says that the score is the prediction.

    The curvature is the secant from the score to its mirror image in the target. For the absolute
    error that is the majorant of Hunter and Lange (2000), under which every step is a gain.
    """

    def slope(own: Any, score: float, target: float, blur: float) -> float:
        step = max(blur, 1e-12 * abs(score))
        high, low = score + step, score - step
        return (value(own, high, target) - value(own, low, target)) / (high - low)

    def derivatives(own: Any, score: float, target: float, blur: float, reach: float) -> Any:
        middle = target if is_direct else score
        arm = max(abs(score - middle), reach if is_direct else 0.1)
        rise = slope(own, middle + arm, target, blur) - slope(own, middle - arm, target, blur)
        here = slope(own, score, target, blur)
        if is_direct:
            # A loss that flattens out gives a far row no pull at all, and a fit no way to start.
            over, under = value(own, target + arm, target), value(own, target - arm, target)
            least = _LEAST_PULL * (over + under - 2.0 * value(own, target, target)) / arm
            if rise < least < math.inf:
                return least / 2.0 * (score - target) / arm, least / (2.0 * arm)
        # Where that fails, as on a loss that is not convex, take a step as long as the arm.
        return here, rise / (2.0 * arm) if 0.0 < rise < math.inf else abs(here) / arm

    return derivatives
