"""Selection without evolution: Xie and Zhang's rank distributions, and Gathercole (1998)."""

from collections.abc import Mapping
from itertools import product
from typing import Any, get_args

import numpy as np

from budwood_study import Table, new_figure
from budwood_tournament import models
from budwood_tournament.laboratory import Pressure, pressure
from budwood_tournament.models.pressure import Distribution
from budwood_tournament.reproduction.report import Report

SIZES = (2, 4, 7)
SCHEMES = ("standard", "no-replacement", "round-replacement", "clustering")

_GATHERCOLE_POPULATION = 50
_GATHERCOLE_TOURNAMENTS = (50, 75, 100)


def report(runs: int, seed: int) -> Report:
    by_distribution = {
        (name, size, scheme): pressure(
            f"{scheme}:size={size}", models.rank_distribution(name, seed), trials=runs, seed=seed
        )
        for name, size, scheme in product(get_args(Distribution), SIZES, SCHEMES)
    }
    untied = [1] * _GATHERCOLE_POPULATION
    gathercole = {
        (size, count): pressure(f"standard:size={size}", untied, count, trials=runs, seed=seed)
        for size, count in product(SIZES, _GATHERCOLE_TOURNAMENTS)
    }
    return Report(
        "Tournament selection: sampling",
        {"runs": runs, "seed": seed},
        {
            "loss_of_diversity": (
                "The share never selected when there are as many tournaments as individuals.",
                _loss_table(by_distribution),
            ),
            "gathercole": (
                f"Standard tournaments among {_GATHERCOLE_POPULATION} individuals without ties.",
                _gathercole_table(gathercole),
            ),
        },
        {
            "gathercole": (
                "Gathercole's simulation: lines are exact, and dots simulated.",
                lambda: _gathercole_plot(gathercole),
            )
        },
    )


def _loss_table(cells: Mapping[tuple[Any, ...], Pressure]) -> Table:
    return Table(
        ("distribution", "size", "scheme", "exact", "simulated", "standard error"),
        [
            (
                *cell,
                p.loss_of_diversity,
                p.simulation.loss_of_diversity,
                p.simulation.standard_error,
            )
            for cell, p in cells.items()
        ],
        labels=3,
    )


def _gathercole_table(cells: Mapping[tuple[int, int], Pressure]) -> Table:
    sampled = ("never sampled", "simulated never sampled")
    return Table(
        ("size", "tournaments", *sampled, "never selected", "simulated never selected"),
        [
            (
                *cell,
                *(found.never_sampled, found.simulation.never_sampled),
                *(found.loss_of_diversity, found.simulation.loss_of_diversity),
            )
            for cell, found in cells.items()
        ],
        labels=2,
    )


def _gathercole_plot(cells: Mapping[tuple[int, int], Pressure]) -> Any:
    figure, (wins, missed) = new_figure(1, 2)
    count, ranks = _GATHERCOLE_TOURNAMENTS[0], np.arange(1, _GATHERCOLE_POPULATION + 1)
    for index, size in enumerate(SIZES):
        found, colour = cells[size, count], f"C{index}"
        wins.plot(ranks, found.selection_frequency, color=colour, label=f"size {size}")
        wins.plot(ranks, count * found.simulation.win_probability, ".", color=colour, ms=4)
        missed.plot(ranks, 1 - found.selected_at_least_once, color=colour)
        missed.plot(ranks, 1 - found.simulation.selected_at_least_once, ".", color=colour, ms=4)
    wins.set(xlabel="rank, worst to best", ylabel=f"wins in {count} tournaments")
    missed.set(xlabel="rank, worst to best", ylabel="chance of never being selected")
    wins.legend(frameon=False)
    return figure
