"""`budwood fit` and `budwood predict`. What is slow to import is imported when they run."""

import sys
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np
import typer

from budwood import BudwoodError, Recipe, Step, atomic_write, evolve, stratified_sample
from budwood.cli import JsonFlag, ProgressBar, print_json, recipe_options
from budwood_tabular.model import Model, likeliest, probabilities
from budwood_tabular.model_file import load_model, save_model
from budwood_tabular.problem import Table

Data: TypeAlias = Annotated[str, typer.Argument(metavar="DATA", help="A file, or example:NAME.")]
ModelFile: TypeAlias = Annotated[Path, typer.Argument(metavar="MODEL", help="From fit --out.")]

_FIGURES = {"error": ("error", ".1%"), "log_loss": ("log loss", ".4f")}
_FIGURES |= {"r2": ("R²", ".4f"), "rmse": ("RMSE", ".4g")}


@recipe_options(without={"problem"})
def fit(
    data: Data,
    settings: dict[str, Any],
    target: Annotated[
        str | None, typer.Option(help="The column to predict, by name or number; else the last.")
    ] = None,
    task: Annotated[str | None, typer.Option(help="classification or regression.")] = None,
    max_size: Annotated[int | None, typer.Option(help="The most nodes in a formula.")] = None,
    test_share: Annotated[
        float, typer.Option(help="The share of rows kept from the search, to score the formula on.")
    ] = 0.2,
    out: Annotated[Path | None, typer.Option(help="Save the model here, as JSON.")] = None,
    json: JsonFlag = False,
) -> None:
    """Find a formula that predicts one column of a table."""
    if not 0 <= test_share < 1:
        raise BudwoodError(f"--test-share must be at least 0 and below 1, not {test_share}.")
    problem = {"name": Table.name, "data": data, "target": target, "task": task}
    sized = {} if max_size is None else {"representation": {"max_size": max_size}}
    recipe = Recipe(settings, sized, problem=problem)
    assert isinstance(recipe.problem, Table)
    examples = recipe.problem.examples

    from budwood_tabular.assessment import assess
    from budwood_tabular.finishing import finish

    test = stratified_sample(examples.strata(), test_share, Step(recipe.seed, "test rows").rng)
    training = np.delete(np.arange(len(examples)), test)
    result = evolve(recipe, rows=training, watchers=[ProgressBar(recipe)])
    model = finish(result)
    if out:
        save_model(model, out)
    outcome = {
        "task": model.task,
        "target": model.target,
        "rows": len(examples),
        "fitted_rows": len(training),
        "test_rows": len(test),
        "formula": str(model),
        "size": model.size,
        "test": assess(model, examples, training, test) if len(test) else None,
        "front": [{"size": candidate.size, "loss": candidate.loss} for candidate in model.front],
        "seed": recipe.seed,
        "seconds": result.history[-1]["seconds"],
        **model.origin,
    }
    if json:
        print_json(outcome)
    else:
        _print_outcome(outcome, model)


def predict(
    model_file: ModelFile,
    data: Data,
    out: Annotated[Path | None, typer.Option(help="Write the CSV here.")] = None,
    size: Annotated[int | None, typer.Option(help="Use the best formula up to this size.")] = None,
) -> None:
    """Predict each row of a table, as CSV: the prediction, then a probability for each class."""
    import polars as pl

    from budwood_tabular.reading import read_columns

    model = load_model(model_file)
    model = model if size is None else model.of_size(size)
    scores = model.scores(*read_columns(data, model.columns_used))
    if model.classes:
        chances = zip(model.classes, probabilities(scores), strict=True)
        columns = {f"probability_{label}": chance for label, chance in chances}
        frame = pl.DataFrame({"prediction": pl.Series(model.classes)[likeliest(scores)], **columns})
    else:
        frame = pl.DataFrame({"prediction": scores[0]})
    if out:
        with atomic_write(out) as file:
            frame.write_csv(file)
    else:
        sys.stdout.write(frame.write_csv())


def _print_outcome(outcome: dict[str, Any], model: Model) -> None:
    print(model if model.classes else f"{model.target} = {model}", end="\n\n")
    print(
        f"Size {model.size}, fitted on {outcome['fitted_rows']:,} of {outcome['rows']:,} rows "
        f"in {outcome['seconds']:.1f} s, seed {outcome['seed']}."
    )
    if outcome["test"]:
        print(f"On the other {outcome['test_rows']:,} rows, which it never saw:")
        for name, figures in outcome["test"].items():
            shown = (f"{_FIGURES[key][0]} {n:{_FIGURES[key][1]}}" for key, n in figures.items())
            print(f"  {name:<9} {', '.join(shown)}")
