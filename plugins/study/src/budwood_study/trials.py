"""One run of a study, from its place in the design to the line that stores it."""

import traceback
import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np

from budwood import Ints, Recipe, Result, evolve
from budwood.cli import to_json

FORMAT = 1
"""The version of a study's folder, and of each line in it."""

type Metric = Callable[[Result, Ints], float]


class Trial(NamedTuple):
    """A run's place in a study. Without folds, `fold` is 0."""

    problem: str
    arm: str
    repeat: int
    fold: int


class Line(NamedTuple):
    """What came of a trial, as one line of JSON."""

    text: str
    failed: bool = False


@attrs.frozen(eq=False)
class Workload:
    """All that a worker needs for one problem. The recipes share one loaded problem."""

    recipes: Mapping[str, Recipe]
    folds: int | None
    seed: int
    shared_seeds: bool
    metrics: Mapping[str, Metric]

    def seed_of(self, trial: Trial) -> int:
        return run_seed(self.seed, self.shared_seeds, trial)

    def rows_of(self, trial: Trial) -> tuple[Ints | None, Ints]:
        """The rows to train on (None for all) and to test on. Each repeat deals the folds anew."""
        if self.folds is None:
            return None, np.empty(0, np.intp)
        rng = np.random.default_rng(_stream(self.seed, "folds", trial.problem, trial.repeat))
        recipe = self.recipes[trial.arm]
        strata = recipe.problem.strata()
        distinct, places = recipe.distinct_rows(np.arange(len(strata)))
        folds = stratified_folds(strata[distinct], self.folds, rng)[places]
        return np.flatnonzero(folds != trial.fold), np.flatnonzero(folds == trial.fold)


def run_seed(seed: int, is_shared: bool, trial: Trial) -> int:
    """Keyed by names, so adding or dropping a problem or an arm changes no other run."""
    arm = "" if is_shared else trial.arm
    stream = _stream(seed, "run", trial.problem, arm, trial.repeat, trial.fold)
    return int(stream.generate_state(1, np.uint64)[0]) >> 11  # exact in any reader of JSON


def _stream(seed: int, *keys: str | int) -> np.random.SeedSequence:
    numbers = [zlib.crc32(key.encode()) if isinstance(key, str) else key for key in keys]
    return np.random.SeedSequence(seed, spawn_key=numbers)


def stratified_folds(strata: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """A fold for each row. Folds differ by one row at most, in all and in each stratum."""
    shuffled = rng.permutation(len(strata))
    dealt = np.empty(len(strata), np.intp)
    dealt[shuffled[strata[shuffled].argsort(kind="stable")]] = np.arange(len(strata)) % folds
    return dealt


def perform(trial: Trial, workload: Workload) -> Line:
    """Run a trial. Whatever it raises becomes its record, so that the others go on."""
    try:
        return Line(_line(trial, workload, _findings(trial, workload)))
    except Exception as error:
        return failure(trial, workload, error)


def failure(trial: Trial, workload: Workload, error: BaseException) -> Line:
    about = {
        "error": f"{type(error).__name__}: {error}",
        "traceback": "".join(traceback.format_exception(error)),
    }
    return Line(_line(trial, workload, about), failed=True)


def _findings(trial: Trial, workload: Workload) -> dict[str, Any]:
    recipe = workload.recipes[trial.arm]
    recipe = recipe.replace(seed=workload.seed_of(trial), threads=recipe.threads or 1)
    training, test = workload.rows_of(trial)
    result = evolve(recipe, rows=training)
    data = result.to_data()
    losses = {"loss": result.loss}
    if data["held_out_loss"] is not None:
        losses["held_out_loss"] = data["held_out_loss"]
    if len(test):
        losses["test_loss"] = result.loss_on(test)
    kept = ("size", "generations", "evaluations", "effort", "seconds", "stopped_by", "program")
    columns = dict.fromkeys(key for record in result.history for key in record)
    return {
        **losses,
        **{key: data[key] for key in kept},
        **{name: float(metric(result, test)) for name, metric in workload.metrics.items()},
        "recipe": data["recipe"],
        "versions": data["versions"],
        "history": {key: [_plain(record.get(key)) for record in result.history] for key in columns},
    }


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _line(trial: Trial, workload: Workload, findings: Mapping[str, Any]) -> str:
    place = {"format": FORMAT, **trial._asdict(), "seed": workload.seed_of(trial)}
    return to_json({**place, **findings}, indent=None)
