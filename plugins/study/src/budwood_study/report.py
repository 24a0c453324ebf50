"""A study's findings for people and for programs: text, JSON, CSV and a page."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

from budwood import BudwoodError
from budwood.cli import Table, as_text
from budwood_study import analysis, folder
from budwood_study.analysis import Comparison, Overall, shown, shown_values
from budwood_study.figures import box_plot, curve_plot, new_figure
from budwood_study.page import Page
from budwood_study.results import Results
from budwood_study.statistics import Outcome

_TITLES = {"loss": "training", "held_out_loss": "held out", "test_loss": "test"}
_MOST_FAILURES_SHOWN = 10


class Report:
    """The analysis of some results. `print` it, take it as data, or write it into a folder."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.summaries = {
            (problem, arm): analysis.summarise(results, problem, arm)
            for problem in results.problems
            for arm in results.arms
        }
        self.comparisons: list[Comparison] = analysis.compare(results)
        self.overall: list[Overall] = [
            analysis.overall(results, problem, metric)
            for problem in results.problems
            for metric in results.compared
            if len(results.arms) > 1
        ]
        self.warnings = list(_warnings(results))

    def __str__(self) -> str:
        parts = [f"{self.results.name}: {_outline(self.results)}"]
        for problem in self.results.problems:
            table = self._summary_table(problem)
            parts.append("\n".join([self._heading(problem), str(table), *self._overall(problem)]))
        if self.comparisons:
            parts.append(f"Against {self.results.baseline}\n{self._comparison_table()}")
        return "\n\n".join([*parts, *self.warnings])

    def to_data(self) -> dict[str, Any]:
        results = self.results
        failed = Counter((failure.problem, failure.arm) for failure in results.failures)
        cells = [
            {"problem": problem, "arm": arm, "measure": results.measure(problem, arm)[0]}
            | {"runs": len(results.cell(problem, arm)), "failed": failed[problem, arm]}
            | {"metrics": summary}
            for (problem, arm), summary in self.summaries.items()
        ]
        return {
            **{key: getattr(results, key) for key in ("name", "seed", "folds", "repeats")},
            "planned": results.planned,
            "finished": len(results.runs),
            "cells": cells,
            "comparisons": [attrs.asdict(comparison) for comparison in self.comparisons],
            "overall": [
                {"problem": tests.problem, "metric": tests.metric, "note": tests.anova.note}
                | {"p_anova": tests.anova.p, "p_equal_variance": tests.equal_variance.p}
                for tests in self.overall
            ],
            "failures": [attrs.asdict(failure) for failure in results.failures],
            "warnings": self.warnings,
        }

    def write(self, out: str | os.PathLike[str]) -> Path:
        """Write `report.html`, whose path is returned, and three CSV files."""
        try:
            Path(out).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BudwoodError(f"Cannot write to {out}: {error.strerror}.") from error
        page, runs, summary, comparisons = (Path(out, name) for name in folder.REPORTS)
        _runs_table(self.results).write_csv(runs)
        rows = [
            (*cell, len(self.results.cell(*cell)), metric, *numbers.values())
            for cell, metrics in self.summaries.items()
            for metric, numbers in metrics.items()
        ]
        header = ("problem", "arm", "runs", "metric", "mean", "deviation", "median")
        Table(header, rows).write_csv(summary)
        rows = [attrs.astuple(comparison) for comparison in self.comparisons]
        Table(list(attrs.fields_dict(Comparison)), rows).write_csv(comparisons)
        self.page().write(page)
        return page

    def page(self) -> Page:
        results = self.results
        page = Page(results.name).text(_outline(results))
        for warning in self.warnings:
            page.warning(warning)
        if self.comparisons:
            page.heading(f"Against {results.baseline}").table(self._comparison_table())
            page.text(_method(results))
        for problem in results.problems:
            page.heading(self._heading(problem)).table(self._summary_table(problem))
            for line in self._overall(problem):
                page.text(line)
            _add_figures(page, results, problem)
            for arm in results.arms:
                recipe = results.design["identity"]["recipes"][problem][arm]
                page.details(f"The recipe of {arm}", _as_lines(recipe))
        if results.failures:
            page.heading("Failed runs")
        for failure in results.failures[:_MOST_FAILURES_SHOWN]:
            place = f"{failure.arm} on {failure.problem}, seed {failure.seed}"
            page.details(f"{place}: {failure.error}", failure.traceback)
        if results.runs:
            page.details("Versions", _as_lines(results.runs[0].versions))
        return page

    def _heading(self, problem: str) -> str:
        measures = (self.results.measure(problem, arm)[0] for arm in self.results.arms)
        return f"{problem} ({'; '.join(dict.fromkeys(measures))})"

    def _summary_table(self, problem: str) -> Table:
        results = self.results
        wanted = (*_TITLES, "size", "evaluations", *results.compared, *results.own_metrics)
        columns = {
            _TITLES.get(metric, metric): [
                _spread(self.summaries[problem, arm].get(shown(results, problem, arm, metric)[0]))
                for arm in results.arms
            ]
            for metric in wanted
        }
        columns = {title: cells for title, cells in columns.items() if any(cells)}
        counts = [len(results.cell(problem, arm)) for arm in results.arms]
        rows = zip(results.arms, counts, *columns.values(), strict=True)
        return Table(("arm", "runs", *columns), list(rows))

    def _comparison_table(self) -> Table:
        header = ("problem", "arm", "metric", "difference", "95% interval", "A12")
        rows = [
            (
                *(c.problem, c.arm, c.metric.replace("_", " "), c.difference),
                None if c.low is None else f"{as_text(c.low)} to {as_text(c.high)}",
                None if c.a12 is None else f"{c.a12:.2f}",
                *(_p(c.p_wilcoxon), _p(c.p_t), _p(c.p_holm), c.verdict),
            )
            for c in self.comparisons
        ]
        return Table((*header, "p Wilcoxon", "p t-test", "p Holm", "verdict"), rows, labels=3)

    def _overall(self, problem: str) -> list[str]:
        def finding(outcome: Outcome) -> str:
            return outcome.note or f"p = {_p(outcome.p)}"

        return [
            f"All arms, {tests.metric.replace('_', ' ')}: equal means (ANOVA) "
            f"{finding(tests.anova)}; equal variances {finding(tests.equal_variance)}."
            for tests in self.overall
            if tests.problem == problem and not tests.anova.note
        ]


