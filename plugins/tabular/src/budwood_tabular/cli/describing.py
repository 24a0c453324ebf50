"""What `fit` says to people: what it read, and what it found."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from budwood import listing
from budwood_engine import ARGUMENTS, Formula
from budwood_tabular.models.model import Model
from budwood_tabular.tables.examples import Categories, Examples
lazy from budwood_engine import definition_of

_FIGURES = {
    "error": ("error", ".1%"),
    "log_loss": ("log loss", ".4f"),
    "r2": ("R²", ".4f"),
    "rmse": ("RMSE", ".4g"),
}
"""The name and the format of each figure of a score."""

_MOST_NOTES = 12


def shown_figure(key: str, value: float, model: Model) -> tuple[str, str]:
    """One figure of a score, as its name and its text."""
    name, style = _FIGURES.get(key, (model.measure, ".4g"))
    return name, format(value, style)


def describe_examples(examples: Examples) -> str:
    texts = sum(isinstance(column, Categories) for column in examples.columns.values())
    if examples.classes:
        counts = zip(examples.classes, np.bincount(examples.strata()), strict=True)
        values = listing(f"{label} ({count:,})" for label, count in counts)
    else:
        values = f"{examples.target.min():g} to {examples.target.max():g}"
    hidden = len(examples.notes) - _MOST_NOTES
    lines = [
        f"Read {len(examples):,} rows, with {len(examples.columns) - texts:,} numeric and "
        f"{texts:,} text columns to predict from.",
        f"The target is {examples.layout.target!r}, for {examples.task}: {values}.",
        *examples.notes[:_MOST_NOTES],
        *[f"--json lists {hidden:,} more notes."] * (hidden > 0),
    ]
    return "\n".join(lines)


def describe_outcome(outcome: Mapping[str, Any], model: Model) -> str:
    return "\n".join(
        [equation(model), "", describe_fitting(outcome), *_score_lines(outcome, model)]
    )


def equation(model: Model) -> str:
    used = {each for formula in model.formulas for each in formula.operators}
    definitions = (
        f"where {Formula.call(function, *ARGUMENTS[: function.arity])} = {definition}"
        for function in model.own_functions
        if function in used and (definition := definition_of(function))
    )
    constants = (f"  {name} = {_estimate(**each)}" for name, each in model.constants.items())
    formula = str(model) if model.classes else f"{model.target} = {model}"
    return "\n".join([formula, *definitions, *constants])


def _estimate(value: Any, error: float | None) -> str:
    """A value to as many digits as its standard error makes worth reading, and six at least."""
    if not error:
        return f"{value:.6g}"
    digits = 2 + np.log10(max(abs(value) / error, 1))
    return f"{value:.{np.clip(int(digits) + 1, 6, 15)}g} ± {error:.3g}"


def describe_fitting(outcome: Mapping[str, Any]) -> str:
    total = f"{outcome['rows']:,}"
    rows = f"{outcome['fitted_rows']:,} {'random ' * bool(outcome['test'])}rows of the"
    rows = f"{rows} {total}" if outcome["fitted_rows"] < outcome["rows"] else f"all {total} rows"
    return (
        f"This model has size {outcome['size']}, and was fitted on {rows} "
        f"in {outcome['seconds']:.1f} s with seed {outcome['seed']}."
    )


def _score_lines(outcome: Mapping[str, Any], model: Model) -> Iterator[str]:
    def shown(figures: Mapping[str, float]) -> str:
        return ", ".join(" ".join(shown_figure(*each, model)) for each in figures.items())

    if outcome["fitted"]:
        yield f"On those rows: {shown(outcome['fitted'])}."
    if outcome["test"]:
        yield f"On the other {outcome['test_rows']:,} rows, which it never saw:"
        yield from (f"  {name:<9} {shown(figures)}" for name, figures in outcome["test"].items())
    elif not outcome["fitted"]:
        yield "No rows were left to score it on."
