"""Typos, rare rows, small tables and rows unlike any in training: no wrong number, quietly."""

import io
import math
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from budwood_tabular import FormulaClassifier, FormulaRegressor, load_model, save_model

QUICK = {"population": 100, "generations": 30, "random_state": 0}
FLAGS = ("--population", 100, "--generations", 30, "--seed", 0)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def plane(rows, rng):
    frame = pd.DataFrame(rng.uniform(1, 9, (rows, 2)), columns=["a", "b"])
    return frame.assign(y=3 * frame.a + 5 * frame.b + rng.normal(0, 0.1, rows))


@pytest.fixture
def fit(budwood, tmp_path):
    def run(frame, *flags):
        frame.to_csv(tmp_path / "fit.csv", index=False)
        out = "--out", tmp_path / "model.json", "--json"
        return budwood("fit", tmp_path / "fit.csv", *FLAGS, *flags, *out).json()

    return run


@pytest.fixture
def predict(budwood, tmp_path):
    def run(frame, *flags):
        pd.DataFrame(frame).to_csv(tmp_path / "new.csv", index=False)
        status, out, err = budwood("predict", tmp_path / "model.json", tmp_path / "new.csv", *flags)
        assert status == 0, err
        return pd.read_csv(io.StringIO(out)), err

    return run


@pytest.mark.parametrize(
    ("rows", "column", "typos"),
    [
        (20_000, "a", [1e7]),
        (20_000, "y", [99999999]),
        (20_000, "y", [-9999] * 40),
        (20_000, "b", [1e5, -3e6, 4e8, 7e30]),
        (60, "a", [450]),
        (1000, "y", [3020, 4756, 4757]),
        (300, "y", [-9999] * 6),
    ],
)
def test_mistyped_cells_are_named_and_change_nothing(rows, column, typos, rng, fit, predict):
    frame = plane(rows, rng)
    frame.loc[np.arange(len(typos)) * 7 + 41, column] = typos
    outcome = fit(frame)
    assert outcome["test"]["formula"]["r2"] > 0.9999
    (note,) = outcome["notes"]
    assert f"{column!r} looks mistyped: {typos[0]:.10g} in row 42" in note
    assert predict({"a": [2], "b": [4]})[0].prediction[0] == pytest.approx(26, abs=0.1)


def test_the_estimator_warns_of_a_typo_and_can_be_told_to_keep_it(rng):
    frame = plane(500, rng)
    frame.loc[9, "y"] = 1e8
    X = frame[["a", "b"]]
    with pytest.warns(UserWarning, match="100000000 in row 10"):
        found = FormulaRegressor(**QUICK).fit(X, frame.y)
    np.testing.assert_allclose(found.predict(X), 3 * X.a + 5 * X.b, atol=0.05)
    assert FormulaRegressor(drop_typos=False, **QUICK).fit(X, frame.y).predict(X).mean() > 1e5


@pytest.mark.parametrize("seed", range(5))
def test_heavy_tails_and_real_giants_are_no_typos(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.pareto(1, 3000), rng.lognormal(0, 3, 3000), rng.normal(size=3000)])
    claims = np.where(rng.random(3000) < 0.9, 0, 100 * rng.pareto(1.1, 3000))
    sizes = np.append(rng.uniform(1, 9, 199), 5000)[:, np.newaxis]
    for columns, y in ((X, claims), (X, rng.standard_cauchy(3000)), (sizes, 3 * sizes[:, 0])):
        with warnings.catch_warnings(action="error"):
            assert FormulaRegressor(population=10, generations=1).fit(columns, y).notes_ == []


@pytest.mark.parametrize(("others", "effect"), [(1, 500), (150, 500), (3, 2)])
def test_a_category_on_20_rows_of_100_000_is_in_the_formula(others, effect, rng):
    frame = plane(100_000, rng).assign(kind=rng.integers(others, size=100_000).astype(str))
    frame.loc[np.arange(20) * 4999 + 1, "kind"] = "rare"
    y = frame.y + effect * (frame.kind == "rare")
    found = FormulaRegressor(**QUICK).fit(frame[["a", "b", "kind"]], y)
    new = pd.DataFrame({"a": 2.0, "b": 4.0, "kind": ["rare", "0"]})
    np.testing.assert_allclose(found.predict(new), [26 + effect, 26], atol=0.1)


