"""The design of a study: problems × arms × repeats × folds."""

import inspect
import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from itertools import product
from numbers import Integral
from pathlib import Path
from typing import Any

import attrs

from budwood import BudwoodError, Problem, Recipe, Run, parse_spec, unknown
from budwood_study import folder
from budwood_study.grid import axes_of, label_of, points_of, recipe_at
from budwood_study.results import METRICS, Results, StoredRun
from budwood_study.running import run_trials
from budwood_study.trials import FORMAT, Metric, Trial, Workload

MOST_RUNS = 1_000_000


class Study:
    """Every arm on every problem, `repeats` times or, with `folds`, `repeats × folds` times.

    problems
        A list, or a mapping from labels. Each is a problem as a recipe takes it (`"parity:bits=6"`,
        `{"name": "table", "data": "a.csv"}`, an object), or a mapping of recipe settings that has
        a `problem` among them, for one that needs its own preset or budget.
    arms
        Recipe settings under labels. They go on top of the problem's, and those on top of `recipe`.
    grid
        Values by setting (`"population"`) or by parameter (`"selection.size"`). Each arm is run at
        each combination, and labelled like `size=2` or `arm, size=2`. Parameters of `problem`
        multiply the problems instead.
    folds
        Stratified folds, dealt anew in each repeat, the same for every arm. Without them a run
        trains on all rows and has no `test_loss`.
    baseline
        The arm that the others are compared with; the first by default.
    shared_seeds
        Whether the arms start each repeat and fold from the same seed.
    metrics
        Further numbers to keep of each run, by name: `function(result, test_rows)`.
    """

    def __init__(
        self,
        *,
        problems: Sequence[Any] | Mapping[str, Any],
        arms: Mapping[str, Mapping[str, Any]] | None = None,
        grid: Mapping[str, Any] | None = None,
        recipe: Mapping[str, Any] | None = None,
        folds: int | None = None,
        repeats: int = 30,
        baseline: str | None = None,
        seed: int = 0,
        shared_seeds: bool = True,
        metrics: Mapping[str, Metric] | None = None,
        name: str = "Study",
    ) -> None:
        self.name = str(name)
        self.folds = None if folds is None else _whole("folds", folds, at_least=2)
        self.repeats = _whole("repeats", repeats, at_least=1)
        self.seed = _whole("seed", seed, at_least=0)
        if not isinstance(shared_seeds, bool):
            raise BudwoodError(f"shared_seeds must be true or false, not {shared_seeds!r}.")
        self.shared_seeds = shared_seeds
        self.metrics = dict(metrics or {})
        for taken in self.metrics.keys() & {*METRICS, *attrs.fields_dict(StoredRun), "format"}:
            raise BudwoodError(f"Every run has a {taken!r} already. Name the metric otherwise.")

        axes = dict(axes_of(_table("grid", grid)))
        of_problem = {path: axes.pop(path) for path in list(axes) if path.startswith("problem.")}
        variants = _crossed(_labelled(problems), points_of(of_problem))
        plans = _crossed(_arms(arms, bool(axes)), points_of(axes))
        count = len(variants) * len(plans) * self.repeats * (self.folds or 1)
        if count > MOST_RUNS:
            raise BudwoodError(f"The study has {count:,} runs; it may have {MOST_RUNS:,} at most.")
        self.baseline = next(iter(plans)) if baseline is None else str(baseline)
        if self.baseline not in plans:
            raise unknown("baseline arm", self.baseline, plans)

        shared = _settings("recipe", recipe, without=("seed", "problem"))
        self.recipes = {
            problem: _recipes(problem, shared, variant, plans)
            for problem, variant in variants.items()
        }
        """By problem and then by arm. Each run has its own seed in place of theirs."""

    def run(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        jobs: int | None = 1,
        scheduler: str | None = None,
    ) -> Results:
        """Do the runs that the folder `out` lacks or, without one, all of them in memory.

        `jobs` is the number of local processes, None for one a core; with the address of a Dask
        `scheduler`, its workers are used instead. Neither changes any result. A run that raises is
        among the results' `failures`, and is tried again next time: see `Results.check`.
        """
        workloads = {
            problem: Workload(recipes, self.folds, self.seed, self.shared_seeds, self.metrics)
            for problem, recipes in self.recipes.items()
        }
        design = self._design(workloads)
        # Repeat by repeat, so that an unfinished study is balanced and its time left is fair.
        places = product(range(self.repeats), range(self.folds or 1), self.recipes)
        trials = [
            Trial(problem, arm, repeat, fold)
            for repeat, fold, problem in places
            for arm in self.recipes[problem]
        ]
        path = None if out is None else Path(out)
        with nullcontext() if path is None else folder.claimed(path, design):
            return run_trials(design, trials, workloads, path, jobs, scheduler)

    def _design(self, workloads: Mapping[str, Workload]) -> dict[str, Any]:
        """The study as plain data. Its `identity` is all that decides the runs."""
        measures = {label: _measures(label, workload) for label, workload in workloads.items()}
        identity = {
            "seed": self.seed,
            "shared_seeds": self.shared_seeds,
            "folds": self.folds,
            "repeats": self.repeats,
            "metrics": list(self.metrics),
            "recipes": {
                problem: {arm: _identity(recipe) for arm, recipe in recipes.items()}
                for problem, recipes in self.recipes.items()
            },
        }
        about = {"format": FORMAT, "name": self.name, "baseline": self.baseline}
        return about | {"measures": measures, "identity": identity}


