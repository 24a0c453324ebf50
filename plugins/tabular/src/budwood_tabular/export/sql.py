"""SQL for PostgreSQL and SQLite, in which an undefined value is NULL."""

import math
import re
import sys
from collections import defaultdict
from itertools import batched
from typing import Any, NamedTuple

import attrs

from budwood import BudwoodError, Function
from budwood_engine import FUNCTIONS, Form, Leaf, Operator, Variable
from budwood_tabular.export.writer import Writer, Written, case_pairs
from budwood_tabular.models.holding import UNLIMITED, Range
from budwood_tabular.models.model import Model
from budwood_tabular.tables.examples import Label
from budwood_tabular.tables.inputs import Is
from budwood_tabular.tables.labels import HARD_SPACES, MISSING

_MOST_STAGES, _MOST_WORKING_COLUMNS = 100, 1400
_PRODUCTS = FUNCTIONS["mul"], FUNCTIONS["div"], FUNCTIONS["square"]
_WORKING_COLUMN = re.compile(r"\bbudwood_[a-z]+\d+\b")
_PART_OF_A_NAME = re.compile(r'"((?:[^"]|"")+)"(?=\.|$)|([^.]+)')

_HUGE, _TINY = 1e300, 1e-300
"""A cell beyond the first is undefined, and one within the second is 0."""


class _Sizes(NamedTuple):
    """The bounds of a value, and how near to 0 it can come without being 0."""

    low: float
    high: float
    tiny: float

    @classmethod
    def between(cls, low: float, high: float, tiny: float = _TINY * 1e-16) -> _Sizes:
        if math.isnan(low + high):
            low, high = -sys.float_info.max, sys.float_info.max
        return cls(low, high, max(low, -high, tiny))


@attrs.define(slots=False, kw_only=True)
class _SqlWriter(Writer):
    """Follows the sizes of the values, so as to guard just those steps that could leave float64."""

    model: Model

    def leaf(self, leaf: Leaf) -> Written:
        if isinstance(leaf, Is):
            sizes = _Sizes(0.0, 1.0, 1.0)
        elif isinstance(leaf, Variable):
            low, high = self.model.range_held(leaf)
            sizes = _Sizes.between(max(low, -_HUGE), min(high, _HUGE), _TINY)
        else:
            sizes = _Sizes(leaf, leaf, abs(leaf) or 1.0)
        return super().leaf(leaf)._replace(about=sizes)

    def form_of(
        self, operator: Operator, arguments: list[Written]
    ) -> tuple[Form | str | None, Any]:
        form, _ = super().form_of(operator, arguments)
        if not (isinstance(operator, Function) and operator.bounds):
            return form, _Sizes.between(math.nan, math.nan)
        given: list[_Sizes] = [argument.about for argument in arguments]
        try:
            sizes = _Sizes.between(*operator.bounds(*(end for each in given for end in each[:2])))
        except ArithmeticError, ValueError:
            sizes = _Sizes.between(math.nan, math.nan)
        if operator in _PRODUCTS:
            last = given[-1]
            factor = (
                1 / max(-last.low, last.high, _TINY) if operator == FUNCTIONS["div"] else last.tiny
            )
            sizes = _Sizes.between(sizes.low, sizes.high, given[0].tiny * factor)
        is_safe = max(-sizes.low, sizes.high) < 1e307 and sizes.tiny > 1e-322
        if is_safe or "guarded_sql" not in operator.forms:
            return form, sizes
        limit = _HUGE if operator in _PRODUCTS else sys.float_info.max
        guarded = _Sizes.between(max(sizes.low, -limit), min(sizes.high, limit))
        return operator.forms["guarded_sql"], guarded


def to_sql(model: Model, table: str = "data") -> str:
    """A query that gives the table's columns, the working columns, and then the predictions."""
    texts = {name: f"budwood_text{n}" for n, name in enumerate(model.columns_used, 1)}
    names = {variable: f"budwood_x{n}" for n, variable in enumerate(model.variables, 1)}
    writer = _SqlWriter("sql", names.__getitem__, "budwood_step{}".format, model=model)
    working = {texts[name]: _as_text(name, model) for name in texts}
    for number, (variable, name) in enumerate(names.items(), 1):
        working |= _read(variable, name, f"budwood_cell{number}", texts[variable.name], model)
    scores = []
    for index, formula in enumerate(model.computed):
        score = writer.write(formula)
        score = f"COALESCE({score}, {model.fallbacks[index]!r})" if model.fallbacks else score
        is_used_again = model.classes or model.hold.limits != UNLIMITED
        scores.append(writer.set_aside(_double(score)) if is_used_again else score)
    results = (
        _class_results(model, scores, writer)
        if model.classes
        else {"prediction": _clamped(scores[0], model.hold.limits, scores[0])}
    )
    working |= {name: text for text, name in writer.steps.items()}
    stages = _in_stages(working)
    if len(stages) > _MOST_STAGES or len(working) > _MOST_WORKING_COLUMNS:
        raise BudwoodError(
            f"The formula is too large for SQL: it needs over {_MOST_STAGES} stages, or over "
            f"{_MOST_WORKING_COLUMNS:,} working columns."
        )
    *early, last = (
        "SELECT t.*," + ",".join(f"\n    {text} AS {name}" for name, text in stage.items())
        for stage in (*stages, results)
    )
    sources = [_table_name(table), *(f"budwood_stage{n}" for n in range(1, len(early) + 1))]
    # Left to itself, a database pastes each stage into every use of it, which grows exponentially.
    tables = ", ".join(
        f"{name} AS MATERIALIZED (\n  {select}\n  FROM {source} AS t\n)"
        for name, select, source in zip(sources[1:], early, sources, strict=False)
    )
    return f"WITH {tables}\n" * bool(tables) + f"{last}\nFROM {sources[-1]} AS t;\n"


