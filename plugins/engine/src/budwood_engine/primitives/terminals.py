"""The built-in terminals."""

import attrs
import numpy as np

from budwood import Cases, Floats, Inputs, RandomConstant, parameter


@attrs.frozen
class Constant(RandomConstant):
    """A number drawn uniformly when it enters a program."""

    low: float = parameter(-1.0, help="One end of the range.", at_least=-1e30, at_most=1e30)
    high: float = parameter(1.0, help="The other end.", at_least=-1e30, at_most=1e30)

    def draw(self, count: int, training: Cases, rng: np.random.Generator) -> Floats:
        return self.low + (self.high - self.low) * rng.random(count)


VARIABLES = Inputs("variables", "One terminal for each of the problem's inputs.")
