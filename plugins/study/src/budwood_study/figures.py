"""Plots of many runs. They use no pyplot, so they need no screen and touch no global state."""

import io
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib import rc_context
lazy from matplotlib.axes import Axes
lazy from matplotlib.cbook import boxplot_stats
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import MaxNLocator

from budwood import Floats, atomic_write

# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_DASHES = ("-", "--", ":", "-.")
_MOST_POINTS = 400
_MOST_IN_LEGEND = 14
_SPAN_FOR_LOG_SCALE = 1000


def new_figure(
    rows: int = 1, columns: int = 1, panel: tuple[float, float] = (4.6, 3.2)
) -> tuple[Figure, list[Axes]]:
    """A matplotlib figure and its axes, row by row. `panel` is the size of each, in inches."""
    figure = Figure(figsize=(panel[0] * columns, panel[1] * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e8e8e8")
        axes.set_axisbelow(True)
    return figure, panels


def box_plot(axes: Axes, samples: Mapping[str, ArrayLike], label: str = "") -> None:
    """A notched box for each sample, top to bottom. A notch is the median's rough 95% interval."""
    finite = [_finite(sample) for sample in samples.values()]
    drawn = axes.bxp(
        [boxplot_stats(sample)[0] for sample in finite],
        orientation="horizontal",
        shownotches=True,
        patch_artist=True,
        widths=0.55,
        medianprops={"color": "black"},
        flierprops={"markersize": 3},
    )
    for index, box in enumerate(drawn["boxes"]):
        box.set(facecolor=_colour(index) + "77", edgecolor=_colour(index))
    axes.set_yticks(range(1, len(samples) + 1), [literal(name) for name in samples])
    axes.invert_yaxis()
    axes.locator_params(axis="x", nbins=5)
    axes.grid(False, axis="y")
    axes.set_xlabel(literal(label))
    if _spans_decades(np.concatenate(finite)):
        axes.set_xscale("log")


def curve_plot(axes: Axes, curves: Mapping[str, ArrayLike], label: str = "") -> None:
    """For each array of runs × generations: the median, in a band between the quartiles."""
    lines, names, drawn = [], [], [np.empty(0)]
    for index, (name, values) in enumerate(curves.items()):
        runs = np.asarray(values, np.float64)
        if not runs.size:
            continue
        last = runs.shape[1] - 1
        shown = np.linspace(0, last, min(last + 1, _MOST_POINTS)).round().astype(np.intp)
        with np.errstate(invalid="ignore"):
            low, middle, high = np.quantile(runs[:, shown], (0.25, 0.5, 0.75), axis=0)
        dashes = _DASHES[index // len(_COLOURS) % len(_DASHES)]
        axes.fill_between(shown, low, high, color=_colour(index), alpha=0.18, linewidth=0)
        lines += axes.plot(shown, middle, dashes, color=_colour(index), marker="" if last else "o")
        names.append(literal(name))
        drawn.append(_finite([low, high]))
    axes.set(xlabel="generation", ylabel=literal(label))
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=(1, 2, 5, 10), integer=True))
    if 0 < len(lines) <= _MOST_IN_LEGEND:
        axes.legend(lines, names, frameon=False, fontsize="small")
    if _spans_decades(np.concatenate(drawn)):
        axes.set_yscale("log")


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a figure in the format that the file's suffix names."""
    image = rendered(figure, Path(path).suffix.removeprefix(".").lower() or "png")
    with atomic_write(path) as file:
        file.write(image)


def rendered(figure: Figure, format: str) -> bytes:
    """A figure as the bytes of a file. An SVG is the same each time, and its text is text."""
    buffer = io.BytesIO()
    with rc_context({"svg.hashsalt": "budwood", "svg.fonttype": "none"}):
        metadata = {"Date": None} if format == "svg" else None
        figure.savefig(buffer, format=format, dpi=110, metadata=metadata)
    return buffer.getvalue()


def literal(text: str) -> str:
    """A label that matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def _finite(sample: ArrayLike) -> Floats:
    values = np.asarray(sample, np.float64)
    return values[np.isfinite(values)]


def _spans_decades(values: Floats) -> bool:
    return bool(len(values) and 0 < values.min() < values.max() / _SPAN_FOR_LOG_SCALE)
