"""A user's own form: the settings that fit it, and the rows that it can be fitted to."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from budwood import BudwoodError, Ints, Recipe
from budwood_engine import parse_formula
from budwood_tabular.models.starting import by_keys
from budwood_tabular.tables.examples import Categories, Examples
from budwood_tabular.tables.problem import Tabular

_LEFT_SIDE = re.compile(r"([^=]+)=(?!=)")


def form_layers(form: str | None, guess: Any, bounds: Any) -> tuple[Any, Any]:
    """The settings to go under the user's, and those to go over them."""
    if form is None:
        if guess or bounds:
            raise BudwoodError("Guesses and bounds are for the constants of a form. Give one.")
        return {}, {}
    given = {"name": "form", "guess": _as_text(guess), "bounds": _as_text(bounds)}
    return {"preset": "form"}, {"representation": given}


def _as_text(given: Mapping[str, Any] | str | None) -> str:
    """A number or a pair of bounds for each name, as the command line takes them."""

    def written(value: Any) -> str:
        ends = ("" if end is None or np.isinf(end) else repr(float(end)) for end in np.ravel(value))
        return "..".join(ends)

    if isinstance(given, Mapping):
        return ",".join(f"{name}={written(value)}" for name, value in given.items())
    return given or ""


def target_of(form: str | None) -> str | None:
    """The name before the `=`, if the form starts so."""
    match = _LEFT_SIDE.match(form or "")
    return match and match[1].strip().strip("`")


def with_form(text: str, recipe: Recipe) -> Recipe:
    """The recipe with this form, which may start with the target's name and `=`."""
    assert isinstance(recipe.problem, Tabular)
    left_side, target = target_of(text), recipe.problem.examples.layout.target
    if left_side and not (left_side.isidentifier() or left_side.casefold() == target.casefold()):
        raise BudwoodError(f"A form must be solved for the target, not for {left_side!r}.")
    right_side = _LEFT_SIDE.sub("", text, count=1) if left_side else text
    return recipe.replace(
        representation={"form": by_keys(" ".join(right_side.splitlines()), recipe)}
    )


def has_form(recipe: Recipe) -> bool:
    return bool(getattr(recipe.representation, "form", None))


def measured_rows(recipe: Recipe, examples: Examples, rows: Ints) -> tuple[Ints, list[str]]:
    """Those that have every number that a form reads: a median in its place would bias the fit."""
    if not (form := getattr(recipe.representation, "form", None)):
        return rows, []
    notes = []
    for name in (variable.name for variable in parse_formula(form, recipe.primitives).variables):
        column = examples.columns.get(name)
        if name == examples.layout.target and column is None:
            raise BudwoodError(f"The form reads {name!r}, which is the target.")
        if column is None and name in examples.layout.header:
            raise BudwoodError(f"The form reads {name!r}, which was left out. Use --keep.")
        if column is None or isinstance(column, Categories):
            continue
        if (is_empty := np.isnan(column[rows])).all():
            raise BudwoodError("No row has a number in every column that the form reads.")
        if is_empty.any():
            notes.append(f"Left out {is_empty.sum():,} row(s) with no value for {name!r}.")
            rows = rows[~is_empty]
    return rows, notes
