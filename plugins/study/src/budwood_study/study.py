"""The design of a study: problems × arms × repeats × folds."""

import inspect
import os
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from budwood import BudwoodError, Recipe, Run, parameters_of, parse_spec, unknown, usable_cores
from budwood.cli import to_json
from budwood_study import folder
from budwood_study.grid import axes_of, points_of
from budwood_study.results import METRICS, Results, StoredRun
from budwood_study.running import run_trials
from budwood_study.settings import (
    as_table,
    as_whole,
    compared_metrics,
    crossed,
    labelled_arms,
    labelled_problems,
    recipe_layer,
    recipes_of,
)
from budwood_study.trials import FORMAT, Metric, Trial, Workload

MOST_RUNS = 1_000_000

_TOGETHER = "copies_together"


class Study:
    """Every arm on every problem, `repeats` times or, with `folds`, `repeats × folds` times.

    problems
        A list, or a mapping from labels. Each is a problem as a recipe takes it (`"parity:bits=6"`,
        `{"name": "table", "data": "a.csv"}`, an object), or a mapping of recipe settings that has
        a `problem` among them, for one that needs its own preset or budget.
    tables
        More problems: each a file, `example:NAME`, or the parameters of the `table` problem.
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
    compare
        The metrics in which a report compares them: `test_loss` with folds, or else `loss`.
    shared_seeds
        Whether the arms start each repeat and fold from the same seed.
    metrics
        Further numbers to keep of each run, by name: `function(result, test_rows)`.
    relative_to
        The folder from which the problems' `data` paths start; the working one by default.
    """

    def __init__(
        self,
        *,
        problems: Sequence[Any] | Mapping[str, Any] = (),
        tables: Sequence[str | os.PathLike[str] | Mapping[str, Any]] = (),
        arms: Mapping[str, Mapping[str, Any]] | None = None,
        grid: Mapping[str, Any] | None = None,
        recipe: Mapping[str, Any] | None = None,
        folds: int | None = None,
        repeats: int = 30,
        baseline: str | None = None,
        compare: Sequence[str] = (),
        seed: int = 0,
        shared_seeds: bool = True,
        metrics: Mapping[str, Metric] | None = None,
        name: str = "Study",
        relative_to: str | os.PathLike[str] = "",
    ) -> None:
        self.name = str(name)
        self.folds = None if folds is None else as_whole("folds", folds, at_least=2)
        self.repeats = as_whole("repeats", repeats, at_least=1)
        self.seed = as_whole("seed", seed, at_least=0)
        if not isinstance(shared_seeds, bool):
            raise BudwoodError(f"shared_seeds must be true or false, not {shared_seeds!r}.")
        self.shared_seeds = shared_seeds
        self.metrics = dict(metrics or {})
        for taken in self.metrics.keys() & {*METRICS, *attrs.fields_dict(StoredRun), "format"}:
            raise BudwoodError(f"Every run has a {taken!r} already. Name the metric otherwise.")
        self.compare = compared_metrics(compare, bool(self.folds), self.metrics)

        axes = dict(axes_of(as_table("grid", grid)))
        recipe_layer("The grid", axes, without=("seed", "problem"))
        of_problem = {path: axes.pop(path) for path in list(axes) if path.startswith("problem.")}
        variants = crossed(labelled_problems(problems, tables), points_of(of_problem))
        plans = crossed(labelled_arms(arms, bool(axes)), points_of(axes))
        count = len(variants) * len(plans) * self.repeats * (self.folds or 1)
        if count > MOST_RUNS:
            raise BudwoodError(f"The study has {count:,} runs; it may have {MOST_RUNS:,} at most.")
        self.baseline = next(iter(plans)) if baseline is None else str(baseline)
        if self.baseline not in plans:
            raise unknown("baseline arm", self.baseline, plans)

        shared = recipe_layer("recipe", recipe, without=("seed", "problem"))
        self.recipes = {
            problem: recipes_of(problem, shared, variant, plans, Path(relative_to))
            for problem, variant in variants.items()
        }
        """By problem and then by arm. Each run has its own seed in place of theirs."""

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], **settings: Any) -> Self:
        """A study from TOML, under any settings given here. Data paths start from its folder."""
        path = Path(path)
        try:
            written = parse_spec(tomllib.loads(path.read_text("utf-8-sig")))
        except OSError as error:
            raise BudwoodError(f"Cannot read {path}: {error.strerror}.") from error
        except (ValueError, RecursionError) as error:
            raise BudwoodError(f"{path} is not a study: {error}") from error
        keys = sorted(inspect.signature(cls).parameters.keys() - {"metrics", "relative_to"})
        for key in sorted(written.keys() - keys):
            if key in parameters_of(Recipe) and key != "problem":
                raise BudwoodError(f"In {path}, {key} belongs under [recipe] or in an arm.")
            raise unknown("study setting", key, keys)
        written.setdefault("name", path.stem)
        return cls(relative_to=path.parent, **written | settings)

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
        jobs = usable_cores() if jobs is None else as_whole("jobs", jobs, at_least=1)
        path = None if out is None else Path(out)
        workloads = {
            problem: Workload(recipes, self.folds, self.seed, self.shared_seeds, self.metrics)
            for problem, recipes in _split_as_stored(self.recipes, path).items()
        }
        design = self._design(workloads)
        # Repeat by repeat, so that an unfinished study is balanced and its time left is fair.
        places = product(range(self.repeats), range(self.folds or 1), self.recipes)
        trials = [
            Trial(problem, arm, repeat, fold)
            for repeat, fold, problem in places
            for arm in self.recipes[problem]
        ]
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
                problem: {arm: _identity(recipe) for arm, recipe in workload.recipes.items()}
                for problem, workload in workloads.items()
            },
        }
        about = {"format": FORMAT, "name": self.name, "baseline": self.baseline}
        return about | {"compare": self.compare, "measures": measures, "identity": identity}


