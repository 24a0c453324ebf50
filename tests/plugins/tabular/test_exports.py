"""Every export against `predict`, on random models with awkward names, text and empty cells."""

import csv
import ctypes
import html
import math
import sqlite3
import subprocess
from itertools import chain

import numpy as np
import openpyxl
import pandas as pd
import pytest
import sympy
from openpyxl.formula.translate import Translator

from budwood import BudwoodError, Function, Step, build_primitives
from budwood_engine import FUNCTIONS, Dataset, Formula, Variable, likeliest, probabilities
from budwood_tabular import FormulaRegressor, Model, load_model, save_model
from budwood_tabular.export import LANGUAGES, export
from budwood_tabular.models.model import Candidate, formula_values
from budwood_tabular.tables.examples import Layout
from budwood_tabular.tables.frames import typed_columns
from budwood_tabular.tables.inputs import Filled, Is, parse
from budwood_trees import Trees
from support import program

NAMES = [
    "a b",
    "a%",
    "N",
    "E",
    "I",
    "lambda",
    "If",
    "größe",
    'x"); DROP',
    "=1+1",
    "<b>",
    "*/ \\",
    "`\n",
]
TEXT = "kind's"
LABELS = ["female", 'it\'s "so" ??/', "größe", "=1+1", "<b>"]
CLASSES = [(), ("no", 'it\'s "yes"'), (1, 2, 3)]
ROWS = 25
PORTABLE = [name for name in FUNCTIONS if name != "erf"]  # which SQL lacks


def table(seed):
    rng = np.random.default_rng(seed)
    numbers = np.where(
        rng.random((ROWS, len(NAMES))) < 0.15, 0, rng.normal(0, 2, (ROWS, len(NAMES)))
    )
    frame = pd.DataFrame(numbers, columns=NAMES).mask(rng.random(numbers.shape) < 0.1)
    frame[TEXT] = pd.Series(
        rng.choice(np.array([*LABELS, " FEMALE ", "unseen", None], object), ROWS), dtype=object
    )
    return frame


def model_of(formulas, classes=()):
    return Model(
        layout=Layout((*NAMES, TEXT), "y"),
        classes=classes,
        fills=dict.fromkeys(NAMES, 1.5),
        fallbacks=tuple(0.25 * (index + 1) for index in range(len(formulas))),
        measure="loss",
        front=(Candidate(tuple(formulas), 0.0),),
        chosen=0,
        origin={"recipe": {}, "generations": 1, "versions": {}},
    )


def random_model(seed):
    """Sums of random trees, so that over the seeds every function meets every kind of input."""
    classes = CLASSES[seed % 3]
    inputs = (
        *map(Variable, NAMES[::2]),
        *(Filled(n, -2.5) for n in NAMES[1::2]),
        *(Is(TEXT, x) for x in LABELS),
    )
    cases = Dataset(inputs, np.zeros((len(inputs), 1)), np.zeros(1))
    space = Trees(max_size=12, initial_depths=(1, 3)).bind(build_primitives(PORTABLE), cases)
    programs = space.create(9, Step(seed))
    sums = [
        Formula.call(
            "sub",
            Formula.call("add", *(space.formula(programs, i + j) for j in (0, 1))),
            space.formula(programs, i + 2),
        )
        for i in (0, 3, 6)
    ]
    return model_of(sums if len(classes) > 2 else sums[:1], classes)


def expected(model, frame):
    """A row for each of the table's: the prediction, then any probabilities."""
    scores = model.scores(typed_columns(frame, list(frame), set(frame), [TEXT]), len(frame))
    if not model.classes:
        return scores.T.tolist()
    return [
        [model.classes[i], *p]
        for i, p in zip(likeliest(scores), probabilities(scores).T, strict=True)
    ]


def agree(found, wanted):
    assert len(found) == len(wanted)
    for ours, theirs in zip(found, wanted, strict=True):
        close = [x if isinstance(x, str) else pytest.approx(x, rel=1e-9, abs=1e-9) for x in theirs]
        assert list(ours) == close


def module(source):
    names = {}
    exec(source, names)
    return names


def by_python(model, frame, tmp_path):
    code = module(export(model, "python"))
    chances = code.get("predict_proba", lambda row: {})
    return [[code["predict"](row), *chances(row).values()] for row in frame.to_dict("records")]


