"""What this package offers."""

from budwood import Fitness, Preset, Representation, Variation, hookimpl
from budwood_laws.fitness import FittedConstants
from budwood_laws.representation import Form
from budwood_laws.variation import Redraws

FORM = Preset(
    "form",
    "The constants of a formula of your own: what --form uses.",
    {
        "representation": "form",
        "fitness": "fitted-constants",
        "scaling": "exact",
        "population": 50,
        "generations": 40,
    },
)


@hookimpl
def budwood_representations() -> list[type[Representation]]:
    return [Form]


@hookimpl
def budwood_variations() -> list[type[Variation]]:
    return [Redraws]


@hookimpl
def budwood_fitnesses() -> list[type[Fitness]]:
    return [FittedConstants]


@hookimpl
def budwood_presets() -> list[Preset]:
    return [FORM]
