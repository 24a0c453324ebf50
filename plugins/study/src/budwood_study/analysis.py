"""What the runs say: each cell summarised, and each arm compared with the baseline."""

import attrs
import numpy as np

from budwood import Floats
from budwood_study import statistics
from budwood_study.results import LOSSES, METRICS, Results
from budwood_study.statistics import LEVEL, Outcome

_UNLIKE = "the arms' losses are different measures"


@attrs.frozen
class Comparison:
    """An arm against the baseline. `difference` is the mean of arm minus baseline, pair by pair.

    `low` and `high` bound it with 95% confidence, and `p_t` is its t-test. `p_holm` adjusts that
    for all the comparisons of the study, and alone decides the `verdict`.
    """

    problem: str
    arm: str
    baseline: str
    metric: str
    pairs: int
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    a12: float | None = None
    p_wilcoxon: float | None = None
    p_t: float | None = None
    p_holm: float | None = None
    verdict: str = ""


@attrs.frozen
class Overall:
    """Whether the arms of one problem, all at once, differ in their means and in their spreads."""

    problem: str
    metric: str
    anova: Outcome
    equal_variance: Outcome


def shown(results: Results, problem: str, arm: str, metric: str) -> tuple[str, float]:
    """A metric's name and sign for people. A maximised `loss` is a `score`, in its own sign."""
    if metric in LOSSES and results.measure(problem, arm)[1]:
        return metric.replace("loss", "score"), -1.0
    return metric, 1.0


def shown_values(results: Results, problem: str, arm: str, metric: str) -> Floats:
    return shown(results, problem, arm, metric)[1] * results.values(problem, arm, metric) + 0.0


def summarise(results: Results, problem: str, arm: str) -> dict[str, dict[str, float]]:
    """The mean, deviation and median of each metric that a cell has, under its shown name."""
    summary = {}
    for metric in (*METRICS, *results.own_metrics):
        values = shown_values(results, problem, arm, metric)
        if not np.isnan(values).all():
            mean, deviation = statistics.mean_and_deviation(values)
            numbers = {"mean": mean, "deviation": deviation, "median": float(np.median(values))}
            summary[shown(results, problem, arm, metric)[0]] = numbers
    return summary


def compare(results: Results) -> list[Comparison]:
    """Every arm against the baseline, on every problem, in each metric that the study compares."""
    compared = [
        (metric, _compared(results, problem, arm, metric))
        for problem in results.problems
        for metric in results.compared
        for arm in results.arms
        if arm != results.baseline
    ]
    adjusted = statistics.holm([comparison.p_t for _, comparison in compared])
    return [
        comparison if p is None else _judged(comparison, p, is_loss=metric in LOSSES)
        for (metric, comparison), p in zip(compared, adjusted, strict=True)
    ]


def overall(results: Results, problem: str, metric: str) -> Overall:
    name = shown(results, problem, results.baseline, metric)[0]
    if not _comparable(results, problem, results.arms, metric):
        return Overall(problem, name, Outcome(note=_UNLIKE), Outcome(note=_UNLIKE))
    samples = [results.values(problem, arm, metric) for arm in results.arms]
    spreads = statistics.equal_variance_test(*samples)
    return Overall(problem, name, statistics.anova(*samples), spreads)


def _compared(results: Results, problem: str, arm: str, metric: str) -> Comparison:
    name, sign = shown(results, problem, arm, metric)
    ours, theirs = (sign * side for side in results.pairs(problem, arm, results.baseline, metric))
    place = (problem, arm, results.baseline, name, len(ours))
    if not _comparable(results, problem, [arm, results.baseline], metric):
        return Comparison(*place, verdict=_UNLIKE)
    if np.isnan([ours, theirs]).any():
        return Comparison(*place, verdict=f"some runs have no {name}")
    overlap = 1 / (results.folds - 1) if results.folds else 0.0
    t_test = statistics.corrected_resampled_t_test(ours, theirs, overlap)
    low, high = t_test.interval or (None, None)
    with np.errstate(invalid="ignore"):
        difference = statistics.mean_and_deviation(ours - theirs)[0]
    return Comparison(
        *place,
        difference=difference,
        low=low,
        high=high,
        a12=statistics.vargha_delaney_a(ours, theirs) if len(ours) else None,
        p_wilcoxon=statistics.wilcoxon_test(ours, theirs).p,
        p_t=t_test.p,
        verdict=t_test.note,
    )


def _judged(comparison: Comparison, p: float, is_loss: bool) -> Comparison:
    is_lower = (comparison.difference or 0) < 0
    if p >= LEVEL:
        verdict = "no clear difference"
    elif is_loss:
        verdict = "better" if is_lower == (comparison.metric in LOSSES) else "worse"
    else:
        verdict = "lower" if is_lower else "higher"
    return attrs.evolve(comparison, p_holm=p, verdict=verdict)


def _comparable(results: Results, problem: str, arms: list[str], metric: str) -> bool:
    return metric not in LOSSES or len({results.measure(problem, arm) for arm in arms}) == 1