def _in_stages(working: dict[str, str]) -> list[dict[str, str]]:
    """Each working column in the first stage after those that it reads."""
    stage_of: dict[str, int] = {}
    stages: dict[int, dict[str, str]] = defaultdict(dict)
    for name, text in working.items():
        read = (stage_of.get(other, -1) for other in _WORKING_COLUMN.findall(text))
        stage_of[name] = 1 + max(read, default=-1)
        stages[stage_of[name]][name] = text
    return [stages[stage] for stage in sorted(stages)]


def _class_results(model: Model, scores: list[str], writer: Writer) -> dict[str, str]:
    scores = ["0.0"] * (len(scores) == 1) + scores
    best, greater, exp = scores, *(FUNCTIONS[name].forms["sql"].text for name in ("max", "exp"))
    while len(best) > 1:
        pairs = batched(best, 2, strict=False)
        best = [writer.set_aside(greater.format(pair[0], pair[-1])) for pair in pairs]
    odds = [writer.set_aside(exp.format(f"{score} - {best[0]}")) for score in scores]
    total = writer.set_aside(" + ".join(odds))
    cases = (
        f"WHEN {s} THEN {_literal(label)}" for s, label in zip(scores, model.classes, strict=True)
    )
    chances = {
        _name(f"probability_{label}"): f"{name} / {total}"
        for label, name in zip(model.classes, odds, strict=True)
    }
    return {"prediction": f"CASE {best[0]} {' '.join(cases)} END"} | chances


def _as_text(name: str, model: Model) -> str:
    """A column of any type as the key of a label: in lower case, with no spaces around it."""
    # Qualified, as SQLite would take the quoted name of a column that is missing for a string.
    text = f"CAST(t.{_name(name)} AS TEXT)"
    labels = "".join(
        model.spellings(v)[0] for v in model.variables if isinstance(v, Is) and v.name == name
    )
    for old, new in (dict.fromkeys(HARD_SPACES, " ") | case_pairs(labels)).items():
        text = f"REPLACE({text}, '{old}', '{new}')"
    return f"LOWER(TRIM({text}, ' \t'))"


def _read(variable: Variable, name: str, cell: str, text: str, model: Model) -> dict[str, str]:
    """The working columns that end in a variable, under this name."""
    if isinstance(variable, Is):
        keys = ", ".join(map(_literal, model.spellings(variable)))
        return {name: _double(f"CASE WHEN {text} IN ({keys}) THEN 1 ELSE 0 END")}
    low, high = model.ranges.get(variable.name, UNLIMITED)
    # PostgreSQL casts a truth value to nothing but text, and SQLite's text may lack a last digit.
    may_be_truth = low >= 0 and high <= 1 if variable.name in model.ranges else True
    exponent = "e-2" if model.layout.per_cent_is_hundredth else ""
    missing, column = ", ".join(map(_literal, MISSING)), f"t.{_name(variable.name)}"
    per_cent = _double(f"REPLACE({text}, '%', '{exponent}')")
    number = (
        f"CASE WHEN COALESCE({text}, '') IN ({missing}) THEN {model.fill_for(variable)!r}"
        + f" WHEN {text} = 'true' THEN 1 WHEN {text} = 'false' THEN 0" * may_be_truth
        # SQLite would take other text, such as $8,200, for 0 or for its first digits.
        + f" WHEN LTRIM({text}, '0123456789.e+-%') <> '' OR LTRIM({text}, '.e+-%') = '' THEN NULL"
        + f" WHEN {text} LIKE '%!%' ESCAPE '!' THEN {per_cent}"
        + f" WHEN {text} = LOWER(CAST({column} AS TEXT)) THEN {_double(column)}"
        * (not may_be_truth)
        + f" ELSE {_double(text)} END"
    )
    within = f"CASE WHEN ABS({cell}) < {_TINY} THEN 0 WHEN ABS({cell}) <= {_HUGE} THEN {cell} END"
    return {cell: number, name: _clamped(cell, model.range_held(variable), within)}


def _clamped(value: str, limits: Range, otherwise: str) -> str:
    tests = zip("<>", limits, strict=True)
    cases = [
        f"WHEN {value} {sign} {end!r} THEN {end!r}" for sign, end in tests if math.isfinite(end)
    ]
    return f"CASE {' '.join(cases)} ELSE {otherwise} END" if cases else otherwise


def _double(text: str) -> str:
    return f"CAST({text} AS DOUBLE PRECISION)"


def _table_name(text: str) -> str:
    """A point parts a schema from its table, unless it is within double quotes."""
    parts = (quoted.replace('""', '"') or plain for quoted, plain in _PART_OF_A_NAME.findall(text))
    return ".".join(map(_name, parts)) or '""'


def _name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _literal(label: Label) -> str:
    return "'" + label.replace("'", "''") + "'" if isinstance(label, str) else str(label)
