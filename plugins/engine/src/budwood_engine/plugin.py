"""What this package offers."""

from typing import Any

from budwood import Fitness, Problem, hookimpl
from budwood_engine.additive import FittedWeights
from budwood_engine.fitness import Outputs
from budwood_engine.primitives import FUNCTIONS, SETS, VARIABLES, Constant
from budwood_engine.problems import Multiplexer, Parity, Quartic, Samples


@hookimpl
def budwood_primitives() -> list[Any]:
    return [*FUNCTIONS.values(), VARIABLES, Constant, *SETS]


@hookimpl
def budwood_fitnesses() -> list[type[Fitness]]:
    return [Outputs, FittedWeights]


@hookimpl
def budwood_problems() -> list[type[Problem]]:
    return [Parity, Multiplexer, Samples, Quartic]
