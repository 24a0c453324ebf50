"""How good a model's predictions are, in float64."""

from collections.abc import Callable
from typing import Any

import numpy as np

from budwood import IDENTITY_LINK, Floats, Function, Loss
from budwood_engine import (
    ErrorRate,
    Formula,
    Log,
    Squared,
    Variable,
    evaluate,
    likeliest,
    row_losses,
    spread,
)


def losses_of(loss: Loss, values: Floats, target: Floats) -> Floats:
    """The loss on each row, of a model's values: its predictions or, for classes, its scores."""
    if not loss.for_classes and loss.link != IDENTITY_LINK:
        values = applied(loss.link.score_of, values)
    return row_losses(loss, values, target)


def applied(function: Callable[[float], float], values: Floats) -> Floats:
    """One direction of a link, on a row of values."""
    call = Formula.call(Function(function, "link", 1), column := Variable("value"))
    return evaluate([call], {column: values[0]}, values.shape[1])


def summary(
    loss: Loss, values: Floats, target: Floats, weights: Floats | None = None
) -> dict[str, float]:
    """The figures that people expect for the task and, if it is none of them, the search's loss."""

    def mean(of_rows: Any) -> float:
        return float(np.average(of_rows, weights=weights))

    is_usual = loss in (Squared(), Log(), ErrorRate())
    own = {} if is_usual else {"loss": mean(losses_of(loss, values, target))}
    if loss.for_classes:
        log_loss = mean(row_losses(Log(), values, target))
        return {"error": mean(likeliest(values) != target), "log_loss": log_loss, **own}
    rmse, deviation = mean(row_losses(Squared(), values, target)) ** 0.5, spread(target, weights)[1]
    unexplained = rmse / deviation * (rmse / deviation) if deviation else float(rmse > 0)
    return {"r2": 1 - unexplained, "rmse": rmse, **own}
