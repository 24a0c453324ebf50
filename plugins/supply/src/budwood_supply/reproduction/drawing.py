"""The pictures of the reproduction."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter

from budwood_study import new_figure
from budwood_supply.reproduction.runs import GENERATIONS, POPULATIONS, RISK, SEARCHES, Search
from budwood_supply.reproduction.simulation import PLOTS, Setting, spaced

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#555555")
_MODEL_DASHES = {11: "--", 13: "--", 14: ":"}
_DOTS: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 3.5}
_PROBABILITIES = (-0.03, 1.03)


def supply_figure(number: int, simulated: Mapping[Setting, float]) -> Figure:
    """One of Figures 2 to 6: exact curves, the paper's models, and the simulated points."""
    plot = PLOTS[number]
    fine = plot
    if plot.x == "population":
        fine = plot._replace(populations=spaced(plot.populations[0], plot.populations[-1], 120))
    width = 4.2 if len(plot.terminals) > 1 else 6.4
    figure, panels = new_figure(1, len(plot.terminals), (width, 3.6))
    for axes, terminals in zip(panels, plot.terminals, strict=True):
        lines = fine.curves(terminals)
        for colour, (label, points) in zip(_COLOURS, plot.curves(terminals).items(), strict=False):
            x = [getattr(setting, plot.x) for setting in lines[label]]
            axes.plot(x, [s.exact for s in lines[label]], color=colour, linewidth=1.3, label=label)
            for equation in points[0].models:
                model = [setting.models[equation] for setting in lines[label]]
                axes.plot(x, model, _MODEL_DASHES[equation], color=colour, linewidth=1.1)
            x = [getattr(setting, plot.x) for setting in points]
            axes.plot(x, [simulated[setting] for setting in points], color=colour, **_DOTS)
        axes.set(ylim=_PROBABILITIES, ylabel="probability", xlabel="height h")
        axes.set_title(f"{terminals} terminals", fontsize="medium")
        if plot.x == "population":
            _by_population(axes)
    equations = plot.settings[0].models
    key = [
        *panels[0].get_legend_handles_labels()[0],
        Line2D([], [], color="black", linewidth=1.3, label="exact"),
        *(Line2D([], [], color="black", ls=_MODEL_DASHES[e], label=f"eq. {e}") for e in equations),
        Line2D([], [], color="black", label="simulated", **_DOTS),
    ]
    figure.legend(handles=key, loc="outside right center", frameon=False, fontsize="small")
    figure.suptitle(f"Figure {number}. {plot.title}")
    return figure


def runs_figure(successes: Mapping[Search, list[float]]) -> Figure:
    """The share of runs that reach the optimum, with each supply bound marked."""
    problems = list(dict.fromkeys(search.problem for search in SEARCHES))
    figure, panels = new_figure(1, len(problems), (4.2, 3.6))
    for axes, problem in zip(panels, problems, strict=True):
        searches = [search for search in SEARCHES if search.problem == problem]
        for colour, search in zip(_COLOURS, searches, strict=False):
            label = f"h = {search.height}, bound {search.bound}"
            axes.plot(POPULATIONS, successes[search], "o-", color=colour, ms=3.5, label=label)
            axes.axvline(search.bound or 0, color=colour, linestyle="--", linewidth=1.1)
        title = f"{problem.name}, {search.blocks} blocks of order {search.order}"
        axes.set(ylim=_PROBABILITIES, ylabel=f"solved within {GENERATIONS} generations")
        axes.set_title(title, fontsize="medium")
        axes.legend(fontsize="small", loc="best", edgecolor="white", framealpha=1)
        _by_population(axes)
    figure.suptitle(f"Real runs. Dashed: the supply bound at a risk of {RISK:g}")
    return figure


def _by_population(axes: Axes) -> None:
    axes.set(xscale="log", xlabel="population n")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
