"""What this package offers."""

from budwood import Preset, Representation, Variation, hookimpl
from budwood_trees.representation import Trees
from budwood_trees.sums import Edits, Sums
from budwood_trees.variation import Subtree


@hookimpl
def budwood_representations() -> list[type[Representation]]:
    return [Trees, Sums]


@hookimpl
def budwood_variations() -> list[type[Variation]]:
    return [Subtree, Edits]


@hookimpl
def budwood_presets() -> list[Preset]:
    koza = {
        "representation": "trees:initial_depths=2,6,max_depth=17,unique=true",
        "primitives": "arithmetic,transcendental",
        "fitness": "outputs",
        "selection": "standard:size=7",
        "population": 500,
        "generations": 51,
        "target_loss": 0,
    }
    boolean = {"preset": "koza", "population": 4000}
    return [
        Preset(
            "koza",
            "Koza's primitives, sizes and limits, with tournaments, mutation and an elite.",
            koza,
            "Koza 1992",
        ),
        Preset(
            "koza-parity",
            "The koza preset with his functions and population for parity.",
            boolean | {"primitives": "and,or,nand,nor"},
            "Koza 1992",
        ),
        Preset(
            "koza-multiplexer",
            "The koza preset with his functions and population for the multiplexer.",
            boolean | {"primitives": "and,or,not,if"},
            "Koza 1992",
        ),
    ]
