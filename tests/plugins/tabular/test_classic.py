import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, make_friedman1
from sklearn.metrics import log_loss, mean_squared_error

from budwood_engine import parse_formula
from budwood_tabular import FormulaClassifier, FormulaRegressor, load_model, save_model
from numpy_oracle import interpret

CLASSIC = {"preset": "classic", "population": 300, "generations": 30, "random_state": 0}


def test_the_printed_formula_is_the_prediction():
    X, y = make_friedman1(400, 5, random_state=0)
    regressor = FormulaRegressor(**CLASSIC, primitives="add,sub,mul").fit(X, y)
    formula = parse_formula(regressor.formula_)
    printed = interpret(formula, {f"x{index}": X[:, index] for index in range(5)})
    np.testing.assert_array_equal(regressor.predict(X), printed)
    assert (regressor.size_, regressor.score(X, y) > 0.7) == (len(formula.tokens), True)
    assert len(regressor.history_) == 30
    assert regressor.history_[-1]["best_loss"] == pytest.approx(
        mean_squared_error(y, printed), rel=1e-3
    )


def test_the_classifier_and_its_file(tmp_path):
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    classifier = FormulaClassifier(**CLASSIC).fit(X, y.map({0: "malignant", 1: "benign"}))
    assert classifier.front_[-1]["loss"] == pytest.approx(
        log_loss(y, classifier.predict_proba(X)[:, 0])
    )
    assert np.mean((classifier.predict(X) == "benign") == y) > 0.95
    save_model(classifier.model_, tmp_path / "m.json")
    assert load_model(tmp_path / "m.json") == classifier.model_


def test_threads_change_nothing():
    X, y = make_friedman1(30_000, 5, random_state=0)
    one, two = (FormulaRegressor(**CLASSIC, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert one.front_ == two.front_
