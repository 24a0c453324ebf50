"""`budwood selection`: the laboratory on the command line."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import attrs
import numpy as np
import typer
lazy from rich.console import Console
lazy from rich.table import Table

from budwood import BudwoodError, Ints, Selection, Step, build, to_data
from budwood.cli import JsonFlag, SeedFlag, print_json
from budwood_tournament import laboratory, models, plots
from budwood_tournament.models.checks import MOST_INDIVIDUALS, class_sizes, require_within
from budwood_tournament.models.pressure import MOST_IN_TAKEOVER_CHAIN
from budwood_tournament.schemes import Standard

_SchemesFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--scheme",
        metavar="NAME:KEY=VALUE",
        help="Any selection on offer; standard by default. Repeat it to compare several.",
    ),
]
_TrialsFlag = Annotated[
    int | None, typer.Option(help="Repeats of the simulation; by default fewer as N grows.")
]

_MOST_CLASSES_SHOWN = 12
_MOST_IN_DUPLICATES = 1000
_DUPLICATE_TRIALS = 20_000
_MEASURES = (
    *("win_probability", "selected_at_least_once", "selection_frequency"),
    *("loss_of_diversity", "never_sampled", "selection_intensity"),
)


def pressure(
    schemes: _SchemesFlag = None,
    classes: Annotated[
        str | None,
        typer.Option(metavar="4,3,2,1", help="How many share each fitness, worst first."),
    ] = None,
    population: Annotated[
        int | None, typer.Option(metavar="N", help="This many individuals, with no ties.")
    ] = None,
    distribution: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="uniform, reversed-quadratic, random or quadratic."),
    ] = None,
    tournaments: Annotated[
        int | None, typer.Option(help="Parents to choose; by default one for each individual.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the result: .png, .svg or .pdf.")
    ] = None,
    trials: _TrialsFlag = None,
    seed: SeedFlag = 0,
    json: JsonFlag = False,
) -> None:
    """Who wins under a scheme, and how much diversity one generation loses.

    Give the population by one of --classes, --population and --distribution.
    """
    sizes = _classes(classes, population, distribution, seed)
    if plot is not None:
        plots.format_of(plot)
    found = {
        label: laboratory.pressure(scheme, sizes, tournaments, trials=trials, seed=seed)
        for label, scheme in _built(schemes).items()
    }
    if plot is not None:
        plots.plot_pressures(found, plot)
    if json:
        _print_one_or_list([_pressure_data(each) | {"seed": seed} for each in found.values()])
    else:
        _print_pressures(found)


def duplicates(
    size: Annotated[int, typer.Option(help="Entrants in a tournament.")] = Standard().size,
    population: Annotated[int, typer.Option(metavar="N", help="Individuals.")] = 500,
    confidence: Annotated[
        list[float] | None,
        typer.Option(help="Find the least population this free of them; 0.9, 0.95 and 0.99."),
    ] = None,
    seed: SeedFlag = 0,
    json: JsonFlag = False,
) -> None:
    """The chance that a standard tournament draws somebody twice."""
    require_within(1, _MOST_IN_DUPLICATES, size=size)
    require_within(1, MOST_INDIVIDUALS, population=population)
    least = {
        level: models.least_population_without_duplicates(size, level)
        for level in confidence or (0.9, 0.95, 0.99)
    }
    exact = models.duplicate_probability(population, size)
    drawn = np.sort(Standard(size).entrants(population, _DUPLICATE_TRIALS, Step(seed)), axis=0)
    simulated = float((drawn[1:] == drawn[:-1]).any(axis=0).mean())
    if json:
        simulation = {"trials": _DUPLICATE_TRIALS, "probability": simulated}
        given = {"size": size, "population": population, "seed": seed}
        print_json(
            given | {"probability": exact, "least_population": least, "simulation": simulation}
        )
        return
    print(
        f"A tournament of {size:,} from {population:,} individuals holds a duplicate with "
        f"probability {exact:.4g} (simulated: {simulated:.4g}).\n"
    )
    _print_table(
        ("confidence of none", "least population"), [(f"{c}", n) for c, n in least.items()]
    )


def takeover(
    schemes: _SchemesFlag = None,
    population: Annotated[int, typer.Option(metavar="N", help="Individuals, with no ties.")] = 500,
    generations: Annotated[int, typer.Option(help="Leave a trial undecided after these.")] = 100,
    trials: _TrialsFlag = None,
    seed: SeedFlag = 0,
    json: JsonFlag = False,
) -> None:
    """How soon, under selection alone, copies of the best fill the population."""
    found = {
        label: _takeover_data(scheme, population, generations, trials, seed)
        for label, scheme in _built(schemes).items()
    }
    if json:
        _print_one_or_list(list(found.values()))
        return
    rows = []
    for label, data in found.items():
        simulated = data["simulation"]
        rows.append(
            (label, "simulated", *map(simulated.get, ("probability", "generations", "undecided")))
        )
        if data["exact"]:
            rows.append(("", "exact", data["probability"], data["generations"], None))
        if data["approximation"]:
            rows.append(("", "(ln N + ln ln N) / ln k", None, data["approximation"], None))
    print(f"{population:,} individuals, {simulated['trials']:,} trials\n")
    _print_table(("scheme", "", "takes over", "in generations", "undecided trials"), rows)


def _built(schemes: list[str] | None) -> dict[str, Selection]:
    return {spec: build("selection", spec) for spec in schemes or ["standard"]}


def _classes(listed: str | None, population: int | None, name: str | None, seed: int) -> Ints:
    match listed, population, name:
        case str(), None, None:
            try:
                counts = [int(count) for count in listed.split(",")]
            except ValueError:
                raise BudwoodError(f"classes must be like 4,3,2,1, not {listed!r}.") from None
            return class_sizes(counts)
        case None, int(), None:
            require_within(1, MOST_INDIVIDUALS, population=population)
            return np.ones(population, np.intp)
        case None, None, str():
            return models.rank_distribution(name, seed)
    raise BudwoodError("Give exactly one of --classes, --population and --distribution.")


def _pressure_data(found: laboratory.Pressure) -> dict[str, Any]:
    def plain(values: Mapping[str, Any]) -> dict[str, Any]:
        return {key: np.asarray(value).tolist() for key, value in values.items()}

    return {
        "scheme": to_data(found.scheme),
        **plain({key: getattr(found, key) for key in ("classes", "tournaments", *_MEASURES)}),
        "exact": found.exact,
        "simulation": plain(attrs.asdict(found.simulation)),
    }


def _takeover_data(
    scheme: Selection, individuals: int, generations: int, trials: int | None, seed: int
) -> dict[str, Any]:
    ends = laboratory.takeovers(
        scheme, individuals, generations=generations, trials=trials, seed=seed
    )
    trials = ends.taken_over + ends.died_out + ends.undecided
    simulation = {"trials": trials, "probability": ends.taken_over / trials, **ends._asdict()}
    best_known, approximation = models.Takeover(simulation["probability"], ends.generations), None
    if is_exact := type(scheme) is Standard and individuals <= MOST_IN_TAKEOVER_CHAIN:
        best_known = models.finite_takeover(individuals, scheme.size)
    if type(scheme) is Standard and scheme.size > 1:
        approximation = models.approximate_takeover_time(individuals, scheme.size)
    return {
        "scheme": to_data(scheme),
        "population": individuals,
        "seed": seed,
        **best_known._asdict(),
        "exact": is_exact,
        "approximation": approximation,
        "simulation": simulation,
    }


def _print_pressures(pressures: Mapping[str, laboratory.Pressure]) -> None:
    first = next(iter(pressures.values()))
    sizes, last = first.classes, len(first.classes) - 1
    shown = np.linspace(0, last, min(last + 1, _MOST_CLASSES_SHOWN)).round().astype(int).tolist()
    print(
        f"{sizes.sum():,} individuals in {len(sizes):,} classes (1 is the worst), "
        f"{first.tournaments:,} parents, {first.simulation.trials:,} simulated generations"
    )
    summaries = []
    for label, found in pressures.items():
        simulation, columns = found.simulation, []
        for measure in ("win_probability", "selected_at_least_once"):
            exact = getattr(found, measure) if measure in found.exact else np.full(last + 1, np.nan)
            columns += [exact, getattr(simulation, measure)]
        print(f"\n{label}, for one individual of a class:")
        _print_table(
            ("class", "members", "wins a tournament", "simulated", "is ever selected", "simulated"),
            [(at + 1, int(sizes[at]), *(column[at] for column in columns)) for at in shown],
        )
        loss = found.loss_of_diversity if "loss_of_diversity" in found.exact else None
        simulated = f"{simulation.loss_of_diversity:.4f} ± {simulation.standard_error:.4f}"
        summaries.append((label, loss, simulated, found.never_sampled, found.selection_intensity))
    print()
    _print_table(
        ("scheme", "loss of diversity", "simulated", "never sampled", "intensity"), summaries
    )


def _print_one_or_list(results: list[dict[str, Any]]) -> None:
    print_json(results[0] if len(results) == 1 else results)


def _print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:

    def text(cell: Any) -> str:
        if cell is None or (isinstance(cell, float) and math.isnan(cell)):
            return "–"
        return format(cell, ".4g" if isinstance(cell, float) else "," * isinstance(cell, int))

    table = Table(*header, box=None, pad_edge=False)
    for column in table.columns[1:]:
        column.justify = "right"
    for row in rows:
        table.add_row(*map(text, row))
    Console(width=200, markup=False, emoji=False, highlight=False).print(table)
