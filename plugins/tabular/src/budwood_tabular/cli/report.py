"""`fit --report`: one page on a model, for someone who must decide whether to trust it."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy from sklearn.calibration import calibration_curve

from budwood import Floats, Ints, Loss, Result
from budwood.cli import Page, Table
from budwood_engine import likeliest, probabilities
from budwood_tabular.cli.curve import curve_figure, has_curve
from budwood_tabular.cli.describing import (
    describe_examples,
    describe_fitting,
    equation,
    shown_figure,
)
from budwood_tabular.cli.drawing import as_svg, literal, new_figure
from budwood_tabular.models.finishing import loss_of
from budwood_tabular.models.metrics import losses_of
from budwood_tabular.models.model import Model
from budwood_tabular.tables.examples import Categories, Columns, Examples, take_rows

_MOST_ROWS = 20_000
_ROWS_FOR_EFFECTS = 300
_MOST_EFFECTS = 12
_MOST_LABELS = 10
_GRID = 40
_MOST_POINTS = 2000


def report_page(
    model: Model, examples: Examples, rows: Ints, outcome: Mapping[str, Any], result: Result
) -> Page:
    """The report. `rows` are those to judge by: the test rows, if there are any."""
    every, rows = rows, np.random.default_rng(0).permutation(rows)[:_MOST_ROWS]
    weights = None if examples.weights is None else examples.weights[rows]
    judged = _Rows(take_rows(examples.columns, rows), examples.target[rows], weights)
    relation = "never saw" if outcome["test"] else "was fitted on"
    which = f"{len(rows):,} rows that the model {relation}"

    page = (
        Page(f"A formula for {model.target}").code(equation(model)).text(describe_fitting(outcome))
    )
    if scores := outcome["test"]:
        header = [
            f"On {outcome['test_rows']:,} unseen rows",
            *(shown_figure(k, v, model)[0] for k, v in scores["formula"].items()),
        ]
        lines = [
            [name, *(shown_figure(k, v, model)[1] for k, v in s.items())]
            for name, s in scores.items()
        ]
        page.table(Table(header, lines))
    page.heading("The data")
    for line in describe_examples(attrs.evolve(examples, notes=[])).splitlines():
        page.text(line)
    for line in examples.notes:
        page.warning(line)

    if has_curve(model):
        some = rows[:_MOST_POINTS]
        figure = curve_figure(model, take_rows(examples.columns, some), examples.target[some])
        page.heading("The curve").image(figure, f"The points are rows that the model {relation}.")
    if not model.constants:  # A form has only one size.
        page.heading("Size and search").image(
            _size_and_progress(model, judged, result, bool(outcome["test"])),
            "Left: the best of each size, with a line at the chosen one. Right: the search.",
        )
        page.details("Every formula", "\n\n".join(_front_entries(model)))
    if model.columns_used and not has_curve(model):
        page.heading("Each column's effect").image(
            _effects(model, judged),
            "The mean prediction when one column is set to each value, strongest first. It "
            "describes the formula, not cause and effect.",
        )
    if model.classes:
        page.heading("Confusion and calibration").table(_confusion(model, judged))
        page.image(_calibration(model, judged), f"On {which}. Calibrated is along the diagonal.")
    else:
        sampled = f" Of over {_MOST_POINTS:,} rows, the worst and a sample of the rest are drawn."
        caption = f"On the rows that the model {relation}.{sampled * (len(every) > _MOST_POINTS)}"
        page.heading("Residuals").image(_residuals(model, examples, every), caption)
    return page


@attrs.frozen
class _Rows:
    columns: Columns
    target: Floats
    weights: Floats | None

    def scores(self, model: Model) -> Floats:
        return model.scores(self.columns, len(self.target))

    def mean_loss(self, model: Model, loss: Loss) -> float:
        losses = losses_of(loss, self.scores(model), self.target)
        return float(np.average(losses, weights=self.weights))


def _front_entries(model: Model) -> list[str]:
    return [
        f"size {c.size}, {model.measure} {c.loss:.4g}\n{model.of_size(c.size)}" for c in model.front
    ]


def _size_and_progress(model: Model, judged: _Rows, result: Result, is_unseen: bool) -> bytes:
    figure, (by_size, by_generation) = new_figure(1, 2)
    sizes = [candidate.size for candidate in model.front]
    by_size.plot(sizes, [candidate.loss for candidate in model.front], ".-", label="fitted rows")
    if is_unseen:
        by_size.plot(
            sizes,
            [judged.mean_loss(model.of_size(n), loss_of(result)) for n in sizes],
            ".-",
            label="unseen rows",
        )
    by_size.axvline(model.size, color="grey", linestyle=":")
    by_size.set(xlabel="size", ylabel=model.measure)
    by_size.legend(frameon=False)
    by_generation.plot([record["best_loss"] for record in result.history])
    by_generation.set(xlabel="generation", ylabel=result.run.evaluator.scorer.measure)
    return as_svg(figure)


def _effects(model: Model, judged: _Rows) -> bytes:
    curves = {name: _partial_dependence(model, judged, name) for name in model.columns_used}
    names = sorted(curves, key=lambda name: -np.ptp(curves[name][1], axis=1).max())[:_MOST_EFFECTS]
    across = min(len(names), 3)
    figure, panels = new_figure(-(-len(names) // across), across, 3.1)
    for name, axes in zip(names, panels, strict=False):
        values, means = curves[name]
        axes.sharey(panels[0])
        is_text = model.columns_used[name]
        axes.plot(range(len(values)) if is_text else values, means.T, "o" if is_text else "-")
        if is_text:
            axes.set_xticks(
                range(len(values)), [literal(v[:16]) for v in values], rotation=30, ha="right"
            )
        axes.set_xlabel(literal(name[:40]))
    for unused in panels[len(names) :]:
        unused.set_visible(False)
    if len(model.classes) > 2:
        _legend(figure, panels[0], model)
    shown = f"P({model.classes[1]})" if len(model.classes) == 2 else model.target
    figure.supylabel("probability" if len(model.classes) > 2 else literal(shown), fontsize="medium")
    return as_svg(figure)


def _partial_dependence(model: Model, judged: _Rows, name: str) -> tuple[Any, Floats]:
    """Some values of a column, and for each the mean prediction with every row set to it."""
    column, some = judged.columns[name], np.arange(min(len(judged.target), _ROWS_FOR_EFFECTS))
    setting: Floats | Categories
    if isinstance(column, Categories):
        counts = column.counts()
        codes = np.argsort(-counts, kind="stable")[:_MOST_LABELS].astype(np.int32)
        values: Any = [column.labels[code] for code in codes]
        setting = Categories(column.labels, codes.repeat(len(some)))
    else:
        known = column[~np.isnan(column)] if np.isfinite(column).any() else np.zeros(1)
        values = np.unique(np.quantile(known, np.linspace(0.01, 0.99, _GRID), method="nearest"))
        setting = values.repeat(len(some))
    used = take_rows({n: judged.columns[n] for n in model.columns_used}, np.tile(some, len(values)))
    scores = model.scores({**used, name: setting}, len(setting))
    predictions = probabilities(scores)[len(model.classes) == 2 :] if model.classes else scores
    return values, predictions.reshape(len(predictions), len(values), len(some)).mean(axis=2)


def _confusion(model: Model, judged: _Rows) -> Table:
    counts = np.zeros((len(model.classes),) * 2, np.intp)
    np.add.at(counts, (judged.target.astype(np.intp), likeliest(judged.scores(model))), 1)
    lines = [
        [f"is {label}", *row] for label, row in zip(model.classes, counts.tolist(), strict=True)
    ]
    return Table(["", *(f"predicted {label}" for label in model.classes)], lines)


def _calibration(model: Model, judged: _Rows) -> bytes:
    figure, (axes,) = new_figure(1, 1)
    chances, bins = probabilities(judged.scores(model)), min(10, 2 + len(judged.target) // 40)
    for index in range(len(model.classes) == 2, len(model.classes)):
        seen, said = calibration_curve(
            judged.target == index, chances[index], pos_label=True, n_bins=bins, strategy="uniform"
        )
        axes.plot(said, seen, ".-")
    if len(model.classes) > 2:
        _legend(figure, axes, model)
    axes.axline((0, 0), (1, 1), color="grey", linestyle=":")
    axes.set(xlabel="predicted probability", ylabel="observed share")
    return as_svg(figure)


def points_to_draw(errors: Floats) -> Ints:
    """The rows with the largest errors, and a sample of the rest."""
    worst, rest = np.split(np.argsort(-np.abs(errors)), [_MOST_POINTS // 40])
    return np.append(worst, np.random.default_rng(0).permutation(rest)[: _MOST_POINTS - len(worst)])


def _residuals(model: Model, examples: Examples, rows: Ints) -> bytes:
    figure, (against, residuals) = new_figure(1, 2)
    used = take_rows({name: examples.columns[name] for name in model.columns_used}, rows)
    predicted, actual = model.scores(used, len(rows))[0], examples.target[rows]
    drawn = points_to_draw(actual - predicted)
    predicted, actual = predicted[drawn], actual[drawn]
    against.plot(predicted, actual, ".", alpha=0.5)
    against.axline((actual[0], actual[0]), slope=1, color="grey", linestyle=":")
    against.set(xlabel="predicted", ylabel=literal(model.target))
    residuals.plot(predicted, actual - predicted, ".", alpha=0.5)
    residuals.axhline(0, color="grey", linestyle=":")
    residuals.set(xlabel="predicted", ylabel="actual − predicted")
    return as_svg(figure)


def _legend(figure: Figure, axes: Axes, model: Model) -> None:
    labels = [literal(str(label)) for label in model.classes]
    figure.legend(
        list(axes.lines), labels, loc="outside right upper", frameon=False, fontsize="small"
    )
