"""The contract of a loss: how wrong one prediction is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import attrs

from budwood.arrays import Floats
from budwood.component import Component


@attrs.frozen
class Link:
    """How the score that a program computes stands to the prediction that it makes."""

    name: str
    score_of: Callable[[float], float] = attrs.field(repr=False)
    prediction_of: Callable[[float], float] = attrs.field(repr=False)


def _unchanged(value: float) -> float:
    return value


def _log_odds(chance: float) -> float:
    return math.log(chance / (1.0 - chance))


def _logistic(score: float) -> float:
    return 1.0 / (1.0 + math.exp(-score))


IDENTITY_LINK = Link("identity", _unchanged, _unchanged)
LOG_LINK = Link("log", math.log, math.exp)
LOGIT_LINK = Link("logit", _log_odds, _logistic)
"""The link of every loss for classes, whose target is 1 for the second class and 0 for the
first."""


class Loss(Component, ABC):
    """The cost of one row's score, given its target. Under the identity link a score is a
    prediction.

    `value`, `slope` and `curvature` are compiled as a primitive is. Of `self`, they may read the
    parameters that are numbers.
    """

    link: ClassVar[Link] = IDENTITY_LINK

    @property
    def measure(self) -> str:
        """What the mean over the rows is called when it is shown."""
        return f"mean {self.name} loss"

    @property
    def for_classes(self) -> bool:
        return self.link == LOGIT_LINK

    @abstractmethod
    def value(self, score: float, target: float) -> float:
        """The loss, which should be least where the prediction is right."""

    def slope(self, score: float, target: float) -> float:
        """The first derivative by the score. Without both derivatives, differences stand in."""
        raise NotImplementedError

    def curvature(self, score: float, target: float) -> float:
        """The second derivative by the score, or anything positive that is as large on average."""
        raise NotImplementedError

    def suited_to(self, target: Floats, noise: Callable[[], float]) -> Self:
        """This loss with any open parameter settled. Raise BudwoodError for a target it cannot
        take.

        `noise()` is a robust standard deviation of a linear model's errors on the training rows.
        """
        return self
