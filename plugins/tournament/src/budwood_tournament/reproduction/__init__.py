"""The review's experiments. They need other packages, which are imported only when one runs."""

from pathlib import Path
from typing import Annotated

import typer

from budwood import BudwoodError, installed
from budwood.cli import JsonFlag
from budwood_tournament.commands import SeedFlag


def tournament_sampling(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a report, tables and a plot here.")
    ] = None,
    runs: Annotated[int, typer.Option(min=2, help="Simulated generations in each cell.")] = 1000,
    seed: SeedFlag = 0,
    json: JsonFlag = False,
) -> None:
    """Loss of diversity by scheme and rank distribution, and Gathercole's simulation."""
    _require("budwood-study")
    from budwood_tournament.reproduction.sampling import report

    report(runs, seed).deliver(out, json)


def tournament_schemes(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the runs and a report. The same command resumes."),
    ] = None,
    runs: Annotated[int, typer.Option(min=1, help="Runs in each cell; the paper had 500.")] = 200,
    problems: Annotated[
        list[str] | None,
        typer.Option(
            "--problem", metavar="NAME", help="Only parity, regression or classification."
        ),
    ] = None,
    generations: Annotated[int, typer.Option(min=2, help="Generations in a run.")] = 100,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Runs at a time; one a core if unset.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of a Dask scheduler.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The source of every run's seed.")] = 0,
    json: JsonFlag = False,
) -> None:
    """Standard against no-replacement, round-replacement and clustering, on three problems."""
    _require("budwood-study", "budwood-trees")
    if not problems or "classification" in problems:
        _require("budwood-tabular", "budwood-validation")
    from budwood_tournament.reproduction import schemes

    studies = schemes.studies(problems, runs, generations, seed)
    results = {
        name: study.run(out and out / name, jobs=jobs, scheduler=scheduler).check()
        for name, study in studies.items()
    }
    schemes.report(results).deliver(out, json)


def _require(*packages: str) -> None:
    if missing := [package for package in packages if package not in installed().versions]:
        raise BudwoodError(
            f"This reproduction needs {' and '.join(missing)}. To get every first-party plugin, "
            "run `pip install .` at the top of a budwood checkout."
        )
