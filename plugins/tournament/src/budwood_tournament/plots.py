"""The laboratory's plot. matplotlib is an extra, so it is imported only here and only on use."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import MaxNLocator

from budwood import BudwoodError, atomic_write
from budwood_tournament.laboratory import Pressure

_FORMATS = ("png", "svg", "pdf")
_MOST_POINTS = 60


def format_of(path: Path) -> str:
    """The format in which to draw. Called before any work, so that a mistake costs nothing."""
    if (suffix := path.suffix.removeprefix(".").lower()) not in _FORMATS:
        raise BudwoodError(f"The name of a plot must end in .png, .svg or .pdf, not {path.name!r}.")
    if find_spec("matplotlib") is None:
        raise BudwoodError("--plot needs matplotlib. Install it: pip install matplotlib")
    return suffix


def plot_pressures(pressures: Mapping[str, Pressure], path: Path) -> None:
    """Each class's expected wins and its chance of any: models as lines, simulations as dots."""
    figure = Figure(figsize=(9.5, 4), layout="constrained")
    wins, any_win = figure.subplots(1, 2)
    handles = []
    for index, found in enumerate(pressures.values()):
        last, colour = len(found.classes) - 1, f"C{index}"
        shown = np.linspace(0, last, min(last + 1, _MOST_POINTS)).round().astype(np.intp)
        for axes, measure, scale in (
            (wins, "win_probability", found.tournaments),
            (any_win, "selected_at_least_once", 1),
        ):
            if measure in found.exact:
                axes.plot(shown + 1, scale * getattr(found, measure)[shown], color=colour, lw=1.2)
            simulated = scale * getattr(found.simulation, measure)[shown]
            dots: Any = axes.plot(shown + 1, simulated, ".", color=colour, markersize=4)
        handles += dots

    wins.set(ylabel="expected wins of an individual")
    any_win.set(ylabel="chance of being selected at least once", ylim=(-0.03, 1.03))
    for axes in (wins, any_win):
        axes.set(xlabel="fitness class, worst to best")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.spines[["top", "right"]].set_visible(False)
    for text in wins.legend(handles, list(pressures), frameon=False, markerscale=2.5).get_texts():
        text.set_parse_math(False)
    figure.suptitle(
        f"{found.classes.sum():,} individuals, {found.tournaments:,} parents. "
        "Lines are exact; dots are simulated.",
        fontsize="medium",
    )
    with atomic_write(path) as file:
        figure.savefig(file, format=format_of(path), dpi=100)
