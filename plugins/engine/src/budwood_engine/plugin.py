"""What this package offers."""

from typing import Any

from budwood import Fitness, Loss, hookimpl
from budwood_engine.primitives.functions import FUNCTIONS, SETS
from budwood_engine.primitives.terminals import VARIABLES, Constant
from budwood_engine.scoring.fitness import Outputs
from budwood_engine.scoring.losses import LOSSES


@hookimpl
def budwood_primitives() -> list[Any]:
    return [*FUNCTIONS.values(), VARIABLES, Constant, *SETS]


@hookimpl
def budwood_fitnesses() -> list[type[Fitness]]:
    return [Outputs]


@hookimpl
def budwood_losses() -> list[type[Loss]]:
    return list(LOSSES)