def by_sql(model, frame, tmp_path):
    database = sqlite3.connect(":memory:")
    frame.to_sql('my "table"', database, index=False)
    rows = database.execute(export(model, "sql", table='my "table"')).fetchall()
    database.close()
    return [row[-1 - len(model.classes) :] for row in rows]


def by_c(model, frame, tmp_path):
    program("gcc")
    (tmp_path / "model.c").write_text(export(model, "c"))
    flags = "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC"
    subprocess.run(["gcc", *flags, "model.c", "-o", "model.so", "-lm"], cwd=tmp_path, check=True)
    library, found = ctypes.CDLL(str(tmp_path / "model.so")), []
    library.predict.restype = ctypes.c_int if model.classes else ctypes.c_double
    for row in frame.to_dict("records"):
        cells = [
            (row[n] and row[n].encode()) if text else ctypes.c_double(row[n])
            for n, text in model.columns_used.items()
        ]
        chances = (ctypes.c_double * len(model.classes))()
        answer = library.predict(*cells, *[chances] * bool(model.classes))
        if model.classes:
            label = (ctypes.c_char_p * len(model.classes)).in_dll(library, "CLASSES")[answer]
            answer = type(model.classes[0])(label.decode())
        found.append([answer, *chances])
    return found


@pytest.mark.parametrize("run", [by_python, by_sql, by_c])
@pytest.mark.parametrize("seed", range(24))
def test_an_export_agrees_with_predict(run, seed, tmp_path):
    model, frame = random_model(seed), table(seed)
    agree(run(model, frame, tmp_path), expected(model, frame))


def test_sympy_agrees_wherever_every_part_of_the_formula_is_defined():
    def parts(operator, arguments):
        return [Formula.call(operator, *(each[0] for each in arguments)), *chain(*arguments)]

    compared = 0
    for seed in range(24):
        model, frame = random_model(seed), table(seed)[:6]
        columns = typed_columns(frame, list(frame), set(frame), [TEXT])
        every = [part for f in model.formulas for part in f.fold(lambda x: [Formula.of(x)], parts)]
        values = formula_values(every, [np.nan] * len(every), model.fills, columns, len(frame))
        rows = np.flatnonzero(np.isfinite(values).all(axis=0))
        code = module(export(model, "sympy")) if len(rows) else {}
        for row in rows:
            numbers = code["substitutions"](frame.iloc[row])
            expressions = code["scores"].values() if "scores" in code else [code["expression"]]
            found = [
                float(expression.subs(numbers, simultaneous=True)) for expression in expressions
            ]
            agree([found], [model.scores(columns, len(frame))[:, row]])
            compared += 1
    assert compared > 40


def test_the_random_models_are_a_fair_trial():
    models = [random_model(seed) for seed in range(24)]
    used = {getattr(t, "name", "") for model in models for f in model.formulas for t in f.tokens}
    assert used >= {*PORTABLE, *NAMES, TEXT}
    values = np.concatenate(
        [np.ravel(expected(m, table(s))) for s, m in enumerate(models) if not m.classes]
    )
    assert 0.1 < np.mean(values == 0.25) < 0.7


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_spreadsheet_formulas_agree_in_libreoffice(seed, tmp_path):
    program("soffice")
    model, frame = random_model(seed), table(seed)
    book = openpyxl.Workbook()
    sheet, width = book.active, frame.shape[1]
    for number, cells in enumerate(
        frame.astype(object).where(frame.notna(), None).to_numpy().tolist(), 2
    ):
        for column, cell in enumerate(cells, 1):
            sheet.cell(number, column, cell).data_type = "s" if isinstance(cell, str) else "n"
        for column, text in enumerate(export(model, "excel").rstrip("\n").split("\t"), width + 1):
            sheet.cell(number, column, Translator(text, "A2").translate_formula(f"A{number}"))
    book.save(tmp_path / "sheet.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "csv", "sheet.xlsx"],
        cwd=tmp_path,
        check=True,
    )
    with (tmp_path / "sheet.csv").open(errors="replace") as file:
        rows = [row[width : width + 1 + len(model.classes)] for row in list(csv.reader(file))[1:]]
    label = type(model.classes[0]) if model.classes else float
    agree([[label(first), *map(float, rest)] for first, *rest in rows], expected(model, frame))


def test_graphviz_shows_names_as_they_are():
    program("dot")
    source = export(model_of([parse('`<b>` + `x"); DROP` * `*/ \\`')]), "dot")
    drawn = html.unescape(subprocess.check_output(["dot", "-Tsvg"], input=source, text=True))
    assert all(f"`{name}`" in drawn for name in ("<b>", 'x"); DROP', "*/ \\"))


