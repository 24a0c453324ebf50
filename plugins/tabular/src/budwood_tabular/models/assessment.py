"""An honest score: on rows that played no part in the search, beside two baselines."""

import numpy as np

from budwood import IDENTITY_LINK, Floats, Ints, Loss
from budwood_engine import LinearModel, LossKernels
from budwood_tabular.models.metrics import applied, summary
from budwood_tabular.models.model import Model
from budwood_tabular.tables.encoding import encode, learn_inputs
from budwood_tabular.tables.examples import Examples, take_rows

_MOST_BASELINE_ROWS = 50_000


def assess(
    model: Model, loss: Loss, examples: Examples, training: Ints, test: Ints
) -> dict[str, dict[str, float]]:
    """The figures of the formula, a linear model and a constant, all fitted on `training`."""
    used = {name: examples.columns[name] for name in model.columns_used}
    values = {
        "formula": model.scores(take_rows(used, test), len(test)),
        **baselines(loss, examples, training, test),
    }
    # A row that gets no prediction counts as if it got the constant's, so that it is no escape.
    np.copyto(values["formula"], values["constant"], where=np.isnan(values["formula"]))
    weights = None if examples.weights is None else examples.weights[test]
    return {name: summary(loss, v, examples.target[test], weights) for name, v in values.items()}


def score_on(rows: Ints, model: Model, loss: Loss, examples: Examples) -> dict[str, float]:
    """The figures of the formula alone, on rows where it is defined."""
    values = model.scores(take_rows(examples.columns, rows), len(rows))
    weights = None if examples.weights is None else examples.weights[rows]
    return summary(loss, values, examples.target[rows], weights)


def baselines(loss: Loss, examples: Examples, training: Ints, test: Ints) -> dict[str, Floats]:
    """Under the search's loss. For classes, the linear model has scikit-learn's default ridge."""
    if len(training) > _MOST_BASELINE_ROWS:
        # The first row of each class is added, so that the sample lacks none.
        firsts = training[np.unique(examples.strata()[training], return_index=True)[1]]
        training = np.union1d(training[:: -(-len(training) // _MOST_BASELINE_ROWS)], firsts)
    inputs = learn_inputs(examples, training, "standard")
    known, unseen = (encode(examples, inputs, rows) for rows in (training, test))

    def values(width: int) -> Floats:
        columns = np.nan_to_num(known.columns[:width]).astype(np.float64)
        model = LinearModel(
            LossKernels(loss), columns, known.target, known.row_weights, known.classes
        )
        fitted = model.fit(ridge=float(loss.for_classes), settled=1e-7)
        scores: Floats = fitted[:, :1] + fitted[:, 1:] @ np.nan_to_num(unseen.columns[:width])
        is_prediction = loss.for_classes or loss.link == IDENTITY_LINK
        return scores if is_prediction else applied(loss.link.prediction_of, scores)

    return {"linear": values(len(inputs)), "constant": values(0)}
