"""`budwood reproduce building-block-supply`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from budwood import BudwoodError
from budwood.cli import JsonFlag, note, print_json
from budwood_supply.checks import check_count

_MOST_POPULATIONS = 100_000


def building_block_supply(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the figures and the report.")
    ] = Path("building-block-supply"),
    populations: Annotated[int, typer.Option(help="Populations simulated at each point.")] = 1000,
    repeats: Annotated[int, typer.Option(help="Real runs at each size; 0 for none.")] = 50,
    jobs: Annotated[int | None, typer.Option(help="Runs at a time; one a core if unset.")] = None,
    seed: Annotated[int, typer.Option(help="The source of all randomness.")] = 0,
    json: JsonFlag = False,
) -> None:
    """Figures 2 to 6 of Sastry et al. (2003), and real runs against the supply bound."""
    check_count("number of populations", populations, 1, _MOST_POPULATIONS)
    check_count("number of repeats", repeats, 0)
    check_count("seed", seed, 0)
    if find_spec("budwood_study") is None:
        raise BudwoodError("This reproduction needs the package budwood-study. Install it.")
    from budwood_supply.reproduction.report import reproduce, tables_of

    outcome = reproduce(out, populations, repeats, seed, jobs)
    if json:
        print_json(outcome)
    else:
        print(*tables_of(outcome), sep="\n\n")
    note(f"The figures are in {out}; {out / 'report.html'} shows them all.")
