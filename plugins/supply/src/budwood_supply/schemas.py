"""The supply of ORDER schemas: equations 7 to 20 of Sastry et al. (2003), and their exact forms.

A schema of `order` k fixes the signs of k pairs, and its partition is all 2^k choices of them.
`terminals` counts both members of each pair. Trees are independent, and their leaves uniform.
The paper's sizes are real numbers, to be rounded up.
"""

import math
from collections.abc import Mapping

from budwood import BudwoodError
from budwood_supply.checks import MOST_HEIGHT, check_count, check_partitions, check_risk
from budwood_supply.coverage import at_least_once, cover, cover_mixed, least_draws, safe_draws

type Leaves = int | Mapping[int, float]
"""The leaves of every tree, or the relative chance of each number, drawn afresh for each tree."""


def full_tree_leaves(height: int) -> int:
    """The leaves of a full binary tree. A lone leaf has height 0."""
    check_count("height", height, 0, MOST_HEIGHT)
    return 1 << height


def terminal_expressed(terminals: int, leaves: int) -> float:
    """The chance that a tree expresses a given terminal (Sastry et al. 2003, eq. 7). Exact."""
    _check(terminals, leaves)
    return at_least_once(2 / terminals, leaves) / 2


def schema_expressed(terminals: int, leaves: int, order: int) -> float:
    """The chance that a tree expresses a given schema (Sastry et al. 2003, eq. 8)."""
    _check(terminals, leaves, order)
    return terminal_expressed(terminals, leaves) ** order


def schema_absent(terminals: int, leaves: int, order: int, population: int = 1) -> float:
    """The chance that no tree expresses a given schema (Sastry et al. 2003, eq. 9 and 10)."""
    _check(terminals, leaves, order, population)
    return math.exp(population * math.log1p(-schema_expressed(terminals, leaves, order)))


def schema_supplied(terminals: int, leaves: int, order: int, population: int) -> float:
    """The chance that some tree expresses a given schema (Sastry et al. 2003, eq. 11)."""
    _check(terminals, leaves, order, population)
    return at_least_once(schema_expressed(terminals, leaves, order), population)


def schema_supplied_exponential(terminals: int, leaves: int, order: int, population: int) -> float:
    """`schema_supplied` with exponentials for its powers (Sastry et al. 2003, eq. 12)."""
    _check(terminals, leaves, order, population)
    return -math.expm1(-population * _schema_rate(terminals, leaves, order))


def partition_success(terminals: int, leaves: int, order: int, population: int) -> float:
    """The chance that all schemas of a partition are supplied (Sastry et al. 2003, eq. 13).

    The paper's ½[1 + …] is corrected to ½[1 − …].
    """
    return schema_supplied(terminals, leaves, order, population) ** (1 << order)


def partition_success_exponential(
    terminals: int, leaves: int, order: int, population: int
) -> float:
    """`partition_success` with exponentials for its powers (Sastry et al. 2003, eq. 14 and 17)."""
    return math.exp(-partition_risk(terminals, leaves, order, population))


def pair_success(terminals: int, leaves: int, population: int) -> float:
    """The chance that both signs of a pair are supplied (Sastry et al. 2003, eq. 15, 16). Exact."""
    _check(terminals, leaves, 1, population)
    return cover(2, terminal_expressed(terminals, leaves), population)


def partition_risk(terminals: int, leaves: int, order: int, population: int) -> float:
    """The chance that a partition is incomplete, where it is small (Sastry et al. 2003, eq. 18)."""
    _check(terminals, leaves, order, population)
    return (1 << order) * math.exp(-population * _schema_rate(terminals, leaves, order))


def population_size(terminals: int, leaves: int, order: int, risk: float) -> float:
    """The population that leaves one partition at this risk (Sastry et al. 2003, eq. 19).

    The paper's exp(−k exp(…)) is corrected to exp(+k exp(…)). Small trees need far more than this.
    """
    _check(terminals, leaves, order)
    check_risk(risk)
    return (order * math.log(2) - math.log(risk)) / _schema_rate(terminals, leaves, order)


def population_size_large_trees(order: int, blocks: int) -> float:
    """`population_size` for huge trees and a risk of 1 / blocks (Sastry et al. 2003, eq. 20)."""
    check_count("order", order)
    check_count("number of blocks", blocks)
    return (1 << order) * (order * math.log(2) + math.log(blocks))


def exact_schema_expressed(terminals: int, leaves: Leaves, order: int) -> float:
    """Equation 8 without its independent pairs: all k must occur, and each sign is a coin's."""
    weights = leaves if isinstance(leaves, Mapping) else {leaves: 1}
    if not (all(weight >= 0 for weight in weights.values()) and any(weights.values())):
        raise BudwoodError("A distribution of leaves needs weights, none negative and not all 0.")
    for count in weights:
        _check(terminals, count, order)
    covered = sum(weight * cover(order, 2 / terminals, n) for n, weight in weights.items())
    return covered / sum(weights.values()) / (1 << order)


def exact_schema_supplied(terminals: int, leaves: Leaves, order: int, population: int) -> float:
    """What equations 11 and 12 approximate."""
    check_count("population", population)
    return at_least_once(exact_schema_expressed(terminals, leaves, order), population)


def exact_partition_success(terminals: int, leaves: Leaves, order: int, population: int) -> float:
    """What equations 13 and 14 approximate. A tree expresses at most one schema of a partition."""
    check_count("population", population)
    chance = exact_schema_expressed(terminals, leaves, order)
    return cover(1 << order, chance, population)


def exact_partition_success_fixed(terminals: int, trees: Mapping[int, int], order: int) -> float:
    """`exact_partition_success` of a population that has exactly `trees[n]` trees of n leaves."""
    check_partitions(terminals, order)
    draws: dict[float, int] = {}
    for leaves, count in trees.items():
        check_count("number of trees", count, 0)
        chance = exact_schema_expressed(terminals, leaves, order)
        draws[chance] = draws.get(chance, 0) + count
    return cover_mixed(1 << order, draws)


def exact_population_size(terminals: int, leaves: Leaves, order: int, risk: float) -> int | None:
    """The least population that leaves one partition at this risk; None if trees are too small."""
    chance = exact_schema_expressed(terminals, leaves, order)
    return least_draws(1 << order, chance, risk)


def safe_population_size(terminals: int, leaves: Leaves, order: int, risk: float) -> int | None:
    """A closed form that is never below `exact_population_size`, by the union bound."""
    chance = exact_schema_expressed(terminals, leaves, order)
    return safe_draws(1 << order, chance, risk)


def _schema_rate(terminals: int, leaves: int, order: int) -> float:
    """The paper's exponential stand-in for equation 8."""
    return math.exp(-order * math.exp(-2 * leaves / terminals)) / (1 << order)


def _check(terminals: int, leaves: int, order: int = 1, population: int = 1) -> None:
    check_partitions(terminals, order)
    check_count("number of leaves", leaves, 1, 1 << MOST_HEIGHT)
    check_count("population", population)
