import io
import json

import numpy as np
import pandas as pd
import pytest

from support import shared

QUICK = ("--population", 100, "--generations", 10, "--seed", 0)


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a b": rng.normal(50, 10, 200), "c": rng.normal(size=200)})
    frame["y"] = 3 * frame["a b"] + 20 * frame["c"]
    frame.loc[:4, "y"] = None
    frame.loc[5:6, "c"] = None
    frame.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def predictions(outcome):
    assert outcome.status == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out))


def test_the_example_prints_a_formula_and_its_error_on_unseen_rows(budwood):
    status, out, _ = budwood("fit", "example:breast-cancer", "--seed", 0)
    assert (status, "P(malignant) = logistic(" in out, "never saw" in out) == (0, True, True)


def test_bcw_is_predicted_back_with_under_5_percent_wrong(budwood, tmp_path):
    data, model = shared("benchmarks/bcw.csv"), tmp_path / "m.json"
    fitted = budwood("fit", data, "--target", "class", "--seed", 0, "--out", model, "--json").json()
    assert (fitted["task"], fitted["rows"], fitted["seed"]) == ("classification", 699, 0)
    found = predictions(budwood("predict", model, data))
    assert list(found) == ["prediction", "probability_benign", "probability_malignant"]
    assert (found["prediction"] != pd.read_csv(data)["class"]).mean() < 0.05


def test_regression_with_empty_cells_and_reordered_columns(budwood, table, tmp_path):
    fitted = budwood("fit", table, *QUICK, "--out", tmp_path / "m.json", "--json").json()
    assert (fitted["task"], fitted["rows"], fitted["test_rows"]) == ("regression", 195, 39)
    assert fitted["test"]["formula"]["r2"] > 0.9
    frame = pd.read_csv(table)
    frame[["c", "a b"]].to_csv(tmp_path / "reordered.csv", index=False)
    budwood("predict", tmp_path / "m.json", tmp_path / "reordered.csv", "--out", tmp_path / "p.csv")
    found = predictions(budwood("predict", tmp_path / "m.json", table))
    pd.testing.assert_frame_equal(found, pd.read_csv(tmp_path / "p.csv"))
    assert len(found) == 200
    assert found["prediction"].corr(frame["y"]) > 0.95


def test_a_missing_column_is_named(budwood, table, tmp_path):
    budwood("fit", table, *QUICK, "--out", tmp_path / "m.json")
    pd.read_csv(table)[["c", "y"]].to_csv(table, index=False)
    status, _, err = budwood("predict", tmp_path / "m.json", table)
    assert (status, "a b" in err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "yy"], "Did you mean 'y'"),
        (["--target", "9"], "no column 9"),
        (["--task", "regresion"], "Did you mean 'regression'"),
        (["--preset", "clasic"], "Did you mean 'classic'"),
        (["--test-share", "1"], "--test-share"),
        (["--max-size", "0"], "max_size"),
    ],
)
def test_a_wrong_option_is_named(budwood, table, arguments, message):
    status, out, err = budwood("fit", table, *arguments)
    assert (status, out, message in err) == (2, "", True)


@pytest.mark.parametrize(
    ("data", "message"), [("absent.csv", "Cannot read absent.csv"), ("example:irs", "'iris'")]
)
def test_a_wrong_file_is_named(budwood, data, message):
    status, _, err = budwood("fit", data)
    assert (status, message in err) == (2, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "newer budwood"),
        ({"format": "other"}, "not a budwood model"),
        ({"chosen": 99}, "damaged"),
        ({"front": [{"loss": 1, "formulas": ["add(x"]}]}, "damaged"),
        ({"primitives": ["cube"]}, "needs a plugin"),
    ],
)
def test_a_bad_model_file_says_what_is_wrong(budwood, table, tmp_path, change, message):
    model = tmp_path / "m.json"
    budwood("fit", table, *QUICK, "--out", model)
    model.write_text(json.dumps(json.loads(model.read_text()) | change))
    status, _, err = budwood("predict", model, table)
    assert (status, message in err) == (2, True)
