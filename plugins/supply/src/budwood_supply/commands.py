"""`budwood supply`."""

import math
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from budwood import BudwoodError, Recipe, Space, Step, read_settings
from budwood.cli import JsonFlag, print_json, recipe_options
from budwood_supply import schemas
from budwood_supply.checks import check_partitions, check_risk
from budwood_supply.fragments import population_size, rough_occurrences
from budwood_supply.patterns import Fragment
from budwood_supply.sizing import FRAGMENT_ORDERS, Supply
lazy from budwood_supply.survey import (
    LARGEST_SAMPLED_POPULATION,
    Survey,
    size_for_fragments,
    survey,
)

Terminals = Annotated[int, typer.Option(help="Terminals: twice the number of pairs.")]
Order = Annotated[int, typer.Option(help="The pairs in a building block.")]
Leaves = Annotated[int | None, typer.Option(help="The leaves of each tree.")]
Height = Annotated[
    int | None, typer.Option(help="Instead of --leaves, the height of full trees; a leaf has 0.")
]
Risk = Annotated[float, typer.Option(help="The chance that a block is missing.")]
Seed = Annotated[int | None, typer.Option(help="Has no effect: nothing here is random.")]

_FLOOR = "Supply is a floor on the population, not a promise of success."


def size(
    terminals: Terminals,
    order: Order,
    leaves: Leaves = None,
    height: Height = None,
    risk: Risk = 0.05,
    blocks: Annotated[int, typer.Option(help="Partitions that all share the risk.")] = 1,
    seed: Seed = None,
    json: JsonFlag = False,
) -> None:
    """The population that holds every ORDER schema of a partition."""
    check_partitions(terminals, order, blocks)
    check_risk(risk)
    trees = {"terminals": terminals, "leaves": _leaves(leaves, height), "order": order}
    exact = schemas.exact_population_size(**trees, risk=risk / blocks)
    model = schemas.population_size(**trees, risk=risk / blocks)
    if json:
        print_json({"exact": exact, "model": model, **trees, "risk": risk, "blocks": blocks})
        return
    if exact is None:
        print(
            f"No population can suffice: a schema of order {order} takes {order} leaves, and these "
            f"trees have {trees['leaves']}.\nThe paper's model (equation 19) misses that, and "
            f"gives {model:,.1f}."
        )
        return
    partitions = "a partition" if blocks == 1 else f"each of {blocks:,} partitions"
    print(f"Recommended population: {exact:,}\n")
    print(f"It holds all {1 << order:,} schemas of {partitions}, at a risk of {risk:g}.")
    print(f"The paper's model (equation 19) gives {model:,.1f}.\n{_FLOOR}")


def probability(
    terminals: Terminals,
    order: Order,
    population: Annotated[int, typer.Option(help="The number of trees.")],
    leaves: Leaves = None,
    height: Height = None,
    seed: Seed = None,
    json: JsonFlag = False,
) -> None:
    """The chance that a population holds every ORDER schema of a partition."""
    given = {"terminals": terminals, "leaves": _leaves(leaves, height), "order": order}
    exact = schemas.exact_partition_success(**given, population=population)
    model = schemas.partition_success(**given, population=population)
    if json:
        print_json({"exact": exact, "model": model, **given, "population": population})
        return
    print(f"Chance that all {1 << order:,} schemas of a partition are present: {exact:.6g}")
    print(f"The paper's model (equation 13) gives {model:.6g}.")


@recipe_options()
def fragments(
    settings: dict[str, Any],
    recipe_file: Annotated[
        Path | None,
        typer.Argument(metavar="[RECIPE]", help="A TOML recipe, a stored result or a model."),
    ] = None,
    risk: Risk = 0.05,
    json: JsonFlag = False,
) -> None:
    """Count the tree fragments that a recipe's initialiser makes, and the population they need.

    The recipe is given as to `budwood run`. For a table, write --problem table:data=FILE.
    """
    check_risk(risk)
    recipe = Recipe(read_settings(recipe_file) if recipe_file else {}, settings)

    space = _space_of(recipe)
    sampled = recipe.population if isinstance(recipe.population, int) else math.inf
    sampled = int(min(sampled, LARGEST_SAMPLED_POPULATION))
    found = survey(space, max(FRAGMENT_ORDERS), sampled, Step(recipe.seed, "survey"))
    rows = [_row(fragment, found, risk) for fragment in found.stocks]
    # Each starts the stream that a run gives the rule, so that they agree with a run.
    needed, blocks = Supply(risk).needed(space, Step(recipe.seed, "sizing"))
    sizes = {
        order: size_for_fragments(space, order, risk, Step(recipe.seed, "sizing"))
        for order in FRAGMENT_ORDERS
    }
    outcome = {
        "size": needed,
        "holds": blocks,
        "size_by_order": sizes,
        "never": [row["fragment"] for row in rows if row["size"] is None],
        "fragments": rows,
        "programs_sampled": found.programs,
        "mean_size": found.mean_size,
        "risk": risk,
        "seed": recipe.seed,
    }
    if json:
        print_json(outcome)
    else:
        _print_fragments(outcome)


def _leaves(leaves: int | None, height: int | None) -> int:
    if leaves is not None and height is None:
        return leaves
    if height is not None and leaves is None:
        return schemas.full_tree_leaves(height)
    raise BudwoodError("Give the size of the trees once: either --leaves or --height.")


def _space_of(recipe: Recipe) -> Space:
    rows = np.arange(len(recipe.problem.strata()))
    cases = recipe.problem.cases(rows, rows, recipe.scaling)
    return recipe.representation.bind(recipe.primitives, cases)


def _row(fragment: Fragment, found: Survey, risk: float) -> dict[str, Any]:
    stock, rough = found.stocks[fragment], rough_occurrences(fragment, found.mean_size)
    return {
        "fragment": str(fragment),
        "letter": fragment.letter,
        "instances": stock.instances,
        "unseen_instances": stock.unseen,
        "occurrences": stock.occurrences,
        "size": found.size(risk, fragment),
        "model": population_size(stock.instances, rough, risk),
    }


def _print_fragments(outcome: dict[str, Any]) -> None:
    line = "{:<3}{:<10}{:>12}{:>12}{:>14}{:>14}{:>14}".format
    print(line("", "fragment", "instances", "never seen", "per program", "population", "eq. 29"))
    for row in outcome["fragments"]:
        counts = (
            f"{row['instances']:,}",
            f"{row['unseen_instances']:,}",
            f"{row['occurrences']:.3g}",
        )
        needed = _written(row["size"]), _written(math.ceil(row["model"]))
        print(line(row["letter"], row["fragment"], *counts, *needed))
    print(
        f"\nMeasured on {outcome['programs_sampled']:,} first programs of "
        f"{outcome['mean_size']:.1f} nodes on average; seed {outcome['seed']}."
    )
    print(f"Never occur: {'  '.join(outcome['never']) or 'none'}")
    by_order = ", ".join(map(_written, outcome["size_by_order"].values()))
    print(f"Population for all that occur, of up to 1, 2 and 3 nodes: {by_order}")
    rule = f"--population supply:risk={outcome['risk']:g}"
    print(f"{rule}: {_written(outcome['size'])}, for {outcome['holds']}")
    print(_FLOOR)


def _written(population: int | None) -> str:
    return "none suffices" if population is None else f"{population:,}"
