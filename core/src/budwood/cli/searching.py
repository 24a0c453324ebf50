"""A run as commands make it: with a progress bar, checkpoints, and a result even if interrupted."""

from pathlib import Path
from typing import Annotated

import typer

from budwood.arrays import Ints
from budwood.checkpoint import Checkpoint, Checkpointer
from budwood.cli.output import note
from budwood.cli.progress import ProgressBar
from budwood.contracts import Observer
from budwood.errors import BudwoodError
from budwood.loop import evolve
from budwood.recipe import Recipe
from budwood.result import Interrupted, Result

INTERRUPTED_STATUS = 130

CheckpointFlag = Annotated[
    Path | None, typer.Option("--checkpoint", help="Save the run here every few seconds.")
]
ResumeFlag = Annotated[
    Path | None,
    typer.Option("--resume", help="Go on from this checkpoint, and keep it up to date."),
]


def search(
    recipe: Recipe, checkpoint: Path | None, start: Checkpoint | None, rows: Ints | None = None
) -> Result:
    """Evolve. After printing the result, a command should call `exit_if_interrupted`."""
    watchers: list[Observer] = [ProgressBar()]
    if checkpoint:
        _check_replaceable(checkpoint)
        watchers.append(Checkpointer(checkpoint))
    try:
        result = evolve(recipe, rows=rows, watchers=watchers, start=start)
    except Interrupted as interruption:
        result = interruption.result
        note(f"Interrupted after {len(result.history):,} generations. This is the best so far.")
    if checkpoint:
        result.checkpoint().save(checkpoint)
    return result


def exit_if_interrupted(result: Result) -> None:
    if result.stopped_by == Interrupted.REASON:
        raise typer.Exit(INTERRUPTED_STATUS)


def _check_replaceable(path: Path) -> None:
    """A recipe can name inputs that no command knows of, so only a checkpoint is written over."""
    if path.is_file() and path.stat().st_size:
        try:
            Checkpoint.load(path)
        except BudwoodError as error:
            raise BudwoodError(f"A checkpoint may replace only a checkpoint. {error}") from error
