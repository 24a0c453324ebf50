"""Whether the scheme matters in real runs, after Xie et al. (2008).

The review gives no settings. These are a reconstruction, so this is no exact replication.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from budwood import Floats, unknown
from budwood_study import (
    Outcome,
    Results,
    Study,
    Table,
    corrected_resampled_t_test,
    curve_plot,
    holm,
    new_figure,
)
from budwood_tournament.reproduction.report import Report
from budwood_tournament.reproduction.sampling import SCHEMES, SIZES

_RECIPE = {
    "preset": "none",
    "representation": "trees:initialiser=ramped,initial_depths=2,4,max_size=50,max_depth=50",
    "variation": "subtree:crossover=0.85,regrow=0.1,reproduction=0.05,"
    "swap=0,shrink=0,hoist=0,constant=0",
    "survival": "generational:elites=0",
    "observers": "selection-pressure",
    "population": 500,
}
_NUMERIC = "add,sub,mul,pdiv,abs,sin,if,variables,constant:low=-5,high=5"


class _Task(NamedTuple):
    settings: Mapping[str, Any]
    measure: str
    folds: int | None = None
    power: float = 1
    """The measure is the loss to this power."""


_TASKS = {
    "parity": _Task(
        {"problem": "parity:bits=6", "primitives": "and,or,not,variables", "fitness": "outputs"},
        "wrong cases",
    ),
    "regression": _Task(
        {
            "problem": f"formula:expression=exp(1 - x) * sin({2 * math.pi} * x) + 50 * sin(x),"
            "rows=100,low=-5,high=5,grid=true",
            "primitives": f"exp,{_NUMERIC}",
            "fitness": "outputs:loss=squared",
        },
        "RMS error",
        power=0.5,
    ),
    "classification": _Task(
        {
            "problem": "table:data=example:breast-cancer",
            "primitives": f"psqrt,{_NUMERIC}",
            "fitness": "outputs:loss=error-rate",
            "best_of_run": "validation:share=0.5",
        },
        "test error rate",
        folds=3,
    ),
}


def studies(
    names: Sequence[str] | None, runs: int, generations: int, seed: int
) -> dict[str, Study]:
    """A study for each problem. Every arm starts each run from the same population."""
    arms = {_arm(*cell): {"selection": _arm(*cell)} for cell in product(SCHEMES, SIZES)}
    for name in set(names or ()) - _TASKS.keys():
        raise unknown("problem", name, _TASKS)
    return {
        name: Study(
            name=f"Tournament schemes: {name}",
            problems={name: task.settings},
            arms=arms,
            recipe=_RECIPE | {"generations": generations},
            folds=task.folds,
            repeats=math.ceil(runs / (task.folds or 1)),
            seed=seed,
        )
        for name, task in _TASKS.items()
        if not names or name in names
    }


def report(results: Mapping[str, Results]) -> Report:
    cells = list(product(results, SIZES, SCHEMES))
    samples = {cell: _sample(results[cell[0]], *cell) for cell in cells}
    tests = {
        (name, size, scheme): _compare(
            name, samples[name, size, scheme], samples[name, size, SCHEMES[0]]
        )
        for name, size, scheme in cells
        if scheme != SCHEMES[0]
    }
    adjusted = dict(zip(tests, holm([test.p for test in tests.values()]), strict=True))
    rows = []
    for cell in cells:
        (name, size, scheme), test = cell, tests.get(cell, Outcome())
        mean = float(samples[cell].mean())
        difference = mean - float(samples[name, size, SCHEMES[0]].mean()) if cell in tests else None
        lost = results[name].curves(name, _arm(scheme, size), "loss_of_diversity")[:, 1:].mean()
        interval = test.interval or (None, None)
        rows.append(
            (
                *cell,
                len(samples[cell]),
                mean,
                difference,
                *interval,
                test.p,
                adjusted.get(cell),
                float(lost),
            )
        )
    header = ("problem", "size", "scheme", "runs", "mean", "difference", "low", "high", "p")
    measures = ", ".join(f"{_TASKS[name].measure} for {name}" for name in results)
    caption = (
        f"The mean is of {measures}; lower is better. The difference from standard is paired, with "
        "its 95% interval from low to high, widened for runs that share a table's rows (Nadeau and "
        "Bengio 2003). The adjusted p is Holm's, over the whole table."
    )
    return Report(
        "Tournament selection: schemes compared",
        {"seed": next(iter(results.values())).seed},
        {"results": (caption, Table((*header, "adjusted p", "loss of diversity"), rows, labels=3))},
        {
            "differences": (
                "Each scheme minus standard, with 95% intervals. Left of the line is better.",
                lambda: _difference_plot(list(results), tests),
            ),
            "diversity": (
                "The loss of diversity in each generation, at size 4: medians and quartiles.",
                lambda: _diversity_plot(results),
            ),
        },
    )


def _arm(scheme: str, size: int) -> str:
    return f"{scheme}:size={size}"


def _sample(results: Results, name: str, size: int, scheme: str) -> Floats:
    task = _TASKS[name]
    losses = results.values(name, _arm(scheme, size), "test_loss" if task.folds else "loss")
    return losses**task.power


def _compare(name: str, sample: Floats, standard: Floats) -> Outcome:
    folds = _TASKS[name].folds
    return corrected_resampled_t_test(sample, standard, 1 / (folds - 1) if folds else 0)


def _difference_plot(names: list[str], tests: Mapping[tuple[str, int, str], Outcome]) -> Any:
    figure, panels = new_figure(1, len(names), panel=(3.7, 3.2))
    lines = list(product(SCHEMES[1:], SIZES))
    for axes, name in zip(panels, names, strict=True):
        for line, (scheme, size) in enumerate(lines):
            if interval := tests[name, size, scheme].interval:
                colour = f"C{SCHEMES.index(scheme)}"
                axes.errorbar(np.mean(interval), line, xerr=np.ptp(interval) / 2, fmt="o", c=colour)
        axes.axvline(0, color="black", linewidth=0.8)
        labels = [f"{scheme}, {size}" if axes is panels[0] else "" for scheme, size in lines]
        axes.set_yticks(range(len(lines)), labels)
        axes.set(title=name, xlabel=f"{_TASKS[name].measure}, minus standard's")
        axes.set_ylim(len(lines) - 0.5, -0.5)
    return figure


def _diversity_plot(results: Mapping[str, Results]) -> Any:
    figure, panels = new_figure(1, len(results), panel=(3.7, 3.2))
    for axes, (name, found) in zip(panels, results.items(), strict=True):
        curves = {s: found.curves(name, _arm(s, 4), "loss_of_diversity") for s in SCHEMES}
        curve_plot(axes, curves, "loss of diversity")
        axes.set(title=name, ylim=(0, 1))
    return figure
