"""Spreadsheet formulas, for row 2 of a sheet that is laid out like the table that was fitted."""

from collections.abc import Sequence

from budwood import BudwoodError
from budwood_engine import Variable
from budwood_tabular.export.writer import Writer
from budwood_tabular.models.holding import UNLIMITED, clamped
from budwood_tabular.models.model import Model
from budwood_tabular.tables.examples import Label
from budwood_tabular.tables.inputs import Is
from budwood_tabular.tables.labels import HARD_SPACES

_MOST_COLUMNS = 16_384


def to_excel(model: Model) -> str:
    """Formulas for the cells to the right of row 2, separated by tabs.

    They are the prediction, a probability for each class, and then any working cells.
    """

    def working_cell(number: int) -> str:
        return _cell(_width(model) + len(model.classes) + number)

    writer: Writer = Writer("excel", lambda v: writer.set_aside(_read(v, model)), working_cell)
    scores = [writer.write(clamped(formula, model.hold.limits)) for formula in model.computed]
    if model.fallbacks:
        scores = [
            f"IFERROR({s},{other!r})" for s, other in zip(scores, model.fallbacks, strict=True)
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
        chances = [f"(1{sign}TANH(({scores[0]})/2))/2" for sign in "-+"]
        results = [f"IF({scores[0]}>0,{labels[1]},{labels[0]})", *chances]
    else:
        results = scores
    results = [f'IFERROR({text},"")' for text in results]
    return "\t".join(f"={text}" for text in (*results, *writer.steps)) + "\n"


def first_cell(model: Model) -> str:
    """Where the formulas are to be pasted."""
    return _cell(_width(model))


def _positions(model: Model) -> Sequence[int]:
    return model.layout.positions or range(len(model.layout.header))


def _width(model: Model) -> int:
    return _positions(model)[-1] + 1


def _read(variable: Variable, model: Model) -> str:
    cell = _cell(_positions(model)[model.layout.header.index(variable.name)])
    text = f'{cell}&""'
    for space in HARD_SPACES:
        text = f'SUBSTITUTE({text},"{space}"," ")'
    if isinstance(variable, Is):
        return f"IF(OR({','.join(_is_key(text, key) for key in model.spellings(variable))}),1,0)"
    # A number that is stored as text has the file's decimal mark, and VALUE wants the sheet's.
    thousands, decimal = ".," if model.layout.decimal == "comma" else ",."
    plain = f'SUBSTITUTE(SUBSTITUTE(TRIM({text}),"{thousands}",""),"{decimal}",MID(1/2,2,1))'
    if not model.layout.per_cent_is_hundredth:
        plain = f'SUBSTITUTE({plain},"%","")'
    written = f"IFERROR(VALUE({plain}),{model.fill_for(variable)!r})"
    number = f"IF(OR(ISNUMBER({cell}),ISLOGICAL({cell})),{cell}*1,{written})"
    low, high = model.range_held(variable)
    return f"MIN(MAX({number},{low!r}),{high!r})" if (low, high) != UNLIMITED else number


def _is_key(text: str, key: str) -> str:
    # TRIM also shortens the spaces inside, so the key must be found there as it is, too.
    test = f"EXACT(LOWER(TRIM({text})),TRIM({_literal(key)}))"
    return f"AND({test},ISNUMBER(FIND({_literal(key)},LOWER({text}))))" if " " in key else test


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
