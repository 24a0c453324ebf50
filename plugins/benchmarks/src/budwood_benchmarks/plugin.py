"""What this package offers."""

from budwood import Problem, hookimpl
from budwood_benchmarks.problems import Multiplexer, Parity, Quartic, Samples


@hookimpl
def budwood_problems() -> list[type[Problem]]:
    return [Parity, Multiplexer, Samples, Quartic]
