"""The built-in losses. Those with a log link are the deviances of their distributions."""

import math
from collections.abc import Callable
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood import LOG_LINK, LOGIT_LINK, BudwoodError, Floats, Loss, parameter


@attrs.frozen
class Squared(Loss):
    """The squared error, which predicts the mean. It is the default for a quantity."""

    measure = "mean squared error"

    def value(self, score: float, target: float) -> float:
        return (score - target) * (score - target)

    def slope(self, score: float, target: float) -> float:
        return 2.0 * (score - target)

    def curvature(self, score: float, target: float) -> float:
        return 2.0


@attrs.frozen
class Absolute(Loss):
    """The absolute error, which predicts the median, and so is not moved by outliers."""

    measure = "mean absolute error"

    def value(self, score: float, target: float) -> float:
        return abs(score - target)


@attrs.frozen
class Huber(Loss):
    """Half the squared error up to `delta`, and growing in a straight line from there."""

    paper = "Huber 1964"
    measure = "mean Huber loss"

    delta: float | None = parameter(
        None, help="In the target's units; by default 1.345 times a linear model's noise.", above=0
    )

    def suited_to(self, target: Floats, noise: Callable[[], float]) -> Self:
        return self if self.delta else attrs.evolve(self, delta=1.345 * noise())

    def value(self: Any, score: float, target: float) -> float:
        within: float = min(abs(score - target), self.delta)
        return within * (abs(score - target) - within / 2.0)

    def slope(self: Any, score: float, target: float) -> float:
        return float(max(-self.delta, min(score - target, self.delta)))

    def curvature(self: Any, score: float, target: float) -> float:
        # Truly 0 far out, where Newton's step would have no end. This is the reweighting of IRLS.
        return float(self.delta / max(abs(score - target), self.delta))


@attrs.frozen
class Quantile(Loss):
    """The pinball loss, which predicts the value that a share `q` of the targets lie below."""

    paper = "Koenker and Bassett 1978"

    q: float = parameter(0.5, help="The quantile.", above=0, below=1)

    @property
    def measure(self) -> str:
        return f"mean pinball loss at {self.q:g}"

    def value(self, score: float, target: float) -> float:
        return max(self.q * (target - score), (self.q - 1.0) * (target - score))


@attrs.frozen
class Relative(Loss):
    """The square of the error over the target, for errors that grow with the value."""

    measure = "mean squared relative error"

    def suited_to(self, target: Floats, noise: Callable[[], float]) -> Self:
        return _if_all(self, target != 0, "other than 0", target)

    def value(self, score: float, target: float) -> float:
        return (score / target - 1.0) * (score / target - 1.0)

    def slope(self, score: float, target: float) -> float:
        return 2.0 * (score / target - 1.0) / target

    def curvature(self, score: float, target: float) -> float:
        return 2.0 / (target * target)


@attrs.frozen
class Poisson(Loss):
    """For counts. The formula is the exponential of what the search builds."""

    measure = "mean Poisson deviance"
    link = LOG_LINK

    def suited_to(self, target: Floats, noise: Callable[[], float]) -> Self:
        return _if_all(self, (target >= 0) & target.any(), "0 or more, and not all 0", target)

    def value(self, score: float, target: float) -> float:
        log_ratio = math.log(target) - score if target > 0.0 else 0.0
        return 2.0 * (target * log_ratio - target + math.exp(score))

    def slope(self, score: float, target: float) -> float:
        return 2.0 * (math.exp(score) - target)

    def curvature(self, score: float, target: float) -> float:
        return 2.0 * math.exp(score)


@attrs.frozen
class Gamma(Loss):
    """For skewed positive amounts. The formula is the exponential of what the search builds."""

    measure = "mean gamma deviance"
    link = LOG_LINK

    def suited_to(self, target: Floats, noise: Callable[[], float]) -> Self:
        return _if_all(self, target > 0, "above 0", target)

    def value(self, score: float, target: float) -> float:
        ratio = target * math.exp(-score)
        return 2.0 * (ratio - 1.0 - math.log(ratio))

    def slope(self, score: float, target: float) -> float:
        return 2.0 * (1.0 - target * math.exp(-score))

    def curvature(self, score: float, target: float) -> float:
        return 2.0 * target * math.exp(-score)


@attrs.frozen
class Tweedie(Poisson):
    """For amounts that are often 0, such as claims. The formula is an exponential too."""

    power: float = parameter(1.5, help="1 would be poisson, and 2 gamma.", above=1, below=2)

    @property
    def measure(self) -> str:  # type: ignore[override]
        return f"mean Tweedie deviance of power {self.power:g}"

    def value(self, score: float, target: float) -> float:
        one, two = 1.0 - self.power, 2.0 - self.power
        if_right = math.exp(two * math.log(target)) / (one * two) if target > 0.0 else 0.0
        return 2.0 * (if_right - target * math.exp(one * score) / one + math.exp(two * score) / two)

    def slope(self, score: float, target: float) -> float:
        one, two = 1.0 - self.power, 2.0 - self.power
        return 2.0 * (math.exp(two * score) - target * math.exp(one * score))

    def curvature(self, score: float, target: float) -> float:
        one, two = 1.0 - self.power, 2.0 - self.power
        return 2.0 * (two * math.exp(two * score) - one * target * math.exp(one * score))


@attrs.frozen
class Log(Loss):
    """The negative log of the true class's probability. It is the default for classes."""

    measure = "log loss"
    link = LOGIT_LINK

    def value(self, score: float, target: float) -> float:
        against = -score if target > 0.0 else score
        return (against if against > 0.0 else 0.0) + math.log(1.0 + math.exp(-abs(against)))

    def slope(self, score: float, target: float) -> float:
        return 1.0 / (1.0 + math.exp(-score)) - target

    def curvature(self, score: float, target: float) -> float:
        odds = math.exp(-abs(score))
        return odds / ((1.0 + odds) * (1.0 + odds))


@attrs.frozen
class ErrorRate(Log):
    """1 for a wrong class, else 0. Having no slope of its own, it fits weights by the log
    loss's."""

    measure = "error rate"

    def value(self, score: float, target: float) -> float:
        return 0.0 if (score > 0.0) == (target > 0.0) else 1.0


LOSSES = Squared, Absolute, Huber, Quantile, Relative, Poisson, Gamma, Tweedie, Log, ErrorRate


def _if_all[L: Loss](loss: L, is_allowed: NDArray[np.bool_], wanted: str, target: Floats) -> L:
    if not is_allowed.all():
        raise BudwoodError(
            f"The loss {loss.name!r} needs targets that are {wanted}, but {np.sum(~is_allowed):,} "
            f"are not, such as {target[~is_allowed][0]:g}."
        )
    return loss
