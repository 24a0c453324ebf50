"""The tests of a study, as plain functions of arrays. All are two-sided."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy import stats

from budwood import Floats

FEWEST_RUNS = 5
"""With fewer in any sample, a test gives no p-value."""

LEVEL = 0.05

_ROUNDING = 1e-10
"""Values that are closer than this, as a share of their size, are ties."""


class Outcome(NamedTuple):
    """What a test found. If it could not be made, `p` is None and `note` says why.

    The t-tests also give the 95% `interval` of the mean difference, first sample minus second.
    """

    statistic: float | None = None
    p: float | None = None
    interval: tuple[float, float] | None = None
    note: str = ""


def student_t_test(a: ArrayLike, b: ArrayLike) -> Outcome:
    """Student's t-test of two independent samples, with their variance pooled."""
    return _tested(stats.ttest_ind, a, b)


def paired_t_test(a: ArrayLike, b: ArrayLike) -> Outcome:
    """The t-test of paired samples whose pairs are independent, such as runs by seed."""
    return corrected_resampled_t_test(a, b, 0.0)


def corrected_resampled_t_test(a: ArrayLike, b: ArrayLike, test_to_training: float) -> Outcome:
    """The paired t-test for runs that share rows (Nadeau and Bengio 2003).

    The variance of the mean difference is taken as (1/n + test rows / training rows) s², not s²/n.
    For k folds, repeated or not, `test_to_training` is 1 / (k − 1).
    """
    first, second = _arrays(a, b)
    if obstacle := _obstacle(first, second):
        return Outcome(note=obstacle)
    mean, deviation = mean_and_deviation(first - second)
    if deviation == 0:
        statistic = math.copysign(math.inf, mean) if mean else 0.0
        return Outcome(statistic, float(mean == 0), (mean, mean))
    error = deviation * math.sqrt(1 / len(first) + test_to_training)
    freedom = len(first) - 1
    reach = error * float(stats.t.isf(LEVEL / 2, freedom))
    p = 2 * float(stats.t.sf(abs(mean / error), freedom))
    return Outcome(mean / error, p, (mean - reach, mean + reach))


def wilcoxon_test(a: ArrayLike, b: ArrayLike) -> Outcome:
    """Wilcoxon's signed-rank test of paired samples. An infinite loss ranks last."""
    first, second = _arrays(a, b)
    differences = np.subtract(first, second, out=np.zeros(len(first)), where=first != second)
    # Only signs and ranks count, and those are finite.
    ranks = np.sign(differences) * stats.rankdata(_without_rounding(np.abs(differences)))
    if obstacle := _obstacle(ranks):
        return Outcome(note=obstacle)
    # Tied pairs count for neither side.
    return _outcome(stats.wilcoxon, ranks[ranks != 0]) if ranks.any() else Outcome(0.0, 1.0)


def anova(*samples: ArrayLike) -> Outcome:
    """One-way analysis of variance: whether independent samples share one mean."""
    return _tested(stats.f_oneway, *samples)


def equal_variance_test(*samples: ArrayLike) -> Outcome:
    """Levene's test, about the medians (Brown and Forsythe 1974), so skew does not mislead it."""
    return _tested(stats.levene, *samples)


def vargha_delaney_a(a: ArrayLike, b: ArrayLike) -> float:
    """The chance that a value of `a` exceeds one of `b`, ties counting half; 0.5 is no effect.

    Vargha and Delaney 2000.
    """
    first, second = _arrays(a, b)
    ordered = np.sort(second)
    below = ordered.searchsorted(first, "left") + ordered.searchsorted(first, "right")
    return float(below.mean()) / (2 * len(second))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """P-values adjusted for having been tested together (Holm 1979). None stays None."""
    tested = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(tested):
        adjusted[index] = highest = min(max(highest, (len(tested) - rank) * p), 1.0)
    return adjusted


def mean_and_deviation(values: Floats) -> tuple[float, float]:
    """The mean and the sample's standard deviation, with no overflow; NaN where there is none."""
    if not len(values):
        return math.nan, math.nan
    unit = _unit(values[np.isfinite(values)])
    with np.errstate(invalid="ignore"):
        mean = float(np.mean(values / unit)) * unit
        return mean, float(np.std(values / unit, ddof=1)) * unit if len(values) > 1 else math.nan


def _tested(test: Callable[..., Any], *samples: ArrayLike) -> Outcome:
    arrays = _arrays(*samples)
    if obstacle := _obstacle(*arrays):
        return Outcome(note=obstacle)
    unit = _unit(np.concatenate(arrays))
    outcome = _outcome(test, *(array / unit for array in arrays))
    if outcome.interval is None:
        return outcome
    return outcome._replace(interval=(outcome.interval[0] * unit, outcome.interval[1] * unit))


def _outcome(test: Callable[..., Any], *samples: Floats) -> Outcome:
    with warnings.catch_warnings(action="ignore"):  # of constant samples, which GP often gives
        found = test(*samples)
        if math.isnan(found.pvalue):  # 0/0: nothing varies, so nothing differs
            return Outcome(0.0, 1.0)
        interval = None
        if hasattr(found, "confidence_interval"):
            low, high = found.confidence_interval(1 - LEVEL)
            interval = float(low), float(high)
    return Outcome(float(found.statistic), float(found.pvalue), interval)


def _obstacle(*samples: Floats) -> str:
    if (fewest := min(map(len, samples))) < FEWEST_RUNS:
        return f"too few runs ({fewest} of {FEWEST_RUNS} needed)"
    if not all(np.isfinite(sample).all() for sample in samples):
        return "some values are not finite"
    return ""


def _arrays(*samples: ArrayLike) -> list[Floats]:
    """The samples, with values that differ only by rounding made equal."""
    arrays = [np.asarray(sample, np.float64) for sample in samples]
    ends = np.cumsum([len(array) for array in arrays])[:-1]
    return np.split(_without_rounding(np.concatenate(arrays)), ends)


def _without_rounding(values: Floats) -> Floats:
    distinct, places = np.unique(values, return_inverse=True)
    is_new = np.ones(len(distinct), bool)
    is_new[1:] = ~np.isclose(distinct[1:], distinct[:-1], rtol=_ROUNDING, atol=0)
    return np.asarray(distinct[is_new][is_new.cumsum() - 1][places])


def _unit(values: Floats) -> float:
    """A power of two near the largest value, so that dividing by it loses nothing."""
    return math.ldexp(0.5, math.frexp(float(np.abs(values).max(initial=0)))[1])
