"""`budwood run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from budwood.checkpoint import Checkpoint
from budwood.cli.options import JsonFlag, recipe_options
from budwood.cli.output import print_json
from budwood.cli.searching import CheckpointFlag, ResumeFlag, exit_if_interrupted, search
from budwood.files import check_outputs
from budwood.recipe import Recipe, read_settings


@recipe_options()
def run(
    settings: dict[str, Any],
    recipe_file: Annotated[
        Path | None,
        typer.Argument(metavar="[RECIPE]", help="A TOML recipe, or a stored --json result."),
    ] = None,
    checkpoint: CheckpointFlag = None,
    resume: ResumeFlag = None,
    json: JsonFlag = False,
) -> None:
    """Evolve a program for a problem.

    Settings come from defaults, then a preset, then RECIPE, then flags. A component is written
    NAME or NAME:KEY=VALUE,KEY=VALUE; `budwood plugins` lists the names and their keys.
    """
    start = Checkpoint.load(resume) if resume else None
    check_outputs([checkpoint or resume], [recipe_file])
    layers = start.settings if start else {}, read_settings(recipe_file) if recipe_file else {}
    result = search(Recipe(*layers, settings), checkpoint or resume, start)
    (print_json if json else _print_result)(result.to_data())
    exit_if_interrupted(result)


def _print_result(result: dict[str, Any]) -> None:
    print(result["program"], end="\n\n")
    print(f"{result['measure']} {result['score']:.6g}, size {result['size']}")
    print(
        f"{result['generations']:,} generations and {result['evaluations']:,} evaluations in "
        f"{result['seconds']:.2f} s; stopped by {result['stopped_by']}; seed {result['seed']}"
    )