_Variant = tuple[Mapping[str, Any], Mapping[str, Any]]
"""Recipe settings, and a point of the grid."""


def _recipes(
    label: str, shared: Mapping[str, Any], variant: _Variant, arms: Mapping[str, _Variant]
) -> dict[str, Recipe]:
    settings, problem_point = variant
    recipes: dict[str, Recipe] = {}
    for arm, (layer, point) in arms.items():
        try:
            recipe = recipe_at({**problem_point, **point}, shared, settings, layer, {"seed": 0})
        except BudwoodError as error:
            raise BudwoodError(f"{arm} on {label}: {error}") from error
        # One problem object for all arms, so that its table is read and sent once.
        recipes[arm] = recipe.replace(problem=next(iter(recipes.values()), recipe).problem)
    return recipes


def _measures(problem: str, workload: Workload) -> dict[str, dict[str, Any]]:
    """Set up each arm's first run, so that what cannot work is refused before anything starts."""
    measures = {}
    for arm, recipe in workload.recipes.items():
        try:
            if (workload.folds or 1) > (rows := len(recipe.problem.strata())):
                raise BudwoodError(f"{rows:,} rows are too few for {workload.folds:,} folds.")
            scorer = Run(recipe, workload.rows_of(Trial(problem, arm, 0, 0))[0]).evaluator.scorer
        except BudwoodError as error:
            raise BudwoodError(f"{arm} on {problem}: {error}") from error
        measures[arm] = {"name": scorer.measure, "maximised": scorer.maximised}
    return measures


def _identity(recipe: Recipe) -> dict[str, Any]:
    data = recipe.to_data()
    del data["seed"], data["threads"]
    if fingerprint := recipe.problem.fingerprint():
        data["problem"]["data"] = fingerprint  # what the table holds, wherever it lies
    return data


def _crossed(
    layers: Mapping[str, Mapping[str, Any]], points: Mapping[str, Mapping[str, Any]]
) -> dict[str, _Variant]:
    return {
        ", ".join(filter(None, (label, point_label))): (layer, point)
        for label, layer in layers.items()
        for point_label, point in points.items()
    }


def _labelled(problems: Any) -> dict[str, Mapping[str, Any]]:
    """Each problem's recipe settings, under its label."""
    if not isinstance(problems, Mapping | list | tuple) or not problems:
        raise BudwoodError("A study needs problems: a list of them, or a table of them by label.")
    given = problems.items() if isinstance(problems, Mapping) else [(None, p) for p in problems]
    labelled: dict[str, Mapping[str, Any]] = {}
    for label, entry in given:
        has_settings = isinstance(entry, Mapping) and "problem" in entry
        settings = entry if has_settings else {"problem": entry}
        label = _default_label(settings["problem"]) if label is None else str(label)
        if label in labelled:
            raise BudwoodError(f"Two problems are called {label!r}. Give them labels.")
        labelled[label] = _settings(f"The problem {label!r}", settings, without=("seed",))
    return labelled


def _default_label(problem: Any) -> str:
    if isinstance(problem, Problem) or inspect.isclass(problem):
        return str(getattr(problem, "name", problem))
    data = parse_spec(problem).get("data") if isinstance(problem, str | Mapping) else None
    return Path(str(data).removeprefix("example:")).stem if data else label_of(problem)


def _arms(arms: Any, has_grid: bool) -> dict[str, Mapping[str, Any]]:
    return {
        str(label): _settings(f"The arm {label!r}", settings, without=("seed", "problem"))
        for label, settings in _table("arms", arms).items()
    } or {"" if has_grid else "default": {}}


def _settings(owner: str, settings: Any, without: Sequence[str]) -> Mapping[str, Any]:
    table = _table(owner, settings)
    for key in without:
        if key in table:
            raise BudwoodError(f"{owner} may not set the {key}, which belongs to the study.")
    return table


def _table(owner: str, value: Any) -> Mapping[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise BudwoodError(f"{owner} must be a table of settings, not {value!r}.")
    return value or {}


def _whole(name: str, value: Any, at_least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < at_least:
        raise BudwoodError(f"{name} must be a whole number of at least {at_least}, not {value!r}.")
    return int(value)
