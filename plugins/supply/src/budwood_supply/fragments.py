"""The supply of tree fragments: Table 1 and equations 1 and 21 to 32 of Sastry et al. (2003).

Functions are binary, and labels uniform. A fragment has κ `instances` and occurs φ times in a tree
on average, its `occurrences`. The paper's sizes are real numbers, to be rounded up.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

from budwood import BudwoodError, unknown
from budwood_supply.checks import check_count, check_risk
from budwood_supply.coverage import at_least_once, cover
from budwood_supply.patterns import Fragment

Shapes = Literal["paper", "uniform", "ptc2", "full"]


def count_instances(fragment: Fragment, functions: int, terminals: int) -> int:
    """κ, the ways to label a fragment (Sastry et al. 2003, eq. 1). Table 1 swaps f's and g's."""
    check_count("number of functions", functions)
    check_count("number of terminals", terminals)
    return int(functions**fragment.functions * terminals**fragment.terminals)


def mean_occurrences(fragment: Fragment, size: int, shapes: Shapes = "paper") -> float:
    """φ in binary trees of `size` nodes (Sastry et al. 2003, Table 1, with that of f corrected).

    The table nearly describes uniformly random shapes. The other `shapes` give exact means.
    """
    if not fragment.letter:
        raise BudwoodError(f"The paper has no fragment {fragment}; a census can measure it.")
    check_count("size", size)
    if size % 2 == 0 or (shapes == "full" and size & (size + 1)):
        kind = "full " if shapes == "full" else ""
        raise BudwoodError(f"No {kind}binary tree has {size} nodes.")
    s = Fraction(size)
    if size == 1:
        return float(fragment.letter == "b")
    twigs = {
        "paper": (s + 1) ** 2 / (8 * (s - 1)),
        "uniform": (s + 1) * (s - 1) / (8 * (s - 2)),
        "ptc2": max((s + 1) / 6, Fraction(1)),
        "full": (s + 1) / 4,
    }
    if shapes not in twigs:
        raise unknown("shapes", shapes, twigs)
    # Shapes differ only in e, the functions of two terminals: e + f = c and f + g = d in all.
    c, d, e = (s + 1) / 4, (s - 3) / 4, twigs[shapes]
    means = {"a": (s - 1) / 2, "b": (s + 1) / 2, "c": c, "d": d, "e": e, "f": c - e, "g": d - c + e}
    return float(means[fragment.letter[0]])


def rough_occurrences(fragment: Fragment, size: float) -> float:
    """φ ≈ s / 2^k, which equations 24 to 32 of Sastry et al. (2003) use."""
    check_count("size", size)
    return size / (1 << fragment.order)


def instance_absent(instances: int, occurrences: float) -> float:
    """The chance that a tree lacks a given instance (Sastry et al. 2003, eq. 21)."""
    _check(instances, occurrences)
    return math.pow(1 - 1 / instances, occurrences)


def instance_supplied(instances: int, occurrences: float, population: int) -> float:
    """The chance that a population holds a given instance (Sastry et al. 2003, eq. 22)."""
    _check(instances, occurrences, population)
    return at_least_once(1 / instances, occurrences * population)


def instance_supplied_exponential(instances: int, occurrences: float, population: int) -> float:
    """Sastry et al. (2003), eq. 23; with `rough_occurrences`, eq. 24."""
    _check(instances, occurrences, population)
    return -math.expm1(-population * occurrences / instances)


def partition_success(instances: int, occurrences: float, population: int) -> float:
    """The chance that a population holds every instance (Sastry et al. 2003, eq. 25)."""
    return instance_supplied_exponential(instances, occurrences, population) ** instances


def partition_success_exponential(instances: int, occurrences: float, population: int) -> float:
    """`partition_success` with an exponential for its power (Sastry et al. 2003, eq. 26, 27)."""
    return math.exp(-partition_risk(instances, occurrences, population))


def partition_risk(instances: int, occurrences: float, population: int) -> float:
    """The chance that an instance is missing, where it is small (Sastry et al. 2003, eq. 28)."""
    _check(instances, occurrences, population)
    return instances * math.exp(-population * occurrences / instances)


def population_size(instances: int, occurrences: float, risk: float) -> float:
    """The population that holds every instance at this risk (Sastry et al. 2003, eq. 29).

    The paper's factor 1/2 is corrected to 1/s. Infinite if the fragment never occurs.
    """
    _check(instances, occurrences)
    check_risk(risk)
    return instances * math.log(instances / risk) / occurrences if occurrences else math.inf


def population_size_of_fragment(
    fragment: Fragment, functions: int, terminals: int, size: float, risk: float
) -> float:
    """Sastry et al. (2003), eq. 30, which is eq. 29 written out; at a risk of 1 / m, eq. 31."""
    instances = count_instances(fragment, functions, terminals)
    return population_size(instances, rough_occurrences(fragment, size), risk)


def building_block_supplied(
    instances: int, occurrences: float, population: int, expression: float
) -> float:
    """The chance that an instance is present and expressed (Sastry et al. 2003, eq. 32).

    It is a sketch: it never exceeds the chance of `expression`, however large the population.
    """
    check_count("chance of expression", expression, 0, 1)
    return instance_supplied_exponential(instances, occurrences, population) * expression


def expressed_instance_supplied(
    instances: int, occurrences: float, population: int, expression: float
) -> float:
    """Equation 32 mended, for occurrences that are each expressed independently."""
    check_count("chance of expression", expression, 0, 1)
    return instance_supplied_exponential(instances, occurrences * expression, population)


def exact_partition_success(instances: int, occurrences: int, population: int) -> float:
    """What equation 25 approximates, if each tree has that many occurrences and none overlap.

    That holds for a and b in trees of one size, and for c and e in full ones.
    """
    _check(instances, occurrences, population)
    if occurrences % 1:
        raise BudwoodError(f"This needs a whole number of occurrences, not {occurrences:g}.")
    return cover(instances, 1 / instances, int(occurrences) * population)


def exact_instance_present(
    fragment: Fragment, shape: Sequence[int], functions: int, terminals: int, repeats: str = ""
) -> float:
    """The complement of equation 21 for one tree, whose occurrences may overlap.

    `shape` is the tree's arities in prefix order, each 0 or 2. Of the instance, all that matters is
    which children have the root's own label: `repeats` is "", "left", "right" or "both".
    """
    count_instances(fragment, functions, terminals)
    sides = {"": (), "left": (0,), "right": (1,), "both": (0, 1)}
    if not fragment.letter or repeats not in sides:
        raise BudwoodError(f"This needs one of the paper's fragments, and repeats in {[*sides]}.")
    if any(fragment.children[side : side + 1] != "F" for side in sides[repeats]):
        raise BudwoodError(f"In {fragment}, only an F can repeat the label of the root.")
    if not _is_binary_tree(shape):
        raise BudwoodError("The shape must be the arities of a binary tree, in prefix order.")
    if not fragment.children:
        labels, arity = (functions, 2) if fragment.root == "F" else (terminals, 0)
        return at_least_once(1 / labels, list(shape).count(arity))

    # For each subtree, the chance that it holds no match and that its root is: anything (*), one
    # given terminal (T), one given function other than the instance's root (F), or that root (R).
    left, right = ("R" if i in sides[repeats] else c for i, c in enumerate(fragment.children))
    leaf = {"*": Fraction(1), "T": Fraction(1, terminals), "F": Fraction(0), "R": Fraction(0)}
    stack: list[dict[str, Fraction]] = []
    for arity in reversed(shape):
        if arity == 0:
            stack.append(leaf)
            continue
        first, second = stack.pop(), stack.pop()
        clean, match = first["*"] * second["*"], first[left] * second[right] / functions
        other = clean / functions
        stack.append({"*": clean - match, "T": Fraction(0), "F": other, "R": other - match})
    return float(1 - stack[0]["*"])


def _is_binary_tree(shape: Sequence[int]) -> bool:
    open_slots = 1
    for arity in shape:
        if arity not in (0, 2) or not open_slots:
            return False
        open_slots += arity - 1
    return not open_slots


def _check(instances: int, occurrences: float, population: int = 1) -> None:
    check_count("number of instances", instances)
    check_count("number of occurrences", occurrences, 0)
    check_count("population", population)
