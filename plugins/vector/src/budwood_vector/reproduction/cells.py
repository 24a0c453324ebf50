"""Our table 4: each configuration on each set, compared with the baseline and with the paper."""

from typing import Any, NamedTuple

import attrs
import numpy as np

from budwood import Floats
from budwood_study import Results, corrected_resampled_t_test, student_t_test
from budwood_vector.reproduction.paper import FOLDS, MEASURES, TABLE_4, Measure

LEVEL = 0.05


class Finding(NamedTuple):
    """One measure of one cell. The last three compare it with the baseline's, if there is one."""

    values: Floats
    paper: tuple[float, float | None] | None
    ratio: float | None = None
    p: float | None = None
    corrected_p: float | None = None

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def deviation(self) -> float:
        return float(self.values.std(ddof=1)) if np.isfinite(self.mean) else np.nan

    @property
    def interquartile_range(self) -> float:
        return float(np.ptp(np.quantile(self.values, (0.25, 0.75))))

    def change(self, *, corrected: bool = False) -> int:
        """1 if it is significantly above the baseline's, -1 if below, and otherwise 0."""
        p = self.corrected_p if corrected else self.p
        if p is None or self.ratio is None or p >= LEVEL:
            return 0
        return 1 if self.ratio > 1 else -1


@attrs.frozen
class Cell:
    set: str
    configuration: str
    runs: int
    findings: dict[Measure, Finding]
    """Without the validation error, for a configuration that holds no rows out."""

    def to_data(self) -> dict[str, Any]:
        def each(value: Any) -> dict[str, Any]:
            return {
                m.key: value(self.findings[m]) if m in self.findings else None for m in MEASURES
            }

        return {
            "set": self.set,
            "configuration": self.configuration,
            "runs": self.runs,
            **each(lambda finding: finding.mean),
            "deviations": each(lambda finding: finding.deviation),
            "p": each(lambda finding: finding.p),
            "corrected_p": each(lambda finding: finding.corrected_p),
            "paper": each(lambda finding: finding.paper and finding.paper[0]),
        }


def cells_of(results: Results) -> list[Cell]:
    def cell(name: str, arm: str) -> Cell:
        runs = results.cell(name, arm)
        measured = [measure for measure in MEASURES if measure.metric in runs[0].metrics]
        return Cell(name, arm, len(runs), {m: _finding(results, name, arm, m) for m in measured})

    return [cell(name, arm) for name in results.problems for arm in results.arms]


def _finding(results: Results, name: str, arm: str, measure: Measure) -> Finding:
    values, paper = results.values(name, arm, measure.metric), None
    if name in TABLE_4 and (printed := TABLE_4[name][arm][MEASURES.index(measure)]):
        paper = printed[0] * measure.unit, printed[1] and printed[1] * measure.unit
    ours, baseline = results.pairs(name, arm, results.baseline, measure.metric)
    if arm == results.baseline or np.isnan(baseline).all():
        return Finding(values, paper)
    with np.errstate(all="ignore"):
        ratio = float(ours.mean() / baseline.mean())
    corrected = corrected_resampled_t_test(ours, baseline, 1 / (FOLDS - 1))
    return Finding(values, paper, ratio, student_t_test(ours, baseline).p, corrected.p)