def test_a_curved_formula_goes_on_gently_beyond_its_data_and_says_so(rng, fit, predict):
    frame = pd.DataFrame({"size": rng.uniform(4, 9, 400), "age": rng.uniform(0, 10, 400)})
    frame["price"] = frame["size"] ** 3 - 5 * frame.age + rng.normal(0, 3, 400)
    assert "size to [4, 9] (slopes " in fit(frame, "--test-share", 0)["formula"]
    found, notes = predict(
        {"size": [9, 58, 4, 0, 6, 6, 6], "age": [5, 5, 5, 5, 5, 20, 900]}, "--mark"
    )
    at_edge, far, at_low_edge, zero, plain, older, oldest = found.prediction
    assert (far - at_edge) / 49 == pytest.approx(np.polyfit(frame["size"], frame.price, 1)[0], 0.02)
    assert (zero, oldest) == (0, 0)
    assert at_low_edge == pytest.approx(39, abs=3)
    assert plain - older == pytest.approx(75, rel=0.05)
    assert found.unfamiliar.fillna("").tolist() == ["", "size", "", "size", "", "age", "age"]
    assert "'size' is outside its training range, 4 to 9, in 2 row(s)" in notes


@pytest.mark.parametrize(
    "law",
    [
        lambda s, b: s * (10 + 0.3 * b),
        lambda s, b: 10 * s + 2 * np.log(s) + b,
        lambda s, b: 10 * s + 0.1 * b * b,
        lambda s, b: 100 * s / (0.1 + s) + b,
    ],
)
def test_beyond_its_data_a_formula_is_no_worse_than_a_line(law, rng):
    X = np.column_stack((rng.lognormal(0, 0.8, 1000), rng.uniform(1, 9, 1000)))
    y, is_usual = law(*X.T) + rng.normal(0, 0.3, 1000), X[:, 0] < np.quantile(X[:, 0], 0.9)
    ours, line = (
        np.abs(each.fit(X[is_usual], y[is_usual]).predict(X[~is_usual]) - y[~is_usual]).mean()
        for each in (FormulaRegressor(**QUICK), LinearRegression())
    )
    assert ours < 1.1 * line


def test_slopes_are_saved_with_the_model(rng, tmp_path):
    frame = plane(200, rng)
    found = FormulaRegressor(**QUICK).fit(frame[["a", "b"]], frame.y + frame.a * frame.b)
    save_model(found.model_, tmp_path / "model.json")
    assert "(slopes " in found.formula_
    assert load_model(tmp_path / "model.json").hold == found.model_.hold


def test_a_count_does_not_grow_exponentially_beyond_its_data(rng):
    X = rng.uniform(1, 9, (500, 1))
    found = FormulaRegressor(loss="poisson", **QUICK).fit(X, rng.poisson(np.exp(0.4 * X[:, 0])))
    assert found.predict([[58]]) < 500
    assert np.isfinite(found.predict([[3000]]))


def test_a_category_never_seen_is_counted(rng, fit, predict):
    frame = plane(200, rng).assign(town=rng.choice(["Bonn", "Köln", "Ulm"], 200))
    fit(frame.assign(y=frame.y + 9 * (frame.town == "Ulm")), "--target", "y")
    new = {"a": 2, "b": 2, "town": ["bonn", "Mainz", None, "Trier", "Köln"]}
    found, notes = predict(new, "--mark")
    assert found.unfamiliar.notna().tolist() == [False, True, False, True, False]
    assert "'town' has a category never seen in training in 2 row(s), first 'Mainz'" in notes
    assert "'town' is empty in 1 row(s)" in notes


def test_the_estimator_marks_the_same_rows(rng):
    frame = plane(100, rng)
    found = FormulaRegressor(**QUICK).fit(frame[["a", "b"]], frame.y)
    marks = found.unfamiliar(pd.DataFrame({"a": [5, 50], "b": [5, 5]}))
    assert {name: rows.tolist() for name, rows in marks.items()} == {"a": [False, True]}


def test_a_saturation_curve_gets_no_invented_value_at_zero(rng, fit, predict):
    conc = rng.uniform(0.02, 1.1, 150)
    outcome = fit(
        pd.DataFrame({"conc": conc, "rate": 210 * conc / (0.06 + conc) + rng.normal(size=150)})
    )
    assert "undefined" not in outcome["formula"]
    at_zero, at_least = predict({"conc": [0, conc.min()]})[0].prediction
    assert 0 <= at_zero <= at_least < 90


def test_a_law_is_not_held_and_where_it_is_undefined_the_cell_is_empty(rng, fit, predict):
    frame = plane(100, rng)
    assert fit(frame.assign(y=2 * frame.a / frame.b))["formula"] == "2 * a / b"
    found, notes = predict({"a": [-500, 1, 3], "b": [100, 0, 2]})
    np.testing.assert_array_equal(found.prediction, [-10, np.nan, 3])
    assert "1 row(s) leave the formula undefined, first row 2" in notes


def test_holds_are_saved_and_a_printed_model_is_a_valid_start(rng, tmp_path):
    X = rng.uniform(1, 9, (200, 2))
    y = np.log(X[:, 0]) * X[:, 1] + rng.normal(0, 0.05, 200)
    found = FormulaRegressor(**QUICK).fit(X, y)
    save_model(found.model_, tmp_path / "m.json")
    assert (load_model(tmp_path / "m.json"), "holding" in found.formula_) == (found.model_, True)
    assert FormulaRegressor(start=found.formula_, generations=1).fit(X, y).score(X, y) > 0.999


