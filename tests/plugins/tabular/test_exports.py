"""Every export against `predict`, on random models with awkward names, text and empty cells."""

import html
import math
import subprocess
from itertools import chain, product

import attrs
import numpy as np
import pandas as pd
import pytest
import sympy

from budwood import BudwoodError, Function, Step, build_primitives
from budwood_engine import FUNCTIONS, Dataset, Formula, Variable
from budwood_tabular import FormulaRegressor, Model, load_model, save_model
from budwood_tabular.export import LANGUAGES, export
from budwood_tabular.models.holding import UNLIMITED, Hold
from budwood_tabular.models.model import Candidate
from budwood_tabular.tables.examples import Layout
from budwood_tabular.tables.frames import typed_columns
from budwood_tabular.tables.inputs import Filled, Is, parse
from budwood_trees import Trees
from exports import agree, by_c, by_excel, by_python, by_sql, expected, module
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
        rng.choice(np.array([*LABELS, " FEMALE ", "GRÖßE\u00a0", "unseen", None], object), ROWS),
        dtype=object,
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
    model = model_of(sums if len(classes) > 2 else sums[:1], classes)
    if seed % 2 == 0:
        return model
    # As new models are: with no stand-in for what is undefined, and with holds.
    hold = Hold(tuple(NAMES[:5]), UNLIMITED if classes else (-4.0, 6.0))
    if seed % 4 == 3 and not classes:
        read = sorted({v.name for v in model.variables} & set(hold.columns))
        hold = Hold(hold.columns, (-9.0, np.inf), tuple((n, 0.5, -2.0) for n in read), hold.limits)
    front, ranges = (attrs.evolve(model.front[0], hold=hold),), dict.fromkeys(NAMES, (-1.5, 2.5))
    return attrs.evolve(model, fallbacks=(), front=front, ranges=ranges)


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
        columns = typed_columns(frame, list(frame), {name: name == TEXT for name in frame})
        every = [
            part for f in model.written_out for part in f.fold(lambda x: [Formula.of(x)], parts)
        ]
        values = attrs.evolve(model_of(every), fallbacks=()).scores(columns, len(frame))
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
    values = [
        row[0] for s, m in enumerate(models) if not m.classes for row in expected(m, table(s))
    ]
    assert 0.1 < (values.count(0.25) + values.count(None)) / len(values) < 0.7
    assert min(values.count(0.25), values.count(None)) > 5


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 5])
def test_the_spreadsheet_formulas_agree_in_libreoffice(seed, tmp_path):
    model, frame = random_model(seed), table(seed)
    agree(by_excel(model, frame, tmp_path), expected(model, frame))


@pytest.mark.parametrize("seed", range(24))
def test_the_query_agrees_in_postgresql(seed, by_postgres):
    model, frame = random_model(seed), table(seed)
    agree(by_postgres(model, frame), expected(model, frame))


@pytest.mark.parametrize("seed", range(24))
def test_extreme_values_abort_no_query_and_give_no_other_number(seed, by_postgres, tmp_path):
    model, frame, rng = random_model(seed), table(seed), np.random.default_rng(seed)
    sizes = rng.choice(
        [1e-290, 1e-170, 1e-20, 700, 740, 800, 1e20, 1e170, 1e290], (ROWS, len(NAMES))
    )
    frame[NAMES] = np.sign(frame[NAMES]) * sizes
    wanted = expected(model, frame)
    for found in (by_postgres(model, frame), by_sql(model, frame, tmp_path)):
        # A step that passes 1e300 is undefined in SQL, though a later one might have tamed it.
        defined = [row for row in range(ROWS) if found[row][0] is not None and not model.fallbacks]
        agree([found[row] for row in defined], [wanted[row] for row in defined])
    for run in (by_python, by_c):
        agree(run(model, frame, tmp_path), wanted)


@pytest.mark.parametrize(
    "text",
    [
        "1 / (1 + exp(N))",
        "1e-20 * exp(N) + E",
        "1e20 * exp(N)",
        "N^E",
        "N^0.5 + E^-3",
        "N * E + square(N)",
        "N / E",
        "3 * N - 1e-9 * E",
    ],
)
def test_overflow_underflow_and_negative_bases_in_sql(text, by_postgres, tmp_path):
    sizes = 0, 1e-200, 0.5, 3, 680, 705, 740, 1000, 1e200
    numbers = [sign * size for size in sizes for sign in (1, -1)]
    frame = pd.DataFrame(list(product(numbers, numbers)), columns=["N", "E"], dtype=float)
    model = attrs.evolve(model_of([parse(text)]), fallbacks=())
    # Beyond 1e300 the query gives NULL.
    wanted = [[None if x is None or abs(x) > 1e300 else x] for (x,) in expected(model, frame)]
    for found in (by_postgres(model, frame), by_sql(model, frame, tmp_path)):
        agree([[None if x is None or abs(x) > 1e300 else x] for (x,) in found], wanted)


def test_a_query_for_many_classes_is_quick_and_grows_in_step_with_them(by_postgres, tmp_path):
    def model(classes):
        terms = (
            f"{k} * max(min(log(abs(N) + {k}), E), I) - tanh(If * {k})"
            for k in range(1, classes + 1)
        )
        return model_of(list(map(parse, terms)), tuple(range(classes)))

    assert len(export(model(40), "sql")) < 4.2 * len(export(model(10), "sql"))
    for found in (by_postgres(model(40), table(0)), by_sql(model(40), table(0), tmp_path)):
        agree(found, expected(model(40), table(0)))


def test_a_table_may_have_a_schema(postgres):
    postgres.execute('CREATE SCHEMA sales; CREATE TABLE sales."a.b" AS SELECT 4 AS "N"')
    query = export(model_of([parse("2 * N")]), "sql", table='sales."a.b"')
    assert postgres.execute(query).fetchone()[-1] == 8
    assert 'FROM "sales"."orders"' in export(model_of([parse("N")]), "sql", table="sales.orders")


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
