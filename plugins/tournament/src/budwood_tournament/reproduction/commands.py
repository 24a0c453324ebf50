"""The review's experiments. They need other packages, which are imported only when one runs."""

from pathlib import Path
from typing import Annotated

import typer

from budwood.cli import JobsFlag, JsonFlag, OutFlag, SchedulerFlag, SeedFlag, require
lazy from budwood_tournament.reproduction import schemes
lazy from budwood_tournament.reproduction.sampling import report


def tournament_sampling(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a report, tables and a plot here.")
    ] = None,
    runs: Annotated[int, typer.Option(min=2, help="Simulated generations in each cell.")] = 1000,
    seed: SeedFlag = 0,
    json: JsonFlag = False,
) -> None:
    """Loss of diversity by scheme and rank distribution, and Gathercole's simulation."""
    require("budwood-study")

    report(runs, seed).deliver(out, json)


def tournament_schemes(
    out: OutFlag = None,
    runs: Annotated[int, typer.Option(min=1, help="Runs in each cell; the paper had 500.")] = 200,
    problems: Annotated[
        list[str] | None,
        typer.Option(
            "--problem", metavar="NAME", help="Only parity, regression or classification."
        ),
    ] = None,
    generations: Annotated[int, typer.Option(min=2, help="Generations in a run.")] = 100,
    jobs: JobsFlag = None,
    scheduler: SchedulerFlag = None,
    seed: SeedFlag = 0,
    json: JsonFlag = False,
) -> None:
    """Standard against no-replacement, round-replacement and clustering, on three problems."""
    require("budwood-study", "budwood-benchmarks")
    if not problems or "classification" in problems:
        require("budwood-tabular", "budwood-validation")

    studies = schemes.studies(problems, runs, generations, seed)
    results = {
        name: study.run(out and out / name, jobs=jobs, scheduler=scheduler).check()
        for name, study in studies.items()
    }
    schemes.report(results).deliver(out, json)
