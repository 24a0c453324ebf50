"""The search for a sum of small terms: `breeding` offers terms, and `fitting` keeps some."""

from budwood_sums.fitness import FittedWeights
from budwood_sums.representation import Sums
from budwood_sums.variation import Edits

__all__ = ["Edits", "FittedWeights", "Sums"]