def test_latex_escapes_names():
    text = export(model_of([parse("1e-7 * `a%` / sqrt(`*/ \\` + N)")]), "latex")
    assert (
        r"\frac{\left(1 \times 10^{-7}\right) \cdot \text{a\%}}"
        r"{\sqrt{\text{*/ \textbackslash{}} + \text{N}}}\text{, or } 0.25"
    ) in text


def test_a_chain_5000_deep_is_saved_and_exported(tmp_path):
    model, frame = model_of([parse("abs(1 + " * 2500 + "N" + ")" * 2500)]), table(0)
    save_model(model, tmp_path / "m.json")
    assert load_model(tmp_path / "m.json") == model
    for run in (by_python, by_c):
        agree(run(model, frame, tmp_path), expected(model, frame))
    for language in LANGUAGES.keys() - {"sql"}:
        assert len(export(model, language)) < 500_000
    with pytest.raises(BudwoodError, match="too large for SQL"):
        export(model, "sql")


@pytest.mark.parametrize("run", [by_python, by_sql, by_c])
def test_a_model_fitted_on_awkward_names_agrees(run, tmp_path):
    frame = pd.concat(map(table, range(12)), ignore_index=True)
    y = frame[NAMES].fillna(0) @ np.arange(1, len(NAMES) + 1) + 9 * (frame[TEXT] == LABELS[1])
    fitted = FormulaRegressor(population=100, generations=30, max_size=100, random_state=0).fit(
        frame, y
    )
    assert set(fitted.model_.columns_used) == {*NAMES, TEXT}
    agree(run(fitted.model_, frame, tmp_path), fitted.predict(frame)[:, np.newaxis].tolist())


def test_a_primitive_with_no_form_in_a_language_is_named():
    model = model_of([Formula.call(Function(lambda x: math.gamma(x), "mine"), Variable("N"))])
    assert "mine" in export(model, "latex")
    with pytest.raises(BudwoodError, match="'mine' has no form in SQL"):
        export(model, "sql")


def hinge(a, b):
    return math.log1p(a - b) if a > b else math.hypot(a, 2) / 3


def square(a):
    """Not the built-in one."""
    return a * a * a


@pytest.fixture(scope="module")
def with_own_functions():
    frame = pd.concat(map(table, range(12)), ignore_index=True).fillna({"N": 1.0, "E": 1.0})
    y = 3 * np.vectorize(hinge)(frame["N"], frame["E"]) + square(frame["E"])
    settings = {"primitives": [hinge, square], "generations": 20, "random_state": 0}
    return FormulaRegressor(**settings).fit(frame[["N", "E"]], y), frame


@pytest.mark.parametrize("run", [by_python, by_sql, by_c])
def test_a_users_functions_are_saved_and_exported(run, with_own_functions, tmp_path):
    fitted, frame = with_own_functions
    assert {f.name for f in fitted.model_.formulas[0].operators} >= {"hinge", "own_square"}
    save_model(fitted.model_, tmp_path / "m.json")
    y = 3 * np.vectorize(hinge)(frame["N"], frame["E"]) + square(frame["E"])
    np.testing.assert_allclose(np.ravel(run(load_model(tmp_path / "m.json"), frame, tmp_path)), y)


def test_a_users_function_is_exported_to_sympy_whole(with_own_functions):
    code = module(with_own_functions[0].export("sympy"))
    function = sympy.lambdify(list(code["substitutions"]({"N": 0, "E": 0})), code["expression"])
    for row in ({"N": 2.0, "E": 0.5}, {"N": -4.0, "E": 1.0}):
        numbers, wanted = code["substitutions"](row), 3 * hinge(*row.values()) + square(row["E"])
        assert float(code["expression"].subs(numbers)) == pytest.approx(wanted)
        with np.errstate(invalid="ignore"):
            assert function(*numbers.values()) == pytest.approx(wanted)


def test_a_stated_form_is_bracketed():
    shifted = Function(lambda x: math.gamma(x), "f", forms={"sql": "{0} * {0} + 1"})
    model = model_of([Formula.call("mul", 2, Formula.call(shifted, parse("N - 1")))])
    assert "2.0 * ((budwood_x1 - 1.0) * (budwood_x1 - 1.0) + 1)" in export(model, "sql")
