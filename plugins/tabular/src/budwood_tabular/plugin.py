"""What this package offers."""

from budwood import Command, Preset, Problem, hookimpl
from budwood_tabular.commands import export, fit, predict
from budwood_tabular.problem import Table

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

CLASSIC = Preset(
    "classic",
    "One tree for each individual, with linear scaling and no other fitting of constants.",
    {
        "representation": "trees:max_size=50,initial_depths=1,4",
        "primitives": "add,sub,mul,aq",
        "variation": "subtree:jitter=0.3",
        "fitness": "outputs:linear_scaling=true",
        "selection": "standard:size=5",
        "scaling": "standard",
        "population": 1000,
        "generations": 100,
    },
    "Koza 1992; Keijzer 2003",
)


@hookimpl
def budwood_problems() -> list[type[Problem]]:
    return [Table]


@hookimpl
def budwood_presets() -> list[Preset]:
    return [FORMULA, CLASSIC]


@hookimpl
def budwood_commands() -> list[Command]:
    return [Command("fit", fit), Command("predict", predict), Command("export", export)]
