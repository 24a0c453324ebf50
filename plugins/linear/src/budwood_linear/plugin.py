"""What this package offers."""

from budwood import Preset, Representation, Variation, hookimpl
from budwood_linear.representation import Linear
from budwood_linear.variation import Instructions

LINEAR = Preset(
    "linear",
    "Register-machine programs with linear scaling, for regression and two classes.",
    {
        "representation": "linear:max_size=50",
        "primitives": "add,sub,mul,aq",
        "fitness": "outputs:linear_scaling=true",
        "selection": "standard:size=5",
        "scaling": "standard",
        "population": 1000,
        "generations": 100,
    },
    "Brameier and Banzhaf 2007; Keijzer 2003",
)


@hookimpl
def budwood_representations() -> list[type[Representation]]:
    return [Linear]


@hookimpl
def budwood_variations() -> list[type[Variation]]:
    return [Instructions]


@hookimpl
def budwood_presets() -> list[Preset]:
    return [LINEAR]