def _outline(results: Results) -> str:
    folds = f" of {results.folds} folds" if results.folds else ""
    repeats = "1 repeat" if results.repeats == 1 else f"{results.repeats:,} repeats"
    return (
        f"{len(results.runs):,} runs, {repeats}{folds} for each arm on each problem, "
        f"seed {results.seed}. Cells are mean ± standard deviation."
    )


def _method(results: Results) -> str:
    test = (
        "The interval and the t-test are corrected for the rows that folds share (Nadeau and "
        "Bengio 2003); Wilcoxon's test is not, and overstates the evidence."
        if results.folds
        else "The interval, the t-test and Wilcoxon's test are paired by repeat."
    )
    return (
        f"A difference is the arm minus the baseline. {test} A12 is the chance that a run of the "
        "arm has the higher value; 0.5 is no effect. The verdict rests on the t-test alone, at 5%, "
        "after Holm's correction for every row of this table."
    )


def _warnings(results: Results) -> Iterator[str]:
    if results.failures:
        yield f"{results.failure_summary} Failed runs are left out of all figures."
    if waiting := results.planned - len(results.runs) - len(results.failures):
        yield f"The study is unfinished: {waiting:,} of {results.planned:,} runs are still to do."
    if wild := sum(any(math.isinf(v) for v in run.metrics.values()) for run in results.runs):
        yield f"Runs with a value that is not finite: {wild:,}. They rank last and are not plotted."
    if timed := sum(run.stopped_by == "max_seconds" for run in results.runs):
        yield f"Runs stopped by the clock, which a seed cannot repeat: {timed:,}."
    if any(run.versions != results.runs[0].versions for run in results.runs):
        yield "The runs were not all made with the same packages and versions."
    for problem, recipes in results.design["identity"]["recipes"].items():
        if len({results.measure(problem, arm) for arm in results.arms}) > 1:
            each = "; ".join(f"{arm}: {results.measure(problem, arm)[0]}" for arm in results.arms)
            yield f"On {problem} the arms' losses are different measures ({each})."
        elif len({json.dumps(recipe["fitness"]) for recipe in recipes.values()}) > 1:
            yield f"On {problem} the arms differ in fitness: check that their losses are alike."


def _add_figures(page: Page, results: Results, problem: str) -> None:
    arms = [arm for arm in results.arms if results.cell(problem, arm)]
    if not arms:
        return
    measures = dict.fromkeys(results.measure(problem, arm)[0] for arm in arms)
    measure = " or ".join(measures)
    metrics = list(dict.fromkeys([*results.compared, "size"]))
    height = min(1.0 + 0.4 * len(arms), 40)
    figure, panels = new_figure(1, len(metrics), panel=(4.6, height))
    for axes, metric in zip(panels, metrics, strict=True):
        label = f"{_TITLES[metric]} {measure}" if metric in _TITLES else metric
        box_plot(axes, {arm: shown_values(results, problem, arm, metric) for arm in arms}, label)
    page.figure(
        figure, "The programs that the runs returned. A notch is the median's 95% interval."
    )

    figure, (losses, sizes) = new_figure(1, 2)
    best = {
        arm: shown(results, problem, arm, "loss")[1] * results.curves(problem, arm, "best_loss")
        for arm in arms
    }
    curve_plot(losses, best, f"training {measure}")
    curve_plot(sizes, {arm: results.curves(problem, arm, "mean_size") for arm in arms}, "mean size")
    page.figure(
        figure,
        "The best program so far, and the population's mean size: medians, between the quartiles. "
        "A run that has ended keeps its last value.",
    )


def _runs_table(results: Results) -> Table:
    rows = []
    for run in results.runs:
        row: dict[str, Any] = {**run.trial._asdict(), "seed": run.seed}
        for metric, value in run.metrics.items():
            name, sign = shown(results, run.problem, run.arm, metric)
            row[name] = value if sign > 0 else 0.0 - value
        rows.append(row | {"stopped_by": run.stopped_by, "program": run.program})
    header = list(dict.fromkeys(key for row in rows for key in row))
    return Table(header, [[row.get(key) for key in header] for row in rows])


def _spread(numbers: Mapping[str, float] | None) -> str | None:
    if numbers is None:
        return None
    mean, deviation = numbers["mean"], numbers["deviation"]
    return as_text(mean) + ("" if math.isnan(deviation) else f" ± {as_text(deviation)}")


def _p(p: float | None) -> str | None:
    return None if p is None else f"{p:.3g}"


def _as_lines(settings: Mapping[str, Any]) -> str:
    return "\n".join(f"{key}: {json.dumps(v, ensure_ascii=False)}" for key, v in settings.items())
