"""A guard on the default search: a change that makes its formulas worse fails here.

Each table has a true model, which marks the best possible score. The limits leave room for another
processor's rounding, and are all missed by a search that is cut to three generations.
"""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.datasets import make_friedman1, make_friedman3
from sklearn.metrics import log_loss, r2_score

from budwood_tabular import FormulaClassifier, FormulaRegressor

ROWS, SEEDS = 400, (0, 1, 2)


def unexplained(make, noise, seed, **settings):
    X, y = make(ROWS, noise=noise, random_state=seed)
    new_X, truth = make(4000, random_state=100 + seed)
    model = FormulaRegressor(random_state=seed, **settings).fit(X, y)
    return 1 - r2_score(truth, model.predict(new_X))


def friedman_1(seed, **settings):
    return unexplained(make_friedman1, 1.0, seed, **settings)


def friedman_3(seed, **settings):
    return unexplained(make_friedman3, 0.1, seed, **settings)


def excess_log_loss(chances_of, seed, **settings):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(ROWS + 4000, 6))
    chances = chances_of(*X.T)
    y = (chances.cumsum(axis=1) < rng.random((len(X), 1))).sum(axis=1)
    model = FormulaClassifier(random_state=seed, **settings).fit(X[:ROWS], y[:ROWS])
    return log_loss(y[ROWS:], model.predict_proba(X[ROWS:])) - log_loss(y[ROWS:], chances[ROWS:])


def two_classes(seed, **settings):
    def chances(a, b, c, d, *idle):
        second = expit(3 * a * b + 3 * np.abs(c) - 2 * d * (a > 0.5) - 2)
        return np.column_stack((1 - second, second))

    return excess_log_loss(chances, seed, **settings)


def three_classes(seed, **settings):
    def chances(a, b, c, d, *idle):
        return softmax(np.column_stack((3 * a * b, 2 * c * c - 2 + d, 4 * np.maximum(a, d) - 2)), 1)

    return excess_log_loss(chances, seed, **settings)


LIMITS = {friedman_1: 0.006, friedman_3: 0.035, two_classes: 0.065, three_classes: 0.08}


@pytest.mark.parametrize("shortfall", LIMITS)
def test_the_default_search_comes_close_to_the_true_model(shortfall):
    assert np.mean([shortfall(seed) for seed in SEEDS]) < LIMITS[shortfall]


@pytest.mark.parametrize("shortfall", LIMITS)
def test_the_guard_catches_a_weakened_search(shortfall):
    assert np.mean([shortfall(seed, generations=3) for seed in SEEDS]) > LIMITS[shortfall]
