"""The runs of a study, as stored."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError, Floats, in_brief, unknown
from budwood_study import folder
from budwood_study.trials import Trial, run_seed

LOSSES = ("loss", "held_out_loss", "test_loss")
METRICS = (*LOSSES, "size", "generations", "evaluations", "effort", "seconds")


@attrs.frozen(eq=False)
class _Placed:
    problem: str
    arm: str
    repeat: int
    fold: int
    seed: int

    @property
    def trial(self) -> Trial:
        return Trial(self.problem, self.arm, self.repeat, self.fold)


@attrs.frozen(eq=False)
class Failure(_Placed):
    """A run that raised."""

    error: str
    traceback: str

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{name: data[name] for name in attrs.fields_dict(cls)})


@attrs.frozen(eq=False)
class StoredRun(_Placed):
    """A finished run: its `problem`, `arm`, `repeat`, `fold` and `seed`, and what it found.

    `metrics` has `loss` (on the training rows), `size`, `generations`, `evaluations`, `effort` and
    `seconds`; `test_loss` with folds; `held_out_loss` if the recipe holds rows out; and the study's
    own metrics. Lower loss is better, and one that was not finite is infinite here.

    `history` has an array for each key of a run's history, with a value a generation.
    """

    program: str
    stopped_by: str
    metrics: Mapping[str, float]
    history: Mapping[str, NDArray[Any]] = attrs.field(repr=False)
    recipe: Mapping[str, Any] = attrs.field(repr=False)
    versions: Mapping[str, str] = attrs.field(repr=False)

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        rest = {key: value for key, value in data.items() if key != "format"}
        history = {key: _column(key, values) for key, values in rest.pop("history").items()}
        named = attrs.fields_dict(cls).keys() - {"metrics", "history"}
        fields = {name: rest.pop(name) for name in named}
        metrics = {key: math.inf if value is None else value for key, value in rest.items()}
        return cls(**fields, metrics=metrics, history=history)


class Results:
    """What a study found. `runs` and `failures` are in the study's order, whoever ran them.

    `problems` and `arms` are the labels; `name`, `baseline`, `folds`, `repeats` and `seed` are
    the study's.
    """

    def __init__(
        self, design: Mapping[str, Any], runs: Iterable[StoredRun], failures: Iterable[Failure]
    ) -> None:
        self.design, identity = design, design["identity"]
        self.name: str = design["name"]
        self.baseline: str = design["baseline"]
        self.compared: list[str] = design["compare"]
        self.problems: list[str] = list(identity["recipes"])
        self.arms: list[str] = list(identity["recipes"][self.problems[0]])
        self.folds: int | None = identity["folds"]
        self.repeats: int = identity["repeats"]
        self.seed: int = identity["seed"]
        self.own_metrics: list[str] = identity["metrics"]

        problem_at = {label: index for index, label in enumerate(self.problems)}
        arm_at = {label: index for index, label in enumerate(self.arms)}

        def place(run: _Placed) -> tuple[int, ...]:
            return problem_at[run.problem], arm_at[run.arm], run.repeat, run.fold

        self.runs = sorted({run.trial: run for run in runs}.values(), key=place)
        self.failures = sorted(failures, key=place)
        self._cells: dict[tuple[str, str], list[StoredRun]] = defaultdict(list)
        for run in self.runs:
            self._cells[run.problem, run.arm].append(run)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """The results in a study's folder, finished or not. No data or plugin is needed."""
        path = Path(path)
        design = folder.read_design(path)
        runs = read_runs(path, design)
        failures = folder.read_lines(path / folder.FAILURES, Failure.from_data)
        try:
            return cls(design, runs, failures)
        except (KeyError, TypeError, IndexError) as error:
            raise BudwoodError(f"The study in {path} is damaged: {error!r}.") from error

    @property
    def planned(self) -> int:
        """The number of runs in the whole study."""
        return len(self.problems) * len(self.arms) * self.repeats * (self.folds or 1)

    @property
    def failure_summary(self) -> str:
        """How many runs failed and why the first did, or nothing."""
        return "".join(
            f"{len(self.failures):,} of {self.planned:,} runs failed. The first, "
            f"{first.arm} on {first.problem}, raised {first.error.rstrip('.')}."
            for first in self.failures[:1]
        )

    def cell(self, problem: str, arm: str) -> list[StoredRun]:
        """The finished runs of one arm on one problem, by repeat and then by fold."""
        if problem not in self.problems:
            raise unknown("problem", problem, self.problems)
        if arm not in self.arms:
            raise unknown("arm", arm, self.arms)
        return self._cells[problem, arm]

    def values(self, problem: str, arm: str, metric: str) -> Floats:
        """A metric of each run in a cell: see `StoredRun`. It is NaN where it does not apply."""
        return self._values(self.cell(problem, arm), metric)

    def pairs(self, problem: str, arm: str, other: str, metric: str) -> tuple[Floats, Floats]:
        """A metric of two arms, in step, on the repeats and folds that both of them finished."""
        ours, theirs = (
            {(run.repeat, run.fold): run for run in self.cell(problem, label)}
            for label in (arm, other)
        )
        both = [place for place in ours if place in theirs]
        return (
            self._values([ours[place] for place in both], metric),
            self._values([theirs[place] for place in both], metric),
        )

    def curves(self, problem: str, arm: str, key: str) -> Floats:
        """A history key by run (rows) and generation. A run that has ended keeps its last value."""
        runs = self.cell(problem, arm)
        for run in runs:
            if key not in run.history:
                raise unknown("history key", key, run.history)
        curves = np.empty((len(runs), max((len(run.history[key]) for run in runs), default=0)))
        for row, run in zip(curves, runs, strict=True):
            row[:] = run.history[key][-1]
            row[: len(run.history[key])] = run.history[key]
        return curves

    def measure(self, problem: str, arm: str) -> tuple[str, bool]:
        """What a cell's loss is called, and whether it is a maximised score, negated."""
        about = self.design["measures"][problem][arm]
        return about["name"], about["maximised"]

    def check(self) -> Self:
        """These results, or an error if any run failed."""
        if self.failures:
            raise BudwoodError(self.failure_summary)
        return self

    def _values(self, runs: Iterable[StoredRun], metric: str) -> Floats:
        if metric not in (known := (*METRICS, *self.own_metrics)):
            raise unknown("metric", metric, known)
        return np.array([run.metrics.get(metric, np.nan) for run in runs], np.float64)


