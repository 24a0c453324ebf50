"""`budwood study`."""

from pathlib import Path
from typing import Annotated

import typer

from budwood import BudwoodError
from budwood.cli import JobsFlag, JsonFlag, OutFlag, SchedulerFlag, note, print_json
from budwood_study.report import Report
from budwood_study.results import Results
from budwood_study.study import Study


def study(
    source: Annotated[
        Path,
        typer.Argument(metavar="STUDY", help="A TOML study to run, or a folder to report on."),
    ],
    out: OutFlag = None,
    jobs: JobsFlag = None,
    scheduler: SchedulerFlag = None,
    seed: Annotated[int | None, typer.Option(help="In place of the file's seed.")] = None,
    json: JsonFlag = False,
) -> None:
    """Run arms on problems many times over, and compare them.

    The exit status is 1 if any run failed.
    """
    if source.is_dir():
        if (out, jobs, scheduler, seed) != (None,) * 4:
            raise BudwoodError(f"{source} is only reported on. To resume, name the study's file.")
        results, out = Results.open(source), source
    else:
        design = Study.from_file(source) if seed is None else Study.from_file(source, seed=seed)
        try:
            results = design.run(out, jobs=jobs, scheduler=scheduler)
        except KeyboardInterrupt:
            if out is not None:
                note(f"Stopped. The finished runs are in {out}; the same command resumes.")
            raise
    report = Report(results)
    if json:
        print_json(report.to_data())
    else:
        print(report)
    if out is None:
        note("Nothing was kept. With --out DIR, the runs and an HTML report are.")
    else:
        note(f"The report is {report.write(out)}")
    if results.failures:
        note(f"Error: {results.failure_summary}")
        raise typer.Exit(1)
