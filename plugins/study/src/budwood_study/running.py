"""Running what is left of a study, and keeping each run as it finishes."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

lazy from rich import progress
lazy from rich.console import Console

from budwood.cli import note
from budwood_study import folder, workers
from budwood_study.results import Failure, Results, StoredRun, read_runs
from budwood_study.trials import Line, Trial


def run_trials(
    design: Mapping[str, Any],
    trials: Sequence[Trial],
    workloads: workers.Workloads,
    out: Path | None,
    jobs: int,
    scheduler: str | None,
) -> Results:
    runs: list[StoredRun] = []
    failures: list[Failure] = []
    if out is not None:
        runs = read_runs(out, design)
        folder.make_ready(out)
    finished = {run.trial for run in runs}
    left = [trial for trial in trials if trial not in finished]
    if finished:
        note(f"{out} has {len(finished):,} of the {len(trials):,} runs already.")

    with closing(_lines(left, workloads, jobs, scheduler)) as lines:
        for line in _with_progress(lines, len(finished), len(trials)):
            if out is not None:
                folder.store(out, line)
            if line.failed:
                failures.append(Failure.from_data(json.loads(line.text)))
            else:
                runs.append(StoredRun.from_data(json.loads(line.text)))
    return Results(design, runs, failures)


def _lines(
    trials: Sequence[Trial], workloads: workers.Workloads, jobs: int, scheduler: str | None
) -> workers.Lines:
    needed = {problem: workloads[problem] for problem in {trial.problem for trial in trials}}
    if scheduler is not None and trials:
        return workers.on_cluster(trials, needed, scheduler)
    if min(jobs, len(trials)) > 1:
        return workers.on_processes(trials, needed, min(jobs, len(trials)))
    return workers.in_this_process(trials, needed)


def _with_progress(lines: Iterable[Line], done: int, total: int) -> Iterable[Line]:
    if not sys.stderr.isatty():
        yield from lines
        return

    with progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        "runs,",
        progress.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        transient=True,
        speed_estimate_period=3600,
    ) as bar:
        task = bar.add_task("", total=total, completed=done)
        for line in lines:
            yield line
            bar.advance(task)
