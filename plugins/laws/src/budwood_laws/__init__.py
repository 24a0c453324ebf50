"""A law whose form the user knows: a search for its constants, which needs no starting values."""

from budwood_laws.fitness import FittedConstants
from budwood_laws.representation import Form
from budwood_laws.variation import Redraws

__all__ = ["FittedConstants", "Form", "Redraws"]
