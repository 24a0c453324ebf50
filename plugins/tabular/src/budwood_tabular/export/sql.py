"""Standard SQL, in which an undefined value is NULL."""

import sys

from budwood import BudwoodError
from budwood_engine import FUNCTIONS, Variable
from budwood_tabular.export.writer import Writer
from budwood_tabular.models.model import Model
from budwood_tabular.tables.examples import Label
from budwood_tabular.tables.inputs import Is

_MOST_STEPS = 50


def to_sql(model: Model, table: str = "data") -> str:
    """A query that gives the table's columns, the working columns, and then the predictions."""
    names = {variable: f"budwood_x{n}" for n, variable in enumerate(model.variables, 1)}
    writer = Writer("sql", names.__getitem__, "budwood_step{}".format)
    raw = {f"budwood_raw{n}": writer.write(f) for n, f in enumerate(model.formulas, 1)}
    if len(writer.steps) > _MOST_STEPS:
        raise BudwoodError(f"The formula is too large for SQL: it needs over {_MOST_STEPS} stages.")
    scores = {
        name.replace("raw", "score"): (
            f"CASE WHEN ABS({name}) <= {sys.float_info.max!r} THEN {name} ELSE {fallback!r} END"
        )
        for name, fallback in zip(raw, model.fallbacks, strict=True)
    }
    stages = [
        {name: _read(variable, model) for variable, name in names.items()},
        *({name: text} for text, name in writer.steps.items()),
        raw,
        *(
            _class_stages(model, scores)
            if model.classes
            else [{"prediction": scores["budwood_score1"]}]
        ),
    ]
    *early, last = (
        "SELECT t.*," + ",".join(f"\n    {text} AS {name}" for name, text in stage.items())
        for stage in stages
        if stage
    )
    sources = [_name(table), *(f"budwood_stage{n}" for n in range(1, len(early) + 1))]
    tables = (
        f"{name} AS (\n  {select}\n  FROM {source} AS t\n)"
        for name, select, source in zip(sources[1:], early, sources, strict=False)
    )
    return f"WITH {', '.join(tables)}\n{last}\nFROM {sources[-1]} AS t;\n"


def _class_stages(model: Model, scores: dict[str, str]) -> list[dict[str, str]]:
    names = ["0.0"] * (len(scores) == 1) + list(scores)
    is_best = [" AND ".join(f"{a} >= {b}" for b in names if b != a) for a in names]

    def of_the_best(values: list[str]) -> str:
        cases = (f"WHEN {test} THEN {value}" for test, value in zip(is_best, values, strict=True))
        return f"CASE {' '.join(cases)} END"

    exp = FUNCTIONS["exp"].forms["sql"].text
    odds = {f"budwood_odds{n}": exp.format(f"{a} - budwood_top") for n, a in enumerate(names, 1)}
    chances = {
        _name(f"probability_{label}"): f"{name} / ({' + '.join(odds)})"
        for label, name in zip(model.classes, odds, strict=True)
    }
    prediction = {"prediction": of_the_best(list(map(_literal, model.classes)))}
    return [scores, {"budwood_top": of_the_best(names)}, odds, prediction | chances]


def _read(variable: Variable, model: Model) -> str:
    # Qualified, as SQLite would take the quoted name of a column that is missing for a string.
    column = f"t.{_name(variable.name)}"
    if isinstance(variable, Is):
        label = _literal(variable.label.strip())
        return f"CASE WHEN LOWER(TRIM({column})) = LOWER({label}) THEN 1.0 ELSE 0.0 END"
    return f"COALESCE(CAST({column} AS DOUBLE PRECISION), {model.fill_for(variable)!r})"


def _name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _literal(label: Label) -> str:
    return "'" + label.replace("'", "''") + "'" if isinstance(label, str) else str(label)
