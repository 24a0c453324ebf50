"""Tournament selection, after Fang and Li (2010): schemes, exact `models` and a laboratory."""

from budwood_tournament import models
from budwood_tournament.baselines import LinearRanking, Proportionate
from budwood_tournament.clustering import Clustering
from budwood_tournament.down_sampling import DownSampled
from budwood_tournament.equivalence import CaseEquivalence
from budwood_tournament.laboratory import Pressure, Simulation, Takeovers, pressure, takeovers
from budwood_tournament.lexicase import EpsilonLexicase
from budwood_tournament.observer import SelectionPressure
from budwood_tournament.restricted import Restricted
from budwood_tournament.schemes import (
    FineGrained,
    FullyCovered,
    Model,
    NoReplacement,
    Probabilistic,
    RoundReplacement,
    Scheduled,
    Standard,
    Tournament,
    Unbiased,
)

__all__ = [
    "CaseEquivalence",
    "Clustering",
    "DownSampled",
    "EpsilonLexicase",
    "FineGrained",
    "FullyCovered",
    "LinearRanking",
    "Model",
    "NoReplacement",
    "Pressure",
    "Probabilistic",
    "Proportionate",
    "Restricted",
    "RoundReplacement",
    "Scheduled",
    "SelectionPressure",
    "Simulation",
    "Standard",
    "Takeovers",
    "Tournament",
    "Unbiased",
    "models",
    "pressure",
    "takeovers",
]
