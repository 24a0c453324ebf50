"""What the reproduction shows: table 4, figures 1 and 2, and the verdicts."""

from pathlib import Path
from typing import Any

lazy from matplotlib.figure import Figure

from budwood_study import Page, Results, Table, anova, box_plot, new_figure, save_figure
from budwood_vector.reproduction.cells import Cell, Finding, cells_of
from budwood_vector.reproduction.claims import Verdict, verdicts_on
from budwood_vector.reproduction.paper import EFFORT, MEASURES, SIZE, TEST, Measure

_KEY = (
    "Each entry is the mean (standard deviation), then the paper's mean in square brackets. "
    "↓ and ↑ mark a difference from the baseline by Student's t-test at 95%, as in the paper; "
    "doubled, it also stands the corrected resampled test, which allows for runs sharing rows. "
    "½ marks a mean under half of the baseline's."
)
_FIGURES = {"figure-1": ("Test error", TEST), "figure-2": ("Size of the best of the run", SIZE)}
_PANELS_ACROSS = 3


class Reproduction:
    """A finished study beside the paper. `print` it, take it as data, or write it to a folder."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.cells = cells_of(results)
        self.verdicts = verdicts_on(self.cells)

    def __str__(self) -> str:
        verdicts = ("\n  ".join(_lines(verdict)) for verdict in self.verdicts)
        return "\n\n".join([self._title(), str(self.table()), _KEY, *verdicts])

    def to_data(self) -> dict[str, Any]:
        return {
            **{key: getattr(self.results, key) for key in ("seed", "folds", "repeats")},
            "cells": [cell.to_data() for cell in self.cells],
            "anova_p": {
                name: {measure.key: self._anova_p(name, measure) for measure in (TEST, SIZE)}
                for name in self.results.problems
            },
            "claims": [verdict.to_data() for verdict in self.verdicts],
        }

    def table(self) -> Table:
        header = ("set", "configuration", *(measure.title for measure in MEASURES))
        return Table(header, list(map(_row, self.cells)), labels=2)

    def figure(self, measure: Measure) -> Figure:
        """Notched box plots of a measure, in a panel for each set."""
        names = self.results.problems
        across = min(len(names), _PANELS_ACROSS)
        figure, panels = new_figure(-(-len(names) // across), across, panel=(3.4, 2.3))
        for name, axes in zip(names, panels, strict=False):
            cells = (cell for cell in self.cells if cell.set == name)
            samples = {c.configuration: c.findings[measure].values / measure.unit for c in cells}
            box_plot(axes, samples, measure.title)
            p = self._anova_p(name, measure)
            title = name if p is None else f"{name} (ANOVA p = {p:.2g})"
            axes.set_title(title, fontsize="medium", parse_math=False)
        for spare in panels[len(names) :]:
            spare.remove()
        return figure

    def write(self, out: Path) -> Path:
        """Write `paper.html`, whose path is returned, with its table and figures as files too."""
        page = Page(self.results.name).heading(self._title()).table(self.table()).text(_KEY)
        page.heading("The paper's claims")
        for verdict in self.verdicts:
            heading, *evidence = _lines(verdict)
            page.details(heading, "\n".join(evidence))
        page.heading("Figures 1 and 2")
        for name, (caption, measure) in _FIGURES.items():
            figure = self.figure(measure)
            page.figure(figure, f"{caption}. A notch is the median's rough 95% interval.")
            save_figure(figure, out / f"{name}.png")
        self.table().write_csv(out / "table-4.csv")
        page.write(out / "paper.html")
        return out / "paper.html"

    def _title(self) -> str:
        return f"Table 4, from {self.cells[0].runs} runs a cell"

    def _anova_p(self, name: str, measure: Measure) -> float | None:
        return anova(*(c.findings[measure].values for c in self.cells if c.set == name)).p


def _row(cell: Cell) -> list[str]:
    entries = (_entry(cell.findings[m], m) if m in cell.findings else "" for m in MEASURES)
    return [cell.set, cell.configuration, *entries]


def _entry(finding: Finding, measure: Measure) -> str:
    def shown(value: float) -> str:
        return f"{value / measure.unit:.{2 if measure is EFFORT else 1}f}"

    arrow = {-1: "↓", 0: "", 1: "↑"}[finding.change()]
    marks = arrow * (2 if finding.change(corrected=True) else 1)
    marks += "½" if finding.ratio is not None and finding.ratio < 0.5 else ""
    paper = f" [{shown(finding.paper[0])}]" if finding.paper else ""
    return f"{marks} {shown(finding.mean)} ({shown(finding.deviation)}){paper}".lstrip()


def _lines(verdict: Verdict) -> list[str]:
    return [
        f"{verdict.claim}: {verdict.verdict}.",
        f"It holds where {verdict.criterion}.",
        *(
            f"{name}: {'yes' if evidence.holds else 'no'}; {evidence.figures}"
            for name, evidence in verdict.by_set.items()
        ),
    ]
