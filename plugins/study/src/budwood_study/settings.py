"""A study's settings as users write them, checked and turned into labelled recipes."""

import inspect
from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from budwood import BudwoodError, Problem, Recipe, parse_spec, unknown
from budwood_study.grid import label_of, recipe_at
from budwood_study.results import METRICS
from budwood_study.trials import Metric

_Variant = tuple[Mapping[str, Any], Mapping[str, Any]]
"""Recipe settings, and a point of the grid."""


def recipes_of(
    label: str,
    shared: Mapping[str, Any],
    variant: _Variant,
    arms: Mapping[str, _Variant],
    base: Path,
) -> dict[str, Recipe]:
    settings, problem_point = variant
    recipes: dict[str, Recipe] = {}
    for arm, (layer, point) in arms.items():
        try:
            recipe = recipe_at({**problem_point, **point}, shared, settings, layer, {"seed": 0})
        except BudwoodError as error:
            raise BudwoodError(f"{arm} on {label}: {error}") from error
        # One problem object for all arms, so that its table is read and sent once.
        problem = next(iter(recipes.values())).problem if recipes else _located(recipe, base)
        recipes[arm] = recipe.replace(problem=problem)
    return recipes


def _located(recipe: Recipe, base: Path) -> Problem:
    data = getattr(recipe.problem, "data", None)
    if base == Path() or not isinstance(data, str) or data.startswith("example:"):
        return recipe.problem
    return recipe.replace(problem={"data": str(base / data)}).problem


def compared_metrics(names: Any, has_folds: bool, own: Mapping[str, Metric]) -> list[str]:
    names = names if isinstance(names, list | tuple) else [names]
    for name in names:
        if name not in (*METRICS, *own):
            raise unknown("metric", str(name), (*METRICS, *own))
        if name == "test_loss" and not has_folds:
            raise BudwoodError("Only a study with folds has a test_loss to compare.")
    return list(dict.fromkeys(names)) or ["test_loss" if has_folds else "loss"]


def crossed(
    layers: Mapping[str, Mapping[str, Any]], points: Mapping[str, Mapping[str, Any]]
) -> dict[str, _Variant]:
    return {
        ", ".join(filter(None, (label, point_label))): (layer, point)
        for label, layer in layers.items()
        for point_label, point in points.items()
    }


def labelled_problems(problems: Any, tables: Any) -> dict[str, Mapping[str, Any]]:
    """Each problem's recipe settings, under its label."""
    given = _entries("problems", problems)
    for label, table in _entries("tables", tables):
        parameters = table if isinstance(table, Mapping) else {"data": table}
        given.append((label, {"name": "table", **parameters}))
    if not given:
        raise BudwoodError("The study names no problems and no tables.")
    labelled: dict[str, Mapping[str, Any]] = {}
    for label, entry in given:
        has_settings = isinstance(entry, Mapping) and "problem" in entry
        settings = entry if has_settings else {"problem": entry}
        label = _default_label(settings["problem"]) if label is None else str(label)
        if label in labelled:
            raise BudwoodError(f"Two problems are called {label!r}. Give them labels.")
        labelled[label] = recipe_layer(f"The problem {label!r}", settings, without=("seed",))
    return labelled


def _entries(key: str, value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple):
        return [(None, entry) for entry in value]
    raise BudwoodError(f"{key} must be a list, or a table by label, not {value!r}.")


def _default_label(problem: Any) -> str:
    if isinstance(problem, Problem) or inspect.isclass(problem):
        return str(getattr(problem, "name", problem))
    data = parse_spec(problem).get("data") if isinstance(problem, str | Mapping) else None
    return Path(str(data).removeprefix("example:")).stem if data else label_of(problem)


def labelled_arms(arms: Any, has_grid: bool) -> dict[str, Mapping[str, Any]]:
    return {
        str(label): recipe_layer(f"The arm {label!r}", settings, without=("seed", "problem"))
        for label, settings in as_table("arms", arms).items()
    } or {"" if has_grid else "default": {}}


def recipe_layer(owner: str, settings: Any, without: Sequence[str]) -> Mapping[str, Any]:
    table = as_table(owner, settings)
    for key in without:
        if key in table:
            raise BudwoodError(f"{owner} may not set the {key}, which belongs to the study.")
    return table


def as_table(owner: str, value: Any) -> Mapping[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise BudwoodError(f"{owner} must be a table of settings, not {value!r}.")
    return value or {}


def as_whole(name: str, value: Any, at_least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < at_least:
        raise BudwoodError(f"{name} must be a whole number of at least {at_least}, not {value!r}.")
    return int(value)
