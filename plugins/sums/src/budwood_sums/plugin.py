"""What this package offers."""

from budwood import Fitness, Preset, Representation, Variation, hookimpl
from budwood_sums.fitness import FittedWeights
from budwood_sums.representation import Sums
from budwood_sums.variation import Edits

FORMULA = Preset(
    "formula",
    "Sums of small trees with fitted weights: the default for tables.",
    {
        "representation": "sums",
        "primitives": "add,sub,mul,div,min,max,gt,abs,square,sqrt,log,exp,tanh",
        "fitness": "fitted-weights",
        "selection": "clustering:size=4",
        "scaling": "magnitude",
        "population": 250,
        "generations": 240,
    },
)


@hookimpl
def budwood_representations() -> list[type[Representation]]:
    return [Sums]


@hookimpl
def budwood_variations() -> list[type[Variation]]:
    return [Edits]


@hookimpl
def budwood_fitnesses() -> list[type[Fitness]]:
    return [FittedWeights]


@hookimpl
def budwood_presets() -> list[Preset]:
    return [FORMULA]
