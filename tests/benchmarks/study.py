"""What a study costs beside its runs, how it scales, and how often it cries wolf."""

import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from benchmarks.measuring import header, in_new_process, row, timed
from budwood import evolve
from budwood_study import Report, Results, Study
from plugins.study.probes import BITS, bits_study

RUNS_OF_A_THIRD_SECOND = """
problems = ["formula:expression=x*y + sin(3*z),rows=2000"]
repeats = {repeats}
recipe = {{preset = "classic", population = 1000, generations = {generations}}}
grid.selection.size = [4, 5]
"""


def scaling(folder):
    """Whole commands, from start-up to the written report."""
    file = folder / "study.toml"

    def write(repeats, generations):
        file.write_text(RUNS_OF_A_THIRD_SECOND.format(repeats=repeats, generations=generations))

    generations = 100
    for _ in range(3):  # compiles, then finds the length of a run of 0.3 s on this machine
        write(4, generations)
        seconds = [run.metrics["seconds"] for run in Study.from_file(file).run().runs[1:]]
        generations = round(generations * 0.3 / np.mean(seconds))
    write(100, generations)
    header("200 runs", "a run (s)", "whole command (s)", "speed-up")
    times = []
    for jobs in (1, 2):
        out = folder / f"jobs-{jobs}"
        command = in_new_process("-m", "budwood", "study", file, "--out", out, "--jobs", jobs)
        times.append(command.seconds)
        a_run = np.mean([run.metrics["seconds"] for run in Results.open(out).runs])
        row(f"--jobs {jobs}", float(a_run), times[-1], times[0] / times[-1])


def bookkeeping(folder):
    """A study of tiny runs, against a bare loop over `evolve` that keeps nothing."""
    costs = ("bare loop", "study", "bookkeeping", "study, 2 jobs", "resuming", "report")
    header("runs", "generations", *(f"{cost} (ms a run)" for cost in costs))
    Report(bits_study().run()).write(folder / "warm-up")
    for runs, generations in ((200, 5), (2_000, 5), (20_000, 5), (1_000, 100)):
        study = bits_study(recipe=BITS | {"generations": generations}, repeats=runs // 2)
        recipes = list(study.recipes["bits"].values()) * (runs // 2)
        out = folder / f"{runs}-runs"
        bare = sum(timed(evolve, recipe)[0] for recipe in recipes)
        alone, results = timed(study.run, out)
        shared, _ = timed(study.run, folder / f"{runs}-shared", jobs=2)
        resuming, _ = timed(study.run, out)
        report, _ = timed(lambda results=results, out=out: Report(results).write(out))
        seconds = (bare, alone, alone - bare, shared, resuming, report)
        row(runs, generations, *(1000 * total / runs for total in seconds))


def false_alarms(_):
    """Real studies of two identical arms with independent seeds."""
    twins = {"problems": ["quartic"], "arms": {"a": {}, "b": {}}, "shared_seeds": False}
    twins["recipe"] = {"population": 20, "generations": 2}
    designs = {"30 repeats": {"repeats": 30}, "2 repeats of 5 folds": {"folds": 5, "repeats": 2}}
    studies = 1000
    header("design", "studies", "called different", "95% interval")
    for name, design in designs.items():
        reports = (Report(Study(**twins, **design, seed=i).run()) for i in range(studies))
        alarms = sum(report.comparisons[0].verdict in ("better", "worse") for report in reports)
        low, high = binomtest(alarms, studies).proportion_ci()
        row(name, studies, f"{alarms / studies:.1%}", f"{low:.1%} to {high:.1%}")


def main(parts=(scaling, bookkeeping, false_alarms)):
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            part(Path(folder))
        print()
