"""`budwood reproduce validation-parsimony`. It imports the optional packages only when it runs."""

from pathlib import Path
from typing import Annotated

import typer

from budwood.cli import (
    JobsFlag,
    JsonFlag,
    OutFlag,
    SchedulerFlag,
    SeedFlag,
    note,
    print_json,
    require,
)
from budwood_vector.reproduction import tables
lazy from budwood_vector.reproduction.protocol import protocol
lazy from budwood_vector.reproduction.report import Reproduction


def validation_parsimony(
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="NAME.csv files with a `class` column; else, from UCI."),
    ] = None,
    sets: Annotated[str, typer.Option(help="Such as bcw,ion; by default all there are.")] = "",
    repeats: Annotated[int, typer.Option(help="Runs on each of the 10 folds.")] = 10,
    tournament_size: Annotated[int, typer.Option(help="The paper's is 2.")] = 2,
    population: Annotated[int, typer.Option(help="The paper's is 1000.")] = 1000,
    generations: Annotated[int, typer.Option(help="The paper's is 100.")] = 100,
    seed: SeedFlag = 0,
    out: OutFlag = None,
    jobs: JobsFlag = None,
    scheduler: SchedulerFlag = None,
    uci_url: Annotated[
        str, typer.Option(metavar="URL", help="A mirror of UCI's files.")
    ] = tables.UCI,
    json: JsonFlag = False,
) -> None:
    """Gagné et al. (2006): table 4, figures 1 and 2, and a verdict on each claim.

    Four configurations of a vector classifier, with and without validation and parsimony, in
    10-fold cross-validation.
    """
    require("budwood-study", "budwood-tabular")

    names = [name.strip() for name in sets.split(",") if name.strip()]
    files = tables.in_folder(data, names) if data else tables.downloaded(names, uci_url)
    settings = {"population": population, "generations": generations}
    study = protocol(files, repeats, seed, {**settings, "selection": {"size": tournament_size}})
    reproduction = Reproduction(study.run(out, jobs=jobs, scheduler=scheduler).check())
    if json:
        print_json(reproduction.to_data())
    else:
        print(reproduction)
    if out:
        note(f"The table and figures are in {reproduction.write(out)}")
    else:
        note("Nothing was kept. With --out DIR, the runs and the figures are.")
