"""Components that tell on a study. They live apart from the tests so that workers can load them."""

import os
import time
from pathlib import Path

import attrs
import numpy as np

from budwood import Cases, Observer, Problem
from budwood_study import Study
from support import BetterOfTwo, BitStrings, Flip, OneMax

BITS = {"representation": BitStrings(), "fitness": OneMax(), "selection": BetterOfTwo()}
BITS |= {"variation": Flip(), "population": 12, "generations": 4}


def bits_study(**settings):
    """Two mutation rates on a problem that needs nothing but the core."""
    usual = {"problems": {"bits": Problem()}, "grid": {"variation.rate": [0.04, 0.5]}}
    return Study(**usual | {"recipe": BITS, "repeats": 6} | settings)


def figures_of(results):
    """All that a study found, less the timings."""
    return [
        (
            *(run.trial, run.seed, run.program, run.recipe),
            {key: value for key, value in run.metrics.items() if key != "seconds"},
            {key: column.tolist() for key, column in run.history.items() if key != "seconds"},
        )
        for run in results.runs
    ]


def log(path, *words):
    with Path(path).open("a") as file:
        print(*words, file=file)


def logged(path):
    return [line.split() for line in Path(path).read_text().splitlines()]


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@attrs.frozen
class Diary(Observer):
    """Logs the process and the seed of each run as it starts, and takes its time."""

    path: str
    pause: float = 0.0

    def observe(self, state, step):
        if step.generation == 0:
            log(self.path, os.getpid(), step.seed)
            time.sleep(self.pause)


@attrs.frozen
class Fuse(Observer):
    """While the file exists, raises in every run with an odd seed, or ends the process."""

    path: str
    fatal: bool = False

    def observe(self, state, step):
        if step.seed % 2 and Path(self.path).exists():
            if self.fatal:
                os._exit(9)
            raise RuntimeError("<b>blown</b>")


@attrs.frozen(slots=False)
class Parcel(Problem):
    """Logs each process that it is sent to."""

    path: str

    def __setstate__(self, state):
        vars(self).update(state)
        log(self.path, os.getpid())


class Rows(Problem):
    """23 rows of one class and 7 of another. Notes which rows each request may learn from."""

    def __init__(self):
        self.asked = []

    def strata(self):
        return np.repeat([0, 1], [23, 7])

    def cases(self, rows, training, scaling):
        self.asked.append((set(rows.tolist()), set(training.tolist())))
        return Cases()


def slow_study(folder):
    """A study that lasts long enough to be broken into."""
    recipe = BITS | {"observers": [Diary(f"{folder}/diary", 0.02)]}
    problems = {"bits": Parcel(f"{folder}/parcel")}
    return bits_study(problems=problems, recipe=recipe, repeats=30, shared_seeds=False)
