"""Grids: every combination of some settings' values, and a recipe moved to one of them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import attrs

from budwood import BudwoodError, Component, Recipe, installed, parameters_of, to_data, unknown

MOST_POINTS = 10_000


def axes_of(grid: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Sequence[Any]]]:
    """Each dotted path with its values. TOML reads `selection.size` as nested tables."""
    for key, values in grid.items():
        path = prefix + str(key)
        if isinstance(values, Mapping):
            yield from axes_of(values, path + ".")
        elif isinstance(values, list | tuple | range) and values:
            yield path, values
        else:
            raise BudwoodError(f"In the grid, {path} needs a list of values, not {values!r}.")


def points_of(axes: Mapping[str, Sequence[Any]]) -> dict[str, dict[str, Any]]:
    """Every combination, under a label such as `size=2, population=100`."""
    count = math.prod(map(len, axes.values()))
    if count > MOST_POINTS:
        raise BudwoodError(f"The grid has {count:,} points; it may have {MOST_POINTS:,} at most.")
    ends = {path: path.rpartition(".")[2] for path in axes}
    uses = Counter(ends.values())
    names = [end if uses[end] == 1 else path for path, end in ends.items()]
    points = {}
    for values in product(*axes.values()):
        label = ", ".join(f"{name}={label_of(v)}" for name, v in zip(names, values, strict=True))
        if label in points:
            raise BudwoodError(f"The grid has the point {label} twice.")
        points[label] = dict(zip(axes, values, strict=True))
    return points


def label_of(value: Any) -> str:
    """A setting, much as the command line would write it."""
    value = to_data(value)
    if isinstance(value, Mapping):
        pairs = (f"{k}={label_of(v)}" for k, v in value.items() if k != "name" and v is not None)
        return ":".join(filter(None, (str(value.get("name", "")), ",".join(pairs))))
    if isinstance(value, list):
        return ",".join(map(label_of, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def recipe_at(point: Mapping[str, Any], *layers: Mapping[str, Any]) -> Recipe:
    """The recipe of these layers, with the point's settings and then its parameters on top."""
    recipe = Recipe(*layers, {path: value for path, value in point.items() if "." not in path})
    for path, value in point.items():
        key, *inner = path.replace("-", "_").split(".")
        if inner:
            if key not in parameters_of(Recipe):
                raise unknown("setting", key, parameters_of(Recipe))
            recipe = recipe.replace(**{key: _changed(getattr(recipe, key), inner, value, key)})
    return recipe


def _changed(owner: Any, path: Sequence[str], value: Any, label: str) -> Any:
    """A setting with one parameter replaced, however deep. Among several, a name picks one."""
    if not path:
        return value
    key, *inner = path
    if isinstance(owner, tuple):
        by_name = {str(getattr(item, "name", "")).replace("-", "_"): item for item in owner}
        if key not in by_name:
            raise unknown(f"member of {label}", key, by_name)
        return [_changed(it, inner, value, key) if it is by_name[key] else it for it in owner]
    if not isinstance(owner, Component):
        raise BudwoodError(f"The grid sets {key} of {label}, which has no parameters.")
    values = {name: getattr(owner, name) for name in parameters_of(type(owner))}
    if key not in values:
        raise unknown(f"{owner.name!r} parameter", key, values)
    values[key] = _changed(values[key], inner, value, key)
    if installed().is_offered(owner):
        return {"name": owner.name, **values}  # as a table, so that the recipe checks the value
    return attrs.evolve(owner, **values)  # type: ignore[misc]
