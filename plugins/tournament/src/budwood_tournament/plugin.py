"""What this package offers."""

from budwood import Command, Fitness, Observer, Selection, Survival, hookimpl
from budwood_tournament import commands, schemes
from budwood_tournament.baselines import LinearRanking, Proportionate
from budwood_tournament.clustering import Clustering
from budwood_tournament.down_sampling import DownSampled
from budwood_tournament.equivalence import CaseEquivalence
from budwood_tournament.lexicase import EpsilonLexicase
from budwood_tournament.observer import SelectionPressure
from budwood_tournament.reproduction import commands as reproduction
from budwood_tournament.restricted import Restricted

_REVIEW = "Fang and Li 2010"


@hookimpl
def budwood_selections() -> list[type[Selection]]:
    return [
        *(schemes.Standard, schemes.NoReplacement, schemes.RoundReplacement),
        *(schemes.FullyCovered, schemes.Unbiased),
        *(schemes.Probabilistic, schemes.FineGrained, schemes.Scheduled),
        *(Clustering, Proportionate, LinearRanking, EpsilonLexicase),
    ]


@hookimpl
def budwood_fitnesses() -> list[type[Fitness]]:
    return [CaseEquivalence, DownSampled]


@hookimpl
def budwood_survivals() -> list[type[Survival]]:
    return [Restricted]


@hookimpl
def budwood_observers() -> list[type[Observer]]:
    return [SelectionPressure]


@hookimpl
def budwood_commands() -> list[Command]:
    laboratory = {
        run.__name__: run for run in (commands.pressure, commands.duplicates, commands.takeover)
    }
    return [Command("selection", laboratory, "Measure the pressure of selection schemes.", _REVIEW)]


@hookimpl
def budwood_studies() -> list[Command]:
    return [
        Command("tournament-sampling", reproduction.tournament_sampling, paper=_REVIEW),
        Command("tournament-schemes", reproduction.tournament_schemes, paper=_REVIEW),
    ]
