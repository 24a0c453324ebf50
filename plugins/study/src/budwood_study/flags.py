"""The flags that `budwood study` shares with the commands under `budwood reproduce`."""

from pathlib import Path
from typing import Annotated, TypeAlias

import typer

OutFlag: TypeAlias = Annotated[
    Path | None,
    typer.Option(
        "--out", metavar="DIR", help="Keep the runs and the report here. The same command resumes."
    ),
]
JobsFlag: TypeAlias = Annotated[
    int | None,
    typer.Option(
        "--jobs", metavar="N", help="Runs at a time on this machine; one a core if unset."
    ),
]
SchedulerFlag: TypeAlias = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on the workers of a Dask scheduler."),
]
