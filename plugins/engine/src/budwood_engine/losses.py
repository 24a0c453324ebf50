"""The losses, each a plain function of one row's prediction and target.

For two classes the target is -1 or +1, and a prediction above zero means the second class.
"""

import math
from typing import Literal, NamedTuple, TypeAlias

from budwood import Function

LossName: TypeAlias = Literal["squared", "absolute", "log", "error-rate"]


class Loss(NamedTuple):
    measure: str
    of_row: Function
    for_classes: bool
    degree: int
    """Multiplying predictions and targets by c multiplies the loss by c to this power."""


def squared_error(prediction: float, target: float) -> float:
    return (prediction - target) * (prediction - target)


def absolute_error(prediction: float, target: float) -> float:
    return abs(prediction - target)


def log_loss(log_odds: float, sign: float) -> float:
    margin = log_odds * sign
    return (0.0 if margin > 0.0 else -margin) + math.log(1.0 + math.exp(-abs(margin)))


def misclassified(prediction: float, sign: float) -> float:
    return 0.0 if (prediction > 0.0) == (sign > 0.0) else 1.0


LOSSES: dict[LossName, Loss] = {
    "squared": Loss("mean squared error", Function(squared_error), for_classes=False, degree=2),
    "absolute": Loss("mean absolute error", Function(absolute_error), for_classes=False, degree=1),
    "log": Loss("log loss", Function(log_loss), for_classes=True, degree=0),
    "error-rate": Loss("error rate", Function(misclassified), for_classes=True, degree=0),
}
