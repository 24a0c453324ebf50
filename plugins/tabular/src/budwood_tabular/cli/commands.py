"""`budwood fit`, `predict` and `export`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from budwood import (
    BudwoodError,
    Checkpoint,
    Recipe,
    atomic_write,
    build,
    check_outputs,
)
from budwood.cli import (
    CheckpointFlag,
    JsonFlag,
    ResumeFlag,
    exit_if_interrupted,
    flags_from,
    note,
    print_json,
    recipe_options,
    search,
)
from budwood_tabular import export as exports
from budwood_tabular.cli.describing import describe_examples, describe_outcome
from budwood_tabular.export.excel import first_cell
from budwood_tabular.models.forms import form_layers, has_form, target_of, with_form
from budwood_tabular.models.model import Model
from budwood_tabular.models.model_file import load_model, save_model
from budwood_tabular.models.starting import starting_from
from budwood_tabular.tables.options import FileOptions
from budwood_tabular.tables.problem import Table
lazy from budwood_tabular.cli.predictions import predictions_for
lazy from budwood_tabular.cli.report import report_page
lazy from budwood_tabular.cli.splitting import split
lazy from budwood_tabular.models.assessment import assess, score_on
lazy from budwood_tabular.models.finishing import finish, loss_of

_TEST_SHARE = 0.2

Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A file, - for standard input, or example:NAME.")
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="From fit --out.")]
Size = Annotated[int | None, typer.Option(help="Use the best formula up to this size.")]
Out = Annotated[Path | None, typer.Option(help="Write here, not to standard output.")]


@recipe_options(without={"problem"})
@flags_from(Table, "reading", without={"data"})
def fit(
    data: Data,
    reading: dict[str, Any],
    settings: dict[str, Any],
    out: Annotated[Path | None, typer.Option(help="Save the model here, as JSON.")] = None,
    report: Annotated[Path | None, typer.Option(help="Write a report here, as HTML.")] = None,
    max_size: Annotated[int | None, typer.Option(help="The most nodes in a formula.")] = None,
    start: Annotated[str | None, typer.Option(help="A formula to start the search from.")] = None,
    form: Annotated[
        str | None, typer.Option(help="A formula of yours. Names that are not columns are fitted.")
    ] = None,
    guess: Annotated[str | None, typer.Option(help="For a form, such as k=0.1,vmax=200.")] = None,
    bounds: Annotated[str | None, typer.Option(help="For a form, such as k=0..10,vmax=0..")] = None,
    test_share: Annotated[
        float | None,
        typer.Option(help="The share of rows kept to score the formula on: 0.2, or 0 for a form."),
    ] = None,
    checkpoint: CheckpointFlag = None,
    resume: ResumeFlag = None,
    json: JsonFlag = False,
) -> None:
    """Find a formula that predicts one column of a table.

    DATA is CSV or other delimited text, Excel, Parquet or ARFF, and may be gzipped. A component
    is written NAME:KEY=VALUE,KEY=VALUE; `budwood plugins` lists them.
    """
    if not 0 <= (test_share or 0) < 1:
        raise BudwoodError(f"--test-share must be at least 0 and below 1, not {test_share}.")
    check_outputs(
        [checkpoint or resume, out, report],
        [data, resume if checkpoint != resume and checkpoint else None],
    )
    earlier = Checkpoint.load(resume) if resume else None
    if named := target_of(form):
        given = reading.setdefault("target", named)
        if given.casefold() != named.casefold() and not given.isdecimal():
            raise BudwoodError(f"The form is for {named!r}, but --target is {given!r}.")
    under, over = form_layers(form, guess, bounds)
    recipe = Recipe(
        earlier.settings if earlier else {},
        under,
        settings,
        over,
        {} if max_size is None else {"representation": {"max_size": max_size}},
        problem={"name": Table.name, "data": data, **reading},
    )
    recipe = recipe if form is None else with_form(form, recipe)
    recipe = recipe if start is None else starting_from(start, recipe)
    recipe = recipe if earlier is None else earlier.split_as_stored(recipe)
    assert isinstance(recipe.problem, Table)
    examples = recipe.problem.examples
    if test_share is None:
        test_share = 0 if has_form(recipe) else _TEST_SHARE
    training, test, notes = split(recipe, test_share, earlier)
    examples.notes[:0] = notes
    note(describe_examples(examples))
    result = search(recipe, checkpoint or resume, earlier, training)
    model = finish(result)
    for text in model.notes:
        examples.notes.append(text)
        note(text)
    if out:
        save_model(model, out)
    outcome = {
        "task": model.task,
        "target": model.target,
        "rows": len(examples),
        "fitted_rows": len(training),
        "test_rows": len(test),
        "formula": str(model),
        "constants": model.constants,
        "size": model.size,
        "measure": model.measure,
        "fitted": score_on(training, model, loss_of(result), examples) if model.constants else None,
        "test": assess(model, loss_of(result), examples, training, test) if len(test) else None,
        "front": [{"size": candidate.size, "loss": candidate.loss} for candidate in model.front],
        "columns": list(examples.columns),
        "notes": examples.notes,
        "seed": recipe.seed,
        "seconds": result.history[-1]["seconds"],
        "stopped_by": result.stopped_by,
        **model.origin,
    }
    if json:
        print_json(outcome)
    else:
        print(describe_outcome(outcome, model))
    if report:
        report_page(model, examples, test if len(test) else training, outcome, result).write(report)
    exit_if_interrupted(result)


@flags_from(FileOptions, "reading")
def predict(
    model_file: ModelFile,
    data: Data,
    reading: dict[str, Any],
    out: Out = None,
    size: Size = None,
    mark: Annotated[
        bool, typer.Option("--mark", help="Add a column that names each row's unfamiliar cells.")
    ] = False,
) -> None:
    """Predict each row of a table, as CSV: the prediction, then a probability for each class."""
    check_outputs([out], [model_file, data])
    table = build("problem", {"name": Table.name, "data": data, **reading})
    frame, notes = predictions_for(_load(model_file, size), table, mark)
    for text in notes:
        note(text)
    # An empty cell alone on its line is quoted, or most readers would skip that line.
    _write(frame.write_csv(null_value='""' if frame.width == 1 else ""), out)


def export(
    model_file: ModelFile,
    to: Annotated[str, typer.Option(help=f"One of: {', '.join(exports.LANGUAGES)}.")],
    out: Out = None,
    size: Size = None,
    table: Annotated[
        str, typer.Option(help="For SQL, the table to read, as NAME or SCHEMA.NAME.")
    ] = "data",
) -> None:
    """Write a model in another language, to give the same predictions there."""
    check_outputs([out], [model_file])
    model = _load(model_file, size)
    _write(exports.export(model, to, **({"table": table} if to == "sql" else {})), out)
    if to == "excel":
        note(
            f"Paste this at {first_cell(model)} of a sheet whose columns stand where those of the "
            "fitted table did, and fill it down."
        )


def _load(model_file: Path, size: int | None) -> Model:
    model = load_model(model_file)
    return model if size is None else model.of_size(size)


def _write(text: str, out: Path | None) -> None:
    if out is None:
        sys.stdout.write(text)
    else:
        with atomic_write(out) as file:
            file.write(text.encode())
