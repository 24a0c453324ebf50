"""`budwood run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from budwood.cli.options import JsonFlag, recipe_options
from budwood.cli.output import print_json
from budwood.cli.progress import ProgressBar
from budwood.loop import evolve
from budwood.recipe import Recipe, read_settings


@recipe_options()
def run(
    settings: dict[str, Any],
    recipe_file: Annotated[
        Path | None,
        typer.Argument(metavar="[RECIPE]", help="A TOML recipe, or a stored --json result."),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Evolve a program for a problem.

    Settings come from defaults, then a preset, then RECIPE, then flags. A component is written
    NAME or NAME:KEY=VALUE,KEY=VALUE; `budwood plugins` lists the names and their keys.
    """
    recipe = Recipe(read_settings(recipe_file) if recipe_file else {}, settings)
    result = evolve(recipe, watchers=[ProgressBar(recipe)]).to_data()
    if json:
        print_json(result)
        return
    print(result["program"], end="\n\n")
    print(f"{result['measure']} {result['score']:.6g}, size {result['size']}")
    print(
        f"{result['generations']:,} generations and {result['evaluations']:,} evaluations in "
        f"{result['seconds']:.2f} s; stopped by {result['stopped_by']}; seed {result['seed']}"
    )
