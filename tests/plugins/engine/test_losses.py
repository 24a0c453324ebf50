"""Every loss, in every search, against scikit-learn and SciPy."""

import math

import attrs
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, huber
from sklearn import linear_model, metrics

from budwood import LOG_LINK, BudwoodError, Loss, Recipe, Run, build, evolve, parameter
from budwood_engine import LinearModel, LossKernels, row_losses
from budwood_tabular import FormulaClassifier, FormulaRegressor, load_model, save_model

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (800, 3))
SCORE = 1 + X @ [0.9, -0.6, 0.4]
TARGETS = {
    "counts": RNG.poisson(np.exp(SCORE)).astype(float),
    "amounts": RNG.gamma(3, np.exp(SCORE) / 3),
    "skewed": 10 * SCORE + RNG.exponential(3, 800),
}
WEIGHTS = RNG.integers(1, 4, 800).astype(float)
TIGHT = {"alpha": 0, "tol": 1e-10, "max_iter": 1000}
PEERS = {
    "poisson": ("counts", linear_model.PoissonRegressor(**TIGHT)),
    "gamma": ("amounts", linear_model.GammaRegressor(**TIGHT)),
    "tweedie:power=1.3": ("counts", linear_model.TweedieRegressor(power=1.3, link="log", **TIGHT)),
    "quantile:q=0.9": ("skewed", linear_model.QuantileRegressor(quantile=0.9, alpha=0)),
    "absolute": ("skewed", linear_model.QuantileRegressor(alpha=0)),
    "squared": ("skewed", linear_model.LinearRegression()),
}
QUICK = {"population": 100, "generations": 15, "random_state": 0}


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("squared", metrics.mean_squared_error),
        ("absolute", metrics.mean_absolute_error),
        ("huber:delta=0.7", lambda y, p: huber(0.7, y - p).mean()),
        ("quantile:q=0.9", lambda y, p: metrics.mean_pinball_loss(y, p, alpha=0.9)),
        ("relative", lambda y, p: np.mean(((p - y) / y) ** 2)),
        ("poisson", metrics.mean_poisson_deviance),
        ("gamma", metrics.mean_gamma_deviance),
        ("tweedie", lambda y, p: metrics.mean_tweedie_deviance(y, p, power=1.5)),
    ],
)
@pytest.mark.parametrize("unit", [1e-100, 1.0, 1e100])
def test_the_value(name, oracle, unit):
    loss, y, predicted = build("loss", name), unit * TARGETS["amounts"], unit * np.exp(SCORE)
    scores = np.log(predicted) if loss.link == LOG_LINK else predicted
    found = row_losses(loss, scores[np.newaxis], y).mean()
    assert found == pytest.approx(oracle(y, predicted), rel=1e-11, abs=0)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("name", PEERS)
def test_a_sum_of_linear_terms_is_scikit_learns_model(name, weights):
    y, peer = TARGETS[PEERS[name][0]], PEERS[name][1]
    ours = FormulaRegressor(loss=name, primitives="add", **QUICK).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict(X), peer.fit(X, y, weights).predict(X), 2e-3, 0.02)


@pytest.mark.parametrize("preset", ["classic", "linear"])
@pytest.mark.parametrize("name", PEERS)
def test_linear_scaling_fits_its_line_under_the_loss(name, preset):
    y, peer, column = TARGETS[PEERS[name][0]], PEERS[name][1], SCORE[:, np.newaxis]
    ours = FormulaRegressor(preset=preset, loss=name, primitives="add,variables", **QUICK)
    found = ours.fit(column, y).predict(column)
    np.testing.assert_allclose(found, peer.fit(column, y).predict(column), 2e-3, 0.02)
    assert ours.history_[-1]["best_loss"] == pytest.approx(ours.front_[-1]["loss"], rel=0.01)