@pytest.mark.parametrize("seed", range(3))
def test_noise_in_many_columns_gives_the_constant(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(30, 500)), rng.normal(size=30)
    assert FormulaRegressor(random_state=0).fit(X, y).size_ == 1
    assert FormulaRegressor(random_state=0).fit(X, y + 5 * X[:, 77]).model_.columns_used.keys() == {
        "x77"
    }


@pytest.mark.parametrize("seed", range(3))
def test_six_measurements_get_two_or_three_constants(seed):
    x = np.array([[1.0], [2], [3], [5], [8], [12]])
    y = 4 * x[:, 0] ** 0.7 + np.random.default_rng(seed).normal(0, 0.2, 6)
    found = FormulaRegressor(random_state=0).fit(x, y)
    assert sum(isinstance(token, float) for token in found.model_.formulas[0].tokens) <= 3
    assert found.score(x, y) > 0.98


@pytest.mark.parametrize("rows", [4, 8, 13, 40])
@pytest.mark.parametrize("idle", [0, 1])
def test_exclusive_or(rows, idle):
    X = np.arange(rows * (1 + idle))[:, np.newaxis] >> np.arange(2 + idle) & 1
    y = X[:, 0] ^ X[:, 1]
    found = FormulaClassifier(random_state=0).fit(X, y)
    assert (found.score(X, y), found.size_ < 30) == (1, True)


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_start_with_a_pole_just_outside_the_data_is_scored_and_wins(noise, rng):
    x = rng.uniform(0, 0.98, (200, 1))
    y = 3 / (1 - x[:, 0]) + rng.normal(0, noise, 200)
    found = FormulaRegressor(start="1 / (1 - x0)", population=30, generations=3, random_state=0)
    assert found.fit(x, y).size_ <= 9
    assert found.score(x, y) > 0.99999


def test_a_start_that_loses_is_on_the_front_with_a_note(rng):
    X = rng.uniform(1, 9, (200, 2))
    found = FormulaRegressor(start="sqrt(x0) * x1", **QUICK).fit(X, X[:, 0] ** 2 + X[:, 1])
    assert any("sqrt(x0)" in entry["formula"] for entry in found.front_)
    assert found.notes_[0].startswith("The start was not chosen: it has size")


def inverse(a):
    return 1 / a


def tangent(a):
    return math.tan(a)


def gamma(a):
    return math.gamma(a)


@pytest.mark.parametrize("primitive", [inverse, tangent, gamma, "pow"])
def test_no_pole_hides_between_two_rows(primitive, rng):
    x = rng.choice([-1, 1], 200) * rng.uniform(0.3, 3, 200)
    y = 1 / x + rng.normal(0, 0.01, 200)
    found = FormulaRegressor(primitives=["add", "mul", primitive], **QUICK).fit(x[:, np.newaxis], y)
    between = np.geomspace(1e-9, 3, 5000)
    assert np.abs(found.predict(np.append(between, -between)[:, np.newaxis])).max() < 11


def test_copies_of_a_row_stay_on_one_side_of_the_split(rng, fit):
    frame = pd.concat([pd.DataFrame(rng.normal(size=(25, 6)), columns=list("abcdey"))] * 12)
    outcome = fit(frame, "--best-of-run", "validation")
    assert (outcome["test_rows"], outcome["test"]["formula"]["r2"] < 0.5) == (60, True)


@pytest.mark.parametrize("rows", [4, 9, 16])
def test_a_handful_of_rows_is_not_scored(rows, rng, fit):
    outcome = fit(plane(rows, rng))
    assert (outcome["test"], outcome["fitted_rows"]) == (None, rows)


def test_the_plot_of_residuals_has_the_worst_row(rng):
    from budwood_tabular.cli.report import points_to_draw

    errors = rng.normal(size=50_000)
    errors[31_234] = -40
    drawn = points_to_draw(errors)
    assert (31_234 in drawn, len(set(drawn))) == (True, 2000)


def test_class_weights_may_name_a_class_that_a_fold_lacks(rng):
    X, y = rng.normal(size=(40, 2)), np.arange(40) % 2
    FormulaClassifier(class_weight={0: 1, 1: 3, 2: 9}, **QUICK).fit(X, y)
    with pytest.raises(ValueError, match="class_weight"):
        FormulaClassifier(class_weight={0: 1, "1": 3}, **QUICK).fit(X, y)


def test_durations_and_pandas_own_missing_value(rng):
    seconds = rng.integers(60, 900, 60)
    frame = pd.DataFrame(
        {"wait": pd.to_timedelta(seconds, "s"), "n": pd.Series([1, pd.NA] * 30, dtype=object)}
    )
    for table in (frame, frame.assign(wait=seconds).to_numpy()):
        found = FormulaRegressor(**QUICK).fit(table, 2.0 * seconds)
        assert found.formula_ in ("2 * wait", "2 * x0")
