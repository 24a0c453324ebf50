"""The field's standard problems."""

from budwood_benchmarks.problems import Multiplexer, Parity, Quartic, Samples

__all__ = ["Multiplexer", "Parity", "Quartic", "Samples"]
