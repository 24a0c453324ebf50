"""What the commands that make many runs share: `budwood study`, and each paper's experiment."""

from pathlib import Path
from typing import Annotated

import typer

from budwood.errors import BudwoodError
from budwood.registry import installed

OutFlag = Annotated[
    Path | None,
    typer.Option(
        "--out", metavar="DIR", help="Keep the runs and the report here. The same command resumes."
    ),
]
JobsFlag = Annotated[
    int | None,
    typer.Option(
        "--jobs", metavar="N", help="Runs at a time on this machine; one a core if unset."
    ),
]
SchedulerFlag = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on the workers of a Dask scheduler."),
]
SeedFlag = Annotated[
    int, typer.Option("--seed", min=0, metavar="N", help="The source of all randomness.")
]


def require(*packages: str) -> None:
    """Refuse to go on without these first-party packages, which an experiment needs."""
    if missing := [package for package in packages if package not in installed().versions]:
        raise BudwoodError(
            f"This experiment needs {' and '.join(missing)}. To get every first-party plugin, "
            "run `pip install .` at the top of a budwood checkout."
        )
