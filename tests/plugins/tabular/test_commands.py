import html
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss

from browser import dom_of
from budwood import BudwoodError, Recipe, evolve
from budwood_tabular import Table, load_model
from budwood_tabular.export import LANGUAGES, export
from budwood_tabular.models.assessment import assess
from budwood_tabular.models.finishing import finish, loss_of
from support import ROOT, shared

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


def test_the_order_of_the_columns_does_not_change_the_formula(budwood, table, tmp_path):
    pd.read_csv(table, dtype=str)[["y", "c", "a b"]].to_csv(tmp_path / "other.csv", index=False)
    found = (
        budwood("fit", data, "--target", "y", *QUICK, "--json")
        for data in (table, tmp_path / "other.csv")
    )
    assert len({outcome.json()["formula"] for outcome in found}) == 1


def test_standard_input_weights_and_a_smaller_formula(budwood, tmp_path, monkeypatch):
    rows = [f"{x},{x % 2},{2 * x if x % 2 else -x}" for x in range(40)]
    data = "\n".join(["x,w,y", *rows]).encode()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    fitted = budwood("fit", "-", "--weight", "w", *QUICK, "--out", tmp_path / "m", "--json").json()
    assert (fitted["formula"], fitted["columns"]) == ("2 * x", ["x"])
    assert "row[" not in budwood("export", tmp_path / "m", "--to", "python", "--size", 1).out


def test_predict_reads_by_the_stored_schema(budwood, tmp_path):
    rows = [f"{x},5;{'07' if x % 3 else 'b'};{x + (10 if x % 3 else 0)},5" for x in range(30)]
    (tmp_path / "fit.csv").write_text("\n".join(["x;code;y", *rows]))
    budwood("fit", tmp_path / "fit.csv", *QUICK, "--out", tmp_path / "m")
    (tmp_path / "new.csv").write_text("CODE;x\n07;1,234\n07;2,000\n")
    found = predictions(budwood("predict", tmp_path / "m", tmp_path / "new.csv"))
    assert found["prediction"].tolist() == pytest.approx([11.234, 12])


def test_a_label_that_a_spreadsheet_would_run_stays_text(budwood, tmp_path):
    rows = [f"{x},{'=1+1' if x < 10 else '-'}" for x in range(20)]
    (tmp_path / "d.csv").write_text("\n".join(["x,y", *rows]))
    budwood("fit", tmp_path / "d.csv", *QUICK, "--out", tmp_path / "m")
    found = predictions(budwood("predict", tmp_path / "m", tmp_path / "d.csv"))
    assert set(found["prediction"]) == {"'=1+1", "-"}


@pytest.mark.parametrize("target", ["y", "is", "kind"])
def test_the_report_opens_in_a_browser_and_names_stay_text(budwood, table, tmp_path, target):
    frame = (
        pd.read_csv(table)
        .rename(columns={"c": "<b>$c^$"})
        .assign(kind=lambda f: np.array(["<i>", "b", "c"])[(f["a b"] // 7 % 3).astype(int)])
    )
    frame.assign(**{"is": frame["<b>$c^$"] > 0}).to_csv(table, index=False)
    fitted = budwood(
        "fit", table, "--target", target, *QUICK, "--report", tmp_path / "r.html", "--json"
    )
    page = dom_of(tmp_path / "r.html")
    assert html.escape(fitted.json()["formula"], quote=False) in page
    assert (page.count("<img"), "<b>" in page, "<i>" in page) == (3, False, False)


def test_the_stored_model_of_format_1_predicts_as_it_did(budwood, tmp_path):
    (tmp_path / "new.csv").write_text("age,sex\n30,female\n,male\n")
    found = predictions(
        budwood("predict", ROOT / "tests/fixtures/model-1.json", tmp_path / "new.csv")
    )
    assert found["prediction"].tolist() == [70, 56]


JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "age", "a b(", "1"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["header", "loss", "formulas", "age"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(st.data())
def test_any_damage_to_a_model_file_is_a_message_or_a_working_model(tmp_path_factory, data):
    stored = place = json.loads((ROOT / "tests/fixtures/model-1.json").read_text())
    while True:
        key = data.draw(
            st.sampled_from(list(place) if isinstance(place, dict) else range(len(place)))
        )
        if not (place[key] and isinstance(place[key], dict | list) and data.draw(st.booleans())):
            break
        place = place[key]
    place[key] = data.draw(JSON_VALUES)
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(stored))
    try:
        model = load_model(path)
    except BudwoodError:
        return
    assert all(export(model, language) for language in LANGUAGES)


@pytest.mark.parametrize("name", ["breast-cancer", "wine", "diabetes"])
def test_the_baselines_are_scikit_learns(name):
    examples = Table(f"example:{name}").examples
    training, test = np.arange(0, len(examples), 2), np.arange(1, len(examples), 2)
    recipe = Recipe(problem=Table(f"example:{name}"), population=20, generations=1)
    result = evolve(recipe, rows=training)
    found = assess(finish(result), loss_of(result), examples, training, test)
    X, y = (
        recipe.problem.cases(np.arange(len(examples)), training, "standard").columns.T,
        examples.target,
    )
    peers = (
        (LogisticRegression(tol=1e-8, max_iter=999), DummyClassifier())
        if examples.classes
        else (LinearRegression(), DummyRegressor())
    )
    for figures, peer in zip((found["linear"], found["constant"]), peers, strict=True):
        peer.fit(X[training].astype(float), y[training])
        if examples.classes:
            assert figures["log_loss"] == pytest.approx(
                log_loss(y[test], peer.predict_proba(X[test])), rel=0.01
            )
        else:
            assert figures["r2"] == pytest.approx(peer.score(X[test], y[test]), rel=1e-4)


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
