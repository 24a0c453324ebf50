"""A run with each component swapped in, against the same run with the usual one."""

from benchmarks.measuring import header, row, timed
from budwood import PrimitiveSet, Recipe, evolve, installed

USUAL = {
    "problem": "formula:expression=a*b+c/(2+d),noise=0.1,rows=1000",
    "preset": "classic",
    "generations": 30,
    "variation": "subtree:jitter=0",
    "threads": 1,
    "seed": 0,
}


def seconds(**settings):
    evolve(Recipe(USUAL, settings, generations=2))
    return min(timed(evolve, Recipe(USUAL, settings))[0] for _ in range(2))


def main():
    registry, usual = installed(), seconds()
    kinds = "selection", "ranking", "survival", "best-of-run", "observer"
    swaps = [(kind, name) for kind in kinds for name in registry.names(kind)]
    swaps += [("fitness", o.item.name) for o in registry.offers("fitness") if o.item.wraps]
    swaps += [("fitness", "outputs:loss=absolute"), ("representation", "linear:max_size=50")]
    sets = (offer.item for offer in registry.offers("primitive"))
    swaps += [("primitives", each.name) for each in sets if isinstance(each, PrimitiveSet)]
    header("Setting", "Component", f"Times the usual run of {1000 * usual:.0f} ms")
    for kind, name in swaps:
        if kind != "observer" or name == "selection-pressure":
            row(kind, f"`{name}`", seconds(**{kind + "s" * (kind == "observer"): name}) / usual)
