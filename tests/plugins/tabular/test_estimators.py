"""The estimators with the default search, and the faults that users of other libraries have hit."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, make_friedman1
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from budwood import BudwoodError
from budwood_tabular import FormulaClassifier, FormulaRegressor, load_model, save_model
from exports import agree, by_c, by_python, by_sql

QUICK = {"population": 60, "generations": 15, "random_state": 0}
PRESETS = ["formula", "classic"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@parametrize_with_checks([FormulaClassifier(**QUICK), FormulaRegressor(**QUICK)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_beats_logistic_regression_where_the_truth_is_curved(rng):
    X = rng.normal(size=(4000, 5))
    truth = 1 / (1 + np.exp(-(2 * X[:, 0] * X[:, 1] + np.abs(X[:, 2]) - 1)))
    y = rng.random(4000) < truth
    ours = FormulaClassifier(population=200, generations=40, random_state=0).fit(X[:2000], y[:2000])
    linear = LogisticRegression().fit(X[:2000], y[:2000])
    assert ours.score(X[2000:], y[2000:]) > linear.score(X[2000:], y[2000:]) + 0.1
    assert np.abs(ours.predict_proba(X[2000:])[:, 1] - truth[2000:]).mean() < 0.04


def test_many_classes_on_few_noisy_rows_are_not_overconfident(rng):
    X = rng.normal(size=(5100, 20))
    y = (0.7 * X[:, :5] + rng.gumbel(size=(5100, 5))).argmax(axis=1)
    models = FormulaClassifier(generations=40, random_state=0), LogisticRegression()
    ours, peer = (log_loss(y[100:], m.fit(X[:100], y[:100]).predict_proba(X[100:])) for m in models)
    assert ours < peer


@pytest.mark.parametrize("seed", range(4))
def test_an_outlier_at_the_edge_does_not_make_predictions_explode_beyond_it(seed, rng):
    X = rng.uniform(1, 10, (200, 3))
    y = X[:, 0] + X[:, 1] + rng.normal(size=200)
    y[X[:, 0].argmax()] += 15
    beyond = np.array([[11.0, 5, 5], [11, 1, 10], [11, 10, 1]])
    found = FormulaRegressor(generations=60, random_state=seed).fit(X, y).predict(beyond)
    np.testing.assert_allclose(found, beyond[:, 0] + beyond[:, 1], atol=2)


def test_a_law_is_recovered_and_printed_simply(rng):
    frame = pd.DataFrame(rng.uniform(1, 5, (300, 3)), columns=["m", "M", "r"])
    found = FormulaRegressor(generations=40, random_state=0).fit(
        frame, 6.674 * frame.m * frame.M / frame.r**2
    )
    assert found.formula_ == "6.674 * M * m / square(r)"


def test_text_and_empty_cells_show_as_what_they_are(rng):
    frame = pd.DataFrame(
        {
            "sex": rng.choice(["male", "female"], 400, p=[0.7, 0.3]),
            "age": rng.integers(20, 37, 400) * 1.0,
        }
    )
    frame.loc[:40, "age"] = np.nan
    fill = frame.age.quantile(0.5, interpolation="lower")
    y = 10 * (frame.sex == "female") + 2 * frame.age.fillna(fill)
    found = FormulaRegressor(**QUICK).fit(frame, y)
    assert sorted(found.formula_.split(" + ")) == [
        '10 * (sex == "female")',
        f"2 * (age if known else {fill:g})",
    ]
    new = pl.DataFrame({"sex": ["other", None, " FEMALE"], "age": [1.0, None, 1.0]})
    assert found.predict(new).tolist() == [2, 2 * fill, 12]


def test_pandas_polars_and_numpy_give_one_model():
    X, y = make_friedman1(100, 5, random_state=0)
    names = [f"x{index}" for index in range(5)]
    tables = X, X.tolist(), pd.DataFrame(X, columns=names), pl.DataFrame(X, names)
    assert len({FormulaRegressor(**QUICK).fit(table, y).formula_ for table in tables}) == 1


@pytest.mark.parametrize("preset", PRESETS)
def test_a_constant_target_and_a_constant_column(preset, rng):
    X = np.column_stack([np.full(50, 7.0), rng.normal(size=50)])
    assert FormulaRegressor(preset=preset, **QUICK).fit(X, np.full(50, 2.5)).formula_ == "2.5"
    assert "x0" not in FormulaRegressor(preset=preset, **QUICK).fit(X, X[:, 1] ** 2).formula_
    assert FormulaRegressor(preset=preset, **QUICK).fit(X[:, :1], np.arange(50)).formula_ == "24.5"
    with pytest.raises(ValueError, match="one class"):
        FormulaClassifier(preset=preset, **QUICK).fit(X, ["a"] * 50)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("shift", "scale"), [(0, 1e40), (0, 1e200), (0, 1e-200), (1.7e9, 100)])
def test_extreme_features_fit_as_well_as_plain_ones(preset, shift, scale, rng):
    unit = rng.normal(size=(300, 2))
    y = 1000 + 50 * unit[:, 0] + 20 * unit[:, 0] * unit[:, 1]
    X = shift + scale * unit
    found = FormulaRegressor(preset=preset, population=300, generations=30, random_state=0).fit(
        X[:200], y[:200]
    )
    assert found.score(X[200:], y[200:]) > 0.999


@pytest.mark.parametrize("preset", PRESETS)
def test_a_target_in_other_units_gives_the_same_formula_scaled(preset):
    X, y = make_friedman1(200, 5, noise=1, random_state=0)
    plain, scaled = (FormulaRegressor(preset=preset, **QUICK).fit(X, y * k) for k in (1, 1000))
    assert plain.size_ == scaled.size_
    np.testing.assert_allclose(scaled.predict(X), 1000 * plain.predict(X), rtol=1e-9)


def test_tiny_coefficients_keep_their_digits(rng):
    X = rng.normal(size=(100, 1))
    assert FormulaRegressor(**QUICK).fit(X, 1.25e-7 * X[:, 0]).formula_ == "1.25e-07 * x0"


def test_columns_in_another_order_are_refused(rng):
    frame = pd.DataFrame(rng.normal(size=(50, 2)), columns=["a", "b"])
    with pytest.raises(ValueError, match="same order"):
        FormulaRegressor(**QUICK).fit(frame, frame.a).predict(frame[["b", "a"]])


@pytest.mark.parametrize("preset", PRESETS)
def test_a_finite_row_gets_a_finite_prediction(preset, rng):
    X = rng.uniform(1, 5, (200, 2))
    found = FormulaRegressor(preset=preset, primitives="add,div,log", **QUICK).fit(
        X, np.log(X[:, 0]) / X[:, 1] + rng.normal(0, 0.02, 200)
    )
    wild = np.array([[a, b] for a in (0, -1, 1e308, -1e308) for b in (0, 3, 1e308, 5e-324)])
    assert np.isfinite(found.predict(wild)).all()
    assert ("holding" in found.formula_) or not {"/", "log"} & set(
        found.formula_.replace("(", " ").split()
    )


@pytest.mark.parametrize("preset", PRESETS)
def test_every_loss_on_the_front_is_that_of_predict(preset):
    X, y = make_friedman1(300, 5, noise=1, random_state=0)
    found = FormulaRegressor(preset=preset, **QUICK).fit(X, y)
    sizes, losses = zip(*((entry["size"], entry["loss"]) for entry in found.front_), strict=True)
    assert [mean_squared_error(y, found.with_size(n).predict(X)) for n in sizes] == pytest.approx(
        losses, rel=1e-12
    )
    assert (sorted(set(sizes)), sorted(losses, reverse=True)) == (list(sizes), list(losses))
    assert len(sizes) > 5


@pytest.mark.parametrize("max_size", [1, 9, 25])
def test_the_printed_formula_keeps_to_the_limit(max_size):
    X, y = make_friedman1(300, 5, random_state=0)
    assert (
        FormulaRegressor(max_size=max_size, **QUICK).fit(X * 1e30 + [0, 1e36, 0, 0, 0], y).size_
        <= max_size
    )


def test_many_classes_and_their_file(tmp_path):
    X, y = load_iris(return_X_y=True)
    found = FormulaClassifier(**QUICK).fit(X, np.array(["a", "b", "c"])[y])
    assert np.mean(found.predict(X) == np.array(["a", "b", "c"])[y]) > 0.95
    (entry,) = (entry for entry in found.front_ if entry["size"] == found.size_)
    assert entry["loss"] == pytest.approx(log_loss(y, found.predict_proba(X)))
    save_model(found.model_, tmp_path / "m.json")
    assert load_model(tmp_path / "m.json") == found.model_


@pytest.mark.parametrize("rows", [1000, 20_000])
def test_probabilities_average_to_the_minority_share_unless_classes_are_weighted(rows, rng):
    y = np.arange(rows) % 10 == 0
    X = rng.normal(size=(rows, 2)) + 0.5 * y[:, np.newaxis]
    plain, balanced = (
        FormulaClassifier(class_weight=w, **QUICK).fit(X, y) for w in (None, "balanced")
    )
    assert plain.predict_proba(X)[:, 1].mean() == pytest.approx(0.1, abs=0.005)
    assert balanced.predict_proba(X)[:, 1].mean() > 0.4


def test_the_scale_of_the_weights_does_not_matter(rng):
    X, y = make_friedman1(200, 5, noise=1, random_state=0)
    weights = rng.random(200)
    found = {
        FormulaRegressor(**QUICK).fit(X, y, weights * k).formula_ for k in (2.0**-20, 1, 2.0**20)
    }
    assert len(found) == 1


def cube(x):
    return x * x * x


def test_pickle_deepcopy_and_clone_with_a_users_primitive(rng):
    X = rng.normal(size=(5000, 2))
    found = FormulaRegressor(primitives=["add", cube], **QUICK).fit(X, 2 * X[:, 0] ** 3)
    assert found.formula_.startswith("2 * cube(x0)")
    assert len(pickle.dumps(found)) < 10_000
    for twin in (
        pickle.loads(pickle.dumps(found)),
        copy.deepcopy(found),
        clone(found).fit(X, 2 * X[:, 0] ** 3),
    ):
        np.testing.assert_array_equal(twin.predict(X), found.predict(X))


def test_a_pipeline_in_a_grid_search_with_workers():
    X, y = make_friedman1(200, 5, random_state=0)
    pipeline = make_pipeline(StandardScaler(), FormulaRegressor(n_jobs=2, **QUICK))
    search = GridSearchCV(pipeline, {"formularegressor__max_size": [5, 40]}, cv=2, n_jobs=2).fit(
        X, y
    )
    assert search.best_params_ == {"formularegressor__max_size": 40}


def test_threads_change_nothing():
    X, y = make_friedman1(5000, 5, random_state=0)
    one, two = (FormulaRegressor(**QUICK | {"population": 300}, n_jobs=n).fit(X, y) for n in (1, 2))
    assert one.front_ == two.front_


@pytest.mark.parametrize("preset", PRESETS)
def test_a_warm_start_on_the_same_data_equals_one_long_search(preset):
    X, y = make_friedman1(200, 5, random_state=0)
    unbroken = FormulaRegressor(preset=preset, **QUICK).fit(X, y)
    resumed = clone(unbroken).set_params(generations=7, warm_start=True).fit(X, y)
    resumed = pickle.loads(pickle.dumps(resumed)).set_params(generations=15).fit(X, y)
    assert (resumed.front_, len(resumed.history_)) == (unbroken.front_, 15)


def test_a_warm_start_on_other_data_starts_from_the_formula():
    X, y = make_friedman1(600, 5, random_state=0)
    found = FormulaRegressor(population=200, generations=40, random_state=0, warm_start=True).fit(
        X[:300], y[:300]
    )
    cold = clone(found).set_params(generations=1).fit(X[300:], y[300:])
    assert (
        found.set_params(generations=1).fit(X[300:], y[300:]).score(X, y) > 0.98 > cold.score(X, y)
    )


def test_a_search_starts_from_a_users_formula(rng):
    frame = pd.DataFrame(
        {
            "a b": rng.uniform(1, 9, 200),
            "t": rng.uniform(1, 9, 200) * 1e20,
            "k": rng.choice(list("xyz"), 200),
        }
    )
    y = 3 * frame["a b"] ** 3 / np.sqrt(frame.t / 1e20) * (frame.k == "y") + 1
    start = 'y = `a b`^3 / sqrt(t) * (k == "y") - 4'
    assert (
        FormulaRegressor(start=start, generations=1, random_state=0).fit(frame, y).score(frame, y)
        > 0.999999
    )
    with pytest.raises(BudwoodError, match="Did you mean 'a b'"):
        FormulaRegressor(start="ab").fit(frame, y)


def test_a_notebook_shows_the_formula_as_text(rng):
    frame = pd.DataFrame({"<b>": rng.normal(size=50)})
    assert "2 * `&lt;b&gt;`" in FormulaRegressor(**QUICK).fit(frame, 2 * frame["<b>"])._repr_html_()
    assert "FormulaRegressor" in FormulaRegressor()._repr_html_()


def test_a_term_uses_a_whole_column_of_categories_at_once(rng, tmp_path):
    factors = dict(
        zip(["a", 'b"}', "c", "d", "e", "f", "g"], [1, 1.4, 1.9, 2.1, 2.8, 3, 4], strict=True)
    )
    frame = pd.DataFrame({"x": rng.uniform(1, 5, 3000), "grade": rng.choice(list(factors), 3000)})
    y = frame.x * frame.grade.map(factors) + rng.normal(0, 0.05, 3000)
    found = FormulaRegressor(max_size=25, generations=40, random_state=0).fit(frame, y)
    assert ("grade{" in found.formula_, found.score(frame, y) > 0.999) == (True, True)
    save_model(found.model_, tmp_path / "m.json")
    assert load_model(tmp_path / "m.json") == found.model_
    for run in (by_python, by_sql, by_c):
        agree(run(found.model_, frame[:50], tmp_path), found.predict(frame[:50])[:, np.newaxis])
    again = FormulaRegressor(start=found.formula_, generations=1).fit(frame[:1500], y[:1500])
    assert again.score(frame, y) > 0.995
