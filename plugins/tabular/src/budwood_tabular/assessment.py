"""An honest score: on rows that played no part in the search, beside two baselines."""

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression

from budwood import Floats, Ints
from budwood_tabular.encoding import encode, learn_inputs
from budwood_tabular.examples import Examples, take_rows
from budwood_tabular.finishing import constant_scores
from budwood_tabular.metrics import summary
from budwood_tabular.model import Model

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
        np.nan_to_num(encode(examples, inputs, rows).columns.T).astype(np.float64)
        for rows in (training, test)
    )
    head = LogisticRegression(max_iter=1000) if examples.classes else LinearRegression()
    weights = None if examples.weights is None else examples.weights[training]
    linear = head.fit(known, examples.target[training], weights)
    scores = linear.decision_function(unseen) if examples.classes else linear.predict(unseen)
    return np.atleast_2d(scores.T)
