"""Choosing a run's result, and when to stop it, by cases that the search never sees."""

from budwood_validation.policy import Validation
from budwood_validation.stopping import ValidationGap, ValidationStall

__all__ = ["Validation", "ValidationGap", "ValidationStall"]