def read_runs(path: Path, design: Mapping[str, Any]) -> list[StoredRun]:
    """A folder's runs, each of which must be one that the design plans. A copied line counts
    once."""
    seen: dict[Trial, StoredRun] = {}

    def read(data: Mapping[str, Any]) -> None:
        run, identity = StoredRun.from_data(data), design["identity"]
        planned = identity["recipes"].get(run.problem, {}).get(run.arm)
        is_placed = run.repeat in range(identity["repeats"]) and run.fold in range(
            identity["folds"] or 1
        )
        if planned is None or not is_placed:
            raise ValueError(f"the study has no {run.trial}")
        if run.seed != run_seed(identity["seed"], identity["shared_seeds"], run.trial):
            raise ValueError("its seed is not that of its place in the study")
        for key in planned.keys() & run.recipe.keys() - {"problem"}:
            # A rule for the population's size is stored, in a run, as the number that it gave.
            is_rule = key == "population" and not isinstance(planned[key], int)
            if not is_rule and in_brief(run.recipe[key]) != in_brief(planned[key]):
                raise ValueError(f"its {key} is not that of its arm")
        if not all(
            type(value) in (int, float) for value in (run.metrics["loss"], *run.metrics.values())
        ):
            raise ValueError("a metric is not a number")
        earlier = seen.setdefault(run.trial, run)
        if {**earlier.metrics, "seconds": 0} != {**run.metrics, "seconds": 0}:
            raise ValueError("an earlier line has another result for the same run")

    folder.read_lines(path / folder.RUNS, read)
    return list(seen.values())


def _column(key: str, values: list[Any]) -> NDArray[Any]:
    """JSON holds null for a loss that is not finite, and where an observer had nothing to say."""
    if not {int, float, bool, type(None)}.issuperset(map(type, values)):
        return np.fromiter(values, object)
    gap = math.inf if key.endswith("_loss") else math.nan
    return np.array([gap if value is None else value for value in values])
