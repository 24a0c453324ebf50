"""An honest score: on rows that played no part in the search, beside two baselines."""

import numpy as np
from scipy.optimize import minimize

from budwood import Floats, Ints
from budwood_tabular.encoding import encode, learn_inputs
from budwood_tabular.examples import Examples, take_rows
from budwood_tabular.finishing import constant_scores
from budwood_tabular.metrics import summary
from budwood_tabular.model import Model, log_probabilities

_MOST_BASELINE_ROWS = 50_000


def assess(
    model: Model, examples: Examples, training: Ints, test: Ints
) -> dict[str, dict[str, float]]:
    """The figures of the formula, a linear model and a constant, all fitted on `training`."""
    used = {name: examples.columns[name] for name in model.columns_used}
    scores = {
        "formula": model.scores(take_rows(used, test), len(test)),
        "linear": _linear_scores(examples, training, test),
        "constant": np.array(constant_scores(examples, training))[:, np.newaxis].repeat(
            len(test), 1
        ),
    }
    weights = None if examples.weights is None else examples.weights[test]
    target, has_classes = examples.target[test], bool(examples.classes)
    return {name: summary(values, target, has_classes, weights) for name, values in scores.items()}


def _linear_scores(examples: Examples, training: Ints, test: Ints) -> Floats:
    if len(training) > _MOST_BASELINE_ROWS:
        # The first row of each class is added, so that the sample lacks none.
        firsts = training[np.unique(examples.strata()[training], return_index=True)[1]]
        training = np.union1d(training[:: -(-len(training) // _MOST_BASELINE_ROWS)], firsts)
    inputs = learn_inputs(examples, training, "standard")
    known, unseen = (
        np.nan_to_num(encode(examples, inputs, rows).columns).astype(np.float64)
        for rows in (training, test)
    )
    weights = np.ones(len(training)) if examples.weights is None else examples.weights[training]
    fit = _logistic_regression if examples.classes else _least_squares
    with_intercepts = (
        np.vstack((np.ones(columns.shape[1]), columns)) for columns in (known, unseen)
    )
    coefficients = fit(next(with_intercepts), examples.target[training], weights)
    return coefficients @ next(with_intercepts)


def _least_squares(design: Floats, target: Floats, weights: Floats) -> Floats:
    roots = np.sqrt(weights)
    return np.atleast_2d(np.linalg.lstsq((design * roots).T, target * roots)[0]).astype(np.float64)


def _logistic_regression(design: Floats, target: Floats, weights: Floats) -> Floats:
    """scikit-learn's default model, whose import would be most of the wait outside the search."""
    is_class = target == np.arange(target.max() + 1)[:, np.newaxis]
    shape = len(is_class) if len(is_class) > 2 else 1, len(design)

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        logs = log_probabilities(flat.reshape(shape) @ design)
        slopes = flat.reshape(shape) * (np.arange(len(design)) > 0)
        residuals = ((np.exp(logs) - is_class) * weights)[-shape[0] :]
        loss = np.sum(slopes**2) / 2 - (logs * is_class).sum(axis=0) @ weights
        return loss, (residuals @ design.T + slopes).ravel()

    found = minimize(loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B")
    return np.reshape(found.x, shape)
