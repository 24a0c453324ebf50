"""What this package offers."""

from budwood import BestOfRun, Observer, hookimpl
from budwood_validation.policy import Validation
from budwood_validation.stopping import ValidationGap, ValidationStall


@hookimpl
def budwood_best_of_run_policies() -> list[type[BestOfRun]]:
    return [Validation]


@hookimpl
def budwood_observers() -> list[type[Observer]]:
    return [ValidationStall, ValidationGap]
