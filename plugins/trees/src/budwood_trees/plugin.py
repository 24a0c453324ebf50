"""What this package offers."""

from budwood import Preset, Representation, Variation, hookimpl
from budwood_trees.representation import Trees
from budwood_trees.variation import Subtree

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
def budwood_representations() -> list[type[Representation]]:
    return [Trees]


@hookimpl
def budwood_variations() -> list[type[Variation]]:
    return [Subtree]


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
        CLASSIC,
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