@pytest.mark.parametrize("classes", [2, 12])
def test_a_linear_model_too_wide_to_factor_is_logistic_regression(classes):
    columns = RNG.normal(size=(500 // classes, 600))
    y = (columns[:classes] + RNG.gumbel(size=(classes, 600))).argmax(axis=0)
    model = LinearModel(LossKernels(build("loss", "log")), columns, 1.0 * y, np.ones(600), classes)
    peer = linear_model.LogisticRegression(tol=1e-10, max_iter=1000).fit(columns.T, y)
    np.testing.assert_allclose(model.fit(ridge=1.0)[:, 1:], peer.coef_, atol=1e-3)


def lopsided(prediction, target):
    error = prediction - target
    return 7.0 + (9 * error * error if error < 0 else error * error)


@attrs.frozen
class LogCosh(Loss):
    width: float = parameter(1.0, help="")

    def value(self, score, target):
        return math.log(math.cosh((score - target) / self.width))


@pytest.mark.parametrize("preset", ["formula", "classic"])
@pytest.mark.parametrize("loss", [lopsided, LogCosh(2.0)])
def test_a_loss_of_ones_own_is_minimised(loss, preset, tmp_path):
    y, value = TARGETS["skewed"], np.vectorize(getattr(loss, "value", loss))
    best = minimize(lambda c: value(c[0] + c[1] * SCORE, y).mean(), [0, 10])
    ours = FormulaRegressor(preset=preset, loss=loss, primitives="add,variables", **QUICK)
    found = ours.fit(SCORE[:, np.newaxis], y).predict(SCORE[:, np.newaxis])
    np.testing.assert_allclose(found, best.x[0] + best.x[1] * SCORE, atol=0.02)
    assert ours.front_[-1]["loss"] == pytest.approx(best.fun, rel=1e-4)
    save_model(ours.model_, tmp_path / "model.json")
    assert load_model(tmp_path / "model.json") == ours.model_


@pytest.mark.parametrize("preset", ["formula", "classic"])
def test_a_function_on_two_classes_is_given_the_probability(preset):
    y = np.random.default_rng(1).random(800) < expit(4 * X[:, 0] * X[:, 1] + X[:, 2])
    ours = FormulaClassifier(preset=preset, loss=lambda p, t: (p - t) ** 2, **QUICK).fit(X, y)
    brier = metrics.brier_score_loss(y, ours.predict_proba(X)[:, 1])
    assert ours.front_[-1]["loss"] == pytest.approx(brier)
    assert brier < metrics.brier_score_loss(y, expit(4 * X[:, 0] * X[:, 1] + X[:, 2])) + 0.01


@pytest.mark.parametrize("loss", ["absolute", "huber"])
@pytest.mark.parametrize("preset", ["formula", "classic"])
def test_a_robust_loss_sees_past_outliers(loss, preset):
    rng, truth = np.random.default_rng(2), 5 * X[:, 0] * X[:, 1] + 2 * X[:, 2]
    y = truth + rng.normal(0, 0.05, 800) + 40 * (rng.random(800) < 0.1)
    settings = QUICK | {"population": 400, "generations": 30}
    found = FormulaRegressor(preset=preset, loss=loss, **settings).fit(X, y).predict(X)
    assert np.abs(found - truth).mean() < 0.3


def test_the_setting_reaches_the_fitness_under_a_wrapper_and_is_stored():
    recipe = Recipe(problem="quartic", fitness="down-sampled", loss="quantile:q=0.2", generations=3)
    assert Recipe(recipe.to_data()) == recipe
    assert evolve(recipe).to_data()["measure"] == "mean pinball loss at 0.2"


def test_the_command_line_shows_the_loss_beside_a_linear_model_under_it(budwood):
    quick = "--population", 50, "--generations", 5, "--seed", 0
    shown = budwood("fit", "example:diabetes", "--loss", "poisson", *quick).out
    assert "exp(" in shown
    assert shown.count("mean Poisson deviance") == 3


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (FormulaRegressor(loss="poisson"), SCORE - 1, "'poisson' needs targets that are 0 or more"),
        (FormulaRegressor(loss="gamma"), TARGETS["counts"], "above 0"),
        (FormulaRegressor(loss="relative"), TARGETS["counts"], "other than 0"),
        (FormulaRegressor(loss="log"), SCORE, "does not apply to regression"),
        (FormulaRegressor(loss="quantile:q=2"), SCORE, "q of 'quantile' must be below 1"),
        (FormulaRegressor(loss="poison"), SCORE, "Did you mean 'poisson'"),
        (FormulaRegressor(loss=lambda p, t: str(p)), SCORE, "cannot be compiled"),
        (FormulaClassifier(loss="huber"), SCORE > 1, "does not apply to classification"),
        (FormulaClassifier(loss="error-rate"), X.argmax(axis=1), "need the loss 'log'"),
    ],
)
def test_a_loss_that_cannot_work_is_refused(model, y, message):
    with pytest.raises(BudwoodError, match=message):
        model.fit(X, y)


@pytest.mark.parametrize("scaled", [False, True])
def test_a_loss_of_zero_is_only_for_what_is_right_on_the_small_rows_too(scaled):
    problem = "formula:expression=exp(x) + x,low=0,high=20"
    run = Run(Recipe(problem=problem, fitness={"linear_scaling": scaled}))
    programs = run.space.parse("exp(x)", "exp(x) + x", "x + exp(x)")
    wrong, right, also_right = run.evaluator.score(programs, run.step("test")).losses
    assert wrong > 10
    assert right == also_right
    assert scaled or right == 0
