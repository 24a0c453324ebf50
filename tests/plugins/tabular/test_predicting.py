"""`predict` gives a line for each record and reads each cell for what it is, and so does each
export."""

import io

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from budwood_tabular import FormulaRegressor, load_model
from exports import agree, by_c, by_excel, by_python, by_sql
from support import ROOT

QUICK = ("--population", 100, "--generations", 10, "--seed", 0, "--task", "regression")


@pytest.fixture
def fit(budwood, tmp_path):
    def run(header, rows, *flags):
        (tmp_path / "fit.csv").write_text("\n".join([header, *rows]))
        out = "--out", tmp_path / "model.json", "--json"
        budwood("fit", tmp_path / "fit.csv", *QUICK, *flags, *out).json()
        return load_model(tmp_path / "model.json")

    return run


@pytest.fixture
def predict(budwood, tmp_path):
    def run(content, model=tmp_path / "model.json"):
        (tmp_path / "new").write_bytes(content.encode() if isinstance(content, str) else content)
        status, out, err = budwood("predict", model, tmp_path / "new")
        return err if status else pd.read_csv(io.StringIO(out)).prediction.tolist()

    return run


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(**columns):
    pl.DataFrame(columns).write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        workbook(["x"], [2.125], [3.375]),
        workbook(["x"], [2.125], ["3,375"], [0.5]),
        parquet(x=[2.125, 3.375]),
        "x,z\n2.125,1\n3.375,1\n",
        "x;z\n2.125;1\n3.375;1\n",
        "x\tz\n2,125\t1\n3,375\t1\n",
        "x\n2.125\n3.375\n",
        "x\n2,125\n3,375\n",
    ],
    ids=lambda content: repr(content[:12]),
)
def test_a_file_has_its_own_decimal_mark(content, fit, predict):
    fit("x;y", [f"{n},125;{2 * n},25" for n in range(9)])
    assert predict(content)[:2] == [4.25, 6.75]


def test_the_models_range_settles_thousands_or_else_the_file_is_refused(fit, predict):
    fit("x;y", [f"{n}.000,5;{2 * n}.001,0" for n in range(1, 9)])
    assert predict("x;z\n2.125;1\n") == [4250]
    fit("x;y", [f"{n * 500},5;{n * 1000 + 1},0" for n in range(9)])
    assert "--decimal" in predict("x;z\n2.125;1\n")


def test_a_per_cent_is_a_hundredth_everywhere(fit, predict, by_postgres, tmp_path):
    model = fit("rate,y", [f"{n}%,{3 * n}" for n in range(1, 30)])
    assert predict(workbook(["rate"], [0.12])) == predict("rate\n12 %\n") == [36]
    for frame in (pd.DataFrame({"rate": [0.12], "y": 0}), pd.DataFrame({"rate": ["12%"], "y": 0})):
        agree(by_postgres(model, frame), [[36]])
        for run in (by_python, by_sql, by_excel):
            agree(run(model, frame, tmp_path), [[36]])


def test_a_model_of_format_1_reads_a_per_cent_as_it_did(predict):
    assert predict("age,sex\n30%,male\n", ROOT / "tests/fixtures/model-1.json") == [60]


@pytest.mark.parametrize("copies", [1, 40_000])
def test_there_is_a_line_for_each_record(copies, fit, predict):
    fit("shop,x,y", [f"{'AB'[n % 2]},{n},{2 * n + 100 * (n % 2)}" for n in range(21)])
    records = ",\nA,1\nshop,x\n# a comment\n\nTotal,2\n,\nB,3\nTotal,4\n"
    found = predict("shop,x\n" + records * copies)
    np.testing.assert_array_equal(found, [20, 2, np.nan, 4, 20, 106, 8] * copies)


def test_an_empty_cell_of_a_single_column_is_a_record(fit, predict):
    fit("x,y", [f"{n},{2 * n}" for n in range(21)])
    assert predict('x\n\n1\n""\n\n2\n\n') == [20, 2, 20, 20, 4]
    assert predict(workbook(["x"], [None], [1], [None], [2])) == [20, 2, 20, 4]


@pytest.mark.parametrize(
    ("labels", "spellings"),
    [
        (["1", "2"], [[1, 2], [1.0, 2.0], ["1.0", "2.00"]]),
        (["False", "True"], [[False, True], [0, 1], [0.0, 1.0], ["FALSE", "true"]]),
        (["10001", "02134"], [[10001, 2134], [10001.0, 2134.0], ["10001", "02134"]]),
        (["Arles", "Évian les"], [["ARLES", "\u00a0ÉVIAN\u00a0LES "]]),
    ],
)
def test_a_category_is_known_whatever_type_it_comes_in(
    labels, spellings, fit, predict, by_postgres, tmp_path
):
    rows = [f"{n},{labels[n % 3 == 0]},{n + 100 * (n % 3 == 0)}" for n in range(30)]
    model = fit("x,code,y", rows, "--text", "code")
    for cells in spellings:
        frame = pd.DataFrame({"x": [1.0, 1.0], "code": cells})
        assert (
            predict(frame.to_csv(index=False))
            == predict(parquet(**frame.to_dict("list")))
            == [1, 101]
        )
        agree(by_postgres(model, frame), [[1], [101]])
        for run in (by_python, by_sql, by_c):
            agree(run(model, frame, tmp_path), [[1], [101]])
    mixed = pd.DataFrame(
        {"x": 1.0, "code": pd.Series([c for cells in spellings for c in cells], dtype=object)}
    )
    agree(by_excel(model, mixed.assign(y=0), tmp_path), [[1], [101]] * len(spellings))


def test_codes_that_differ_in_training_stay_apart(fit, predict):
    codes = "01", "1", "x"
    fit(
        "x,code,y", [f"{n},{codes[n % 3]},{n + 100 * (n % 3)}" for n in range(30)], "--text", "code"
    )
    assert predict("x,code\n0,01\n0,1\n") == pytest.approx([0, 100], abs=1e-3)


def test_a_column_of_truth_values_that_was_fitted_as_numbers(by_postgres, tmp_path):
    frame = pd.DataFrame({"x": np.arange(30.0), "flag": np.arange(30) % 2 == 1})
    y = frame.x + 100 * frame.flag
    model = FormulaRegressor(generations=10, random_state=0).fit(frame, y).model_
    agree(by_postgres(model, frame), y.to_frame().to_numpy())
    for run in (by_python, by_sql, by_excel):
        agree(run(model, frame, tmp_path), y.to_frame().to_numpy())


def test_exports_find_cells_past_a_blank_column_and_read_numbers_stored_as_text(
    fit, by_postgres, tmp_path
):
    model = fit(
        "a,,b,y",
        [f"{n},,{n * n % 7},{2 * n + 10 * (n * n % 7)}" for n in range(21)],
        "--test-share",
        0,
    )
    frame = pd.DataFrame({"a": ["1.5", " 2 ", "", "NA"], "blank": None, "b": [3, 4, 5, 6], "y": 0})
    wanted = [[33], [44], [70], [80]]
    agree(by_postgres(model, frame), wanted)
    for run in (by_excel, by_python, by_sql):
        agree(run(model, frame, tmp_path), wanted)


def test_a_large_plain_file_is_predicted_as_a_small_one_is(fit, predict):
    fit("x,z,y", [f"{n},{n % 3},{2 * n}" for n in range(21)])
    assert predict("x,z\n" + "1.5,0\n20,1\n" * 100_000) == [3, 40] * 100_000
