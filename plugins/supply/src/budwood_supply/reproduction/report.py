"""Runs the reproduction, and writes what it found."""

from pathlib import Path
from typing import Any

from budwood import BudwoodError, atomic_write
from budwood.cli import note, to_json
from budwood_study import Page, Table, save_figure
from budwood_supply.reproduction.drawing import runs_figure, supply_figure
from budwood_supply.reproduction.runs import POPULATIONS, SEARCHES, study_of_runs
from budwood_supply.reproduction.simulation import PLOTS, simulate_figure

_FORMAT = 1


def reproduce(
    out: Path, populations: int, repeats: int, seed: int, jobs: int | None
) -> dict[str, Any]:
    """Write the pictures, `report.html` and `results.json` to `out`, and return the last's data."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BudwoodError(f"Cannot make the folder {out}: {error.strerror}.") from error
    # The runs go first, so that a folder that holds another study is refused before it is touched.
    pictures, runs = {}, []
    if repeats:
        results = study_of_runs(repeats, seed).run(out / "runs", jobs=jobs).check()
        successes = {search: search.successes(results) for search in SEARCHES}
        pictures["runs"] = runs_figure(successes)
        runs = [
            {"search": s.label, "bound": s.bound, "populations": POPULATIONS, "solved": shares}
            for s, shares in successes.items()
        ]
    figures = {}
    for number in PLOTS:
        note(f"Figure {number}: {populations:,} populations at each point")
        simulated = simulate_figure(number, populations, seed)
        pictures[f"figure-{number}"] = supply_figure(number, simulated)
        figures[str(number)] = [
            {**point._asdict(), "simulated": share, "exact": point.exact, "models": point.models}
            for point, share in simulated.items()
        ]
    settings = {"format": _FORMAT, "seed": seed, "populations": populations, "repeats": repeats}
    outcome = {**settings, "figures": figures, "runs": runs}

    page = Page("Building-block supply (Sastry et al. 2003)")
    page.text(f"{populations:,} populations or {repeats:,} runs at each point; seed {seed}.")
    for table in tables_of(outcome):
        page.table(table)
    for name, picture in sorted(pictures.items()):
        save_figure(picture, out / f"supply-{name}.png")
        page.figure(picture, picture.get_suptitle())
    page.write(out / "report.html")
    with atomic_write(out / "results.json") as file:
        file.write(to_json(outcome).encode())
    return outcome


def tables_of(outcome: dict[str, Any]) -> list[Table]:
    """How far the simulations and the paper's models lie from the exact curves; then the runs."""

    def gaps(number: str, points: list[dict[str, Any]]) -> list[Any]:
        def widest(values: list[float]) -> str:
            pairs = zip(values, points, strict=True)
            return f"{max(abs(value - point['exact']) for value, point in pairs):.3f}"

        models = (
            f"eq. {equation}: {widest([point['models'][equation] for point in points])}"
            for equation in points[0]["models"]
        )
        simulated = widest([point["simulated"] for point in points])
        return [number, len(points), simulated, ", ".join(models)]

    header = ("Figure", "Points", "Widest gap from exact: simulated", "models")
    tables = [Table(header, [gaps(*figure) for figure in outcome["figures"].items()])]
    if runs := outcome["runs"]:
        rows = [[r["search"], r["bound"], *(f"{s:.0%}" for s in r["solved"])] for r in runs]
        tables.append(Table(("Runs solved", "Bound", *(f"n={n}" for n in POPULATIONS)), rows))
    return tables