def _measures(problem: str, workload: Workload) -> dict[str, dict[str, Any]]:
    """Set up each arm's first run, so that what cannot work is refused before anything starts."""
    measures = {}
    for arm, recipe in workload.recipes.items():
        try:
            rows = len(recipe.distinct_rows(np.arange(len(recipe.problem.strata())))[0])
            if (workload.folds or 1) > rows:
                raise BudwoodError(f"{rows:,} rows are too few for {workload.folds:,} folds.")
            scorer = Run(recipe, workload.rows_of(Trial(problem, arm, 0, 0))[0]).evaluator.scorer
        except BudwoodError as error:
            raise BudwoodError(f"{arm} on {problem}: {error}") from error
        measures[arm] = {"name": scorer.measure, "maximised": scorer.maximised}
    return measures


def _split_as_stored(
    recipes: Mapping[str, Mapping[str, Recipe]], path: Path | None
) -> Mapping[str, Mapping[str, Recipe]]:
    """A folder whose runs split the copies of a row is finished in the same way."""
    if path is None or not (path / folder.DESIGN).exists():
        return recipes
    stored = folder.read_design(path).get("identity", {}).get("recipes", {})

    def as_stored(problem: str, arm: str) -> Recipe:
        recipe, is_together = (
            recipes[problem][arm],
            _TOGETHER in stored.get(problem, {}).get(arm, {}),
        )
        has_copies = recipe.problem.originals() is not None
        return recipe.replace(split_copies=True) if has_copies and not is_together else recipe

    return {
        problem: {arm: as_stored(problem, arm) for arm in recipes[problem]} for problem in recipes
    }


def _identity(recipe: Recipe) -> dict[str, Any]:
    data = recipe.to_data()
    del data["seed"], data["threads"], data["split_copies"]
    if not recipe.split_copies and recipe.problem.originals() is not None:
        data[_TOGETHER] = True
    if fingerprint := recipe.problem.fingerprint():
        data["problem"]["data"] = fingerprint  # what the table holds, wherever it lies
    try:
        to_json(data)
    except TypeError as error:
        raise BudwoodError(f"A study stores each recipe as plain data, but: {error}.") from error
    return data
