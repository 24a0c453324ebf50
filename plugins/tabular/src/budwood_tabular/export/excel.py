"""Spreadsheet formulas, for row 2 of a sheet that is laid out like the table that was fitted."""

from budwood import BudwoodError
from budwood_engine import Variable
from budwood_tabular.export.writer import Writer
from budwood_tabular.models.model import Model
from budwood_tabular.tables.examples import Label
from budwood_tabular.tables.inputs import Is

_MOST_COLUMNS = 16_384


def to_excel(model: Model) -> str:
    """Formulas for the cells to the right of row 2, separated by tabs.

    They are the prediction, a probability for each class, and then any working cells.
    """

    def cell(offset: int) -> str:
        return _cell(len(model.layout.header) + offset)

    writer = Writer("excel", lambda v: _read(v, model), lambda n: cell(len(model.classes) + n))
    scores = [
        f"IFERROR({writer.write(formula)},{fallback!r})"
        for formula, fallback in zip(model.formulas, model.fallbacks, strict=True)
    ]
    labels = list(map(_literal, model.classes))
    if len(scores) > 1:
        cells = list(map(writer.set_aside, scores))
        top = writer.set_aside(f"MAX({','.join(cells)})")
        total = writer.set_aside("+".join(f"EXP({each}-{top})" for each in cells))
        tests = (f"IF({each}={top},{label}," for each, label in zip(cells, labels, strict=True))
        results = ["".join(tests) + '""' + ")" * len(cells)]
        results += [f"EXP({each}-{top})/{total}" for each in cells]
    elif labels:
        # By tanh, which cannot overflow.
        chances = [f"(1{sign}TANH({scores[0]}/2))/2" for sign in "-+"]
        results = [f"IF({scores[0]}>0,{labels[1]},{labels[0]})", *chances]
    else:
        results = scores
    return "\t".join(f"={text}" for text in (*results, *writer.steps)) + "\n"


def _read(variable: Variable, model: Model) -> str:
    cell = _cell(model.layout.header.index(variable.name))
    if isinstance(variable, Is):
        return f"IF(EXACT(LOWER(TRIM({cell})),LOWER(TRIM({_literal(variable.label)}))),1,0)"
    return f"IF(ISNUMBER({cell}),{cell},{model.fill_for(variable)!r})"


def _cell(index: int) -> str:
    if index >= _MOST_COLUMNS:
        raise BudwoodError(f"The table and the formula need over {_MOST_COLUMNS:,} sheet columns.")
    letters = ""
    while index >= 0:
        letters, index = chr(ord("A") + index % 26) + letters, index // 26 - 1
    return f"{letters}2"


def _literal(label: Label) -> str:
    if not isinstance(label, str):
        return str(label).upper()
    # A tab or a line break would end the cell when it is pasted.
    breaks = {code: f'"&CHAR({code})&"' for code in b"\t\n\r"}
    return '"' + label.replace('"', '""').translate(breaks) + '"'
