"""`budwood reproduce building-block-supply`."""

from pathlib import Path
from typing import Annotated

import typer

from budwood.cli import JobsFlag, JsonFlag, SeedFlag, note, print_json, require
from budwood_supply.checks import check_count
lazy from budwood_supply.reproduction.report import reproduce, tables_of

_MOST_POPULATIONS = 100_000


def building_block_supply(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the figures and the report.")
    ] = Path("building-block-supply"),
    populations: Annotated[int, typer.Option(help="Populations simulated at each point.")] = 1000,
    repeats: Annotated[int, typer.Option(help="Real runs at each size; 0 for none.")] = 50,
    jobs: JobsFlag = None,
    seed: SeedFlag = 0,
    json: JsonFlag = False,
) -> None:
    """Figures 2 to 6 of Sastry et al. (2003), and real runs against the supply bound."""
    check_count("number of populations", populations, 1, _MOST_POPULATIONS)
    check_count("number of repeats", repeats, 0)
    require("budwood-study")

    outcome = reproduce(out, populations, repeats, seed, jobs)
    if json:
        print_json(outcome)
    else:
        print(*tables_of(outcome), sep="\n\n")
    note(f"The figures are in {out}; {out / 'report.html'} shows them all.")
