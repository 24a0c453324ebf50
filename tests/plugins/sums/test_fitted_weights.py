"""The `fitted-weights` fitness against scikit-learn and NumPy."""

import numpy as np
import pytest
from scipy.stats import kurtosis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from budwood import Archive, Evaluator, Step, build_primitives
from budwood_engine import Dataset, LinearModel, Log, LossKernels, Variable
from budwood_engine.evaluation import Intervals
from budwood_sums import FittedWeights, Sums
from budwood_sums.fitting.calibration import widened_ranges
from budwood_sums.fitting.ridge import CANDIDATES, choose_ridge, left_out_losses
from budwood_trees import Trees
from numpy_oracle import interpret

PRIMITIVES = build_primitives(
    "add,sub,mul,div,aq,neg,min,max,gt,lt,abs,square,sqrt,log,exp,tanh,sin"
)
RNG = np.random.default_rng(0)
COLUMNS = RNG.normal([[0], [2], [0]], 1, (3, 500)).astype(np.float32)
BY_NAME = dict(zip("abc", COLUMNS.astype(float), strict=True))
A, B, C = BY_NAME.values()
WEIGHTS = RNG.integers(1, 4, 500).astype(float)


def fitted(texts, target, classes=0, weights=None, max_size=60, **parameters):
    """The terms' evaluator, their population after one step, and their formulas at convergence."""
    cases = Dataset(tuple(map(Variable, "abc")), COLUMNS, target, classes, weights)
    space = Sums(max_size).bind(PRIMITIVES, cases)
    evaluator = Evaluator(space, FittedWeights(**parameters).bind(space, cases, 1), cases)
    population = evaluator.score(space.parse(texts), Step(0))
    finalists, chosen, *_ = evaluator.scorer.finalists(Archive(population, population.losses, 0))
    return evaluator, population, finalists[chosen]


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_regression_is_least_squares(weights):
    y = 5 + 2 * A * B - 3 * C + RNG.normal(size=500)
    evaluator, population, (formula,) = fitted("a * b + c", y, weights=weights, ridge=1e-9)
    design, root = (
        np.column_stack([np.ones(500), A * B, C]),
        np.sqrt(1 if weights is None else weights),
    )
    best = design @ np.linalg.lstsq((design.T * root).T, y * root)[0]
    np.testing.assert_allclose(interpret(formula, BY_NAME), best, atol=1e-4)

    error, rows = (
        np.average((best - y) ** 2, weights=weights),
        500 if weights is None else weights.sum(),
    )
    assert evaluator.test(population, Step(0))[0] == pytest.approx(error, rel=1e-5)
    excess_kurtosis = kurtosis((A * B).repeat(1 if weights is None else weights.astype(int)))
    price = 1 + 3 * 3 + excess_kurtosis  # of c, and of the three nodes and the tails of a * b
    price += 3 * 4 / (rows - 4)  # for fitting three constants to so many rows
    assert population.losses[0] == pytest.approx(error * np.exp(2 * price / rows), rel=0.02 / rows)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_classification_is_ridge_logistic_regression(classes, weights):
    y = np.argmax((np.array([A * B, 2 * C - 1, -C]) + RNG.gumbel(size=(3, 500)))[:classes], axis=0)
    free = {"variable_price": 0, "node_price": 0, "constant_price": 0, "ridge": 2.0}
    texts = "\n".join(["a * b + c"] * (3 if classes == 3 else 1))
    evaluator, population, formulas = fitted(texts, y.astype(float), classes, weights, **free)
    terms = np.column_stack([A * B, C])
    terms /= np.sqrt(np.diag(np.cov(terms.T, aweights=weights, ddof=0)))
    oracle = LogisticRegression(alpha=2.0, tol=1e-10).fit(terms, y, weights)

    scores = np.array([np.zeros(500)] * (classes == 2) + [interpret(f, BY_NAME) for f in formulas])
    np.testing.assert_allclose(
        (np.exp(scores) / np.exp(scores).sum(axis=0)).T,
        oracle.predict_proba(terms),
        atol=0.01 if classes == 3 else 1e-4,
    )
    best = log_loss(y, oracle.predict_proba(terms), sample_weight=weights)
    assert evaluator.test(population, Step(0))[0] == pytest.approx(best, rel=0.01)


@pytest.mark.parametrize(
    ("text", "max_size", "kept"),
    [
        ("a + c + sin(b)", 60, {"a", "c"}),
        ("a + a + (a + 1) * 1 + c", 60, {"a", "c"}),
        ("a + c", 5, {"a"}),
        ("a + c / a + log(c) + b * 0", 60, {"a"}),
    ],
)
def test_terms_go_if_useless_repeated_too_many_or_undefined_nearby(text, max_size, kept):
    y = 3 * A + C + 0.1 * np.random.default_rng(1).normal(size=500)
    _, population, (formula,) = fitted(text, y, max_size=max_size)
    assert ({v.name for v in formula.variables}, population.sizes[0]) == (kept, 1 + 4 * len(kept))


def test_intervals_hold_every_value_and_flag_every_undefined_one():
    cases = Dataset(
        tuple(map(Variable, "abc")), np.abs(COLUMNS) * [[1], [1], [-1]] - [[1], [0], [0]], A
    )
    space = Trees(max_size=12, initial_depths=(1, 3)).bind(PRIMITIVES, cases)
    programs, ranges = space.create(600, Step(0)), widened_ranges(cases.columns)
    found = Intervals(space.primitives, ranges).of(space.lower(programs))
    points = dict(zip("abc", RNG.uniform(*ranges.T, (2000, 3)).T, strict=True))
    for index in np.flatnonzero(~np.isnan(found[:, 0])):
        values, (low, high) = interpret(space.formula(programs, index), points), found[index]
        slack = 1e-5 * (1 + np.abs(values))
        assert np.all((low - slack <= values) & (values <= high + slack))
    assert 0.1 < np.isnan(found[:, 0]).mean() < 0.6


def test_noise_gets_a_stronger_ridge_than_a_sharp_boundary():
    columns, weights = RNG.normal(size=(10, 200)), np.ones(200)
    assert choose_ridge(columns, 1.0 * (RNG.random(200) < 0.5), 2, weights) == max(CANDIDATES)
    assert choose_ridge(columns, 1.0 * (columns[0] > 0), 2, weights) < 1


@pytest.mark.parametrize("classes", [2, 4])
def test_the_left_out_losses_are_those_of_really_leaving_each_row_out(classes):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(120, 4))
    y = (X[:, :classes] + rng.gumbel(size=(120, classes))).argmax(axis=1)
    model = LinearModel(LossKernels(Log()), X.T, 1.0 * y, np.ones(120), classes)
    found = dict(zip(CANDIDATES, left_out_losses(model), strict=True))
    for ridge in (10.0, 0.1):
        peer = LogisticRegression(alpha=ridge)
        chances = cross_val_predict(peer, X, y, cv=LeaveOneOut(), method="predict_proba")
        assert found[ridge] == pytest.approx(-np.log(chances[np.arange(120), y]).sum(), rel=0.005)
