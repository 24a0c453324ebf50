"""What this package offers."""

from budwood import Command, Fitness, Observer, Preset, Problem, Sizing, Symbol, hookimpl
from budwood_supply.commands import fragments, probability, size
from budwood_supply.order import JOIN, PAPER, Deception, Order, OrderSolved, Unitation
from budwood_supply.reproduction.command import building_block_supply
from budwood_supply.sizing import Supply

ORDER = Preset(
    "order",
    "Trees of join for the ORDER problems, searched until the optimum.",
    {
        # With one function among so many terminals, grow would otherwise make only stumps.
        "representation": "trees:initial_depths=2,6,function_share=0.5,max_size=1023",
        "primitives": "join,variables",
        "fitness": "order",
        "selection": "standard:size=7",
        "observers": "order-solved",
        "population": 500,
        "generations": 100,
    },
    PAPER,
)


@hookimpl
def budwood_primitives() -> list[Symbol]:
    return [JOIN]


@hookimpl
def budwood_problems() -> list[type[Problem]]:
    return [Unitation, Deception]


@hookimpl
def budwood_fitnesses() -> list[type[Fitness]]:
    return [Order]


@hookimpl
def budwood_observers() -> list[type[Observer]]:
    return [OrderSolved]


@hookimpl
def budwood_sizings() -> list[type[Sizing]]:
    return [Supply]


@hookimpl
def budwood_presets() -> list[Preset]:
    return [ORDER]


@hookimpl
def budwood_commands() -> list[Command]:
    summary = "Size a population by the building blocks that it must hold."
    return [
        Command(
            "supply",
            {"size": size, "probability": probability, "fragments": fragments},
            summary,
            PAPER,
        )
    ]


@hookimpl
def budwood_studies() -> list[Command]:
    return [Command("building-block-supply", building_block_supply, paper=PAPER)]
