"""The chance that one particular individual of each class wins one tournament.

Differences of nearly equal powers are rewritten as products, so that every value keeps its
relative accuracy in a population of millions.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from budwood import BudwoodError, Floats, Ints
from budwood_tournament.models.checks import (
    Classes,
    class_sizes,
    require_at_least,
    require_distinct,
)


def rank_win_probability(individuals: int, size: int, rank: int) -> float:
    """Bäck (1994), equation 1: no ties, and here alone rank 1 is the best."""
    if not 1 <= rank <= individuals:
        raise BudwoodError(f"rank must be from 1 to {individuals}, not {rank}.")
    return float(_best_is_among(np.array(1), np.array(individuals - rank + 1), individuals, size))


def class_win_probability(classes: Classes, size: int) -> Floats:
    """Blickle and Thiele (1995), equation 2: the winner is any member of the class."""
    sizes = class_sizes(classes)
    return _best_is_among(sizes, sizes.cumsum(), int(sizes.sum()), size)


def win_probability(classes: Classes, size: int) -> Floats:
    """Equation 2 for one individual of each class, in the standard tournament."""
    return class_win_probability(classes, size) / class_sizes(classes)


def no_replacement_win_probability(classes: Classes, size: int) -> Floats:
    """Xie et al. (2008), the inner term of equation 7. It holds for any distinct entrants."""
    sizes = class_sizes(classes)
    individuals = int(sizes.sum())
    require_distinct(individuals, size)
    # C(m - 1, k) / C(m, k) = 1 - k/m, so a ratio of binomials is a product over individuals.
    with np.errstate(divide="ignore"):
        steps = np.log1p(-np.minimum(size / np.arange(1, individuals + 1), 1))
    across = np.add.reduceat(steps, sizes.cumsum() - sizes)
    none_better = np.exp(np.append(across[:0:-1].cumsum()[::-1], 0))
    return none_better * (0 - np.expm1(across)) / sizes  # type: ignore[no-any-return]


def round_replacement_win_probability(classes: Classes, size: int) -> Floats:
    """Xie et al. (2008), equation 8, as printed. It equals `no_replacement_win_probability`."""
    sizes = class_sizes(classes)
    require_distinct(int(sizes.sum()), size)
    peers = _log_binomials(sizes - 1, size - 1)
    worse = _log_binomials(sizes.cumsum() - sizes, size - 1)[::-1]
    everyone = _log_binomials(sizes.sum(keepdims=True), size)[-1]
    tied = np.arange(1, size + 1)[:, None]
    return (np.exp(peers + worse - everyone) / tied).sum(axis=0)  # type: ignore[no-any-return]


def probabilistic_win_probability(classes: Classes, weights: Sequence[float]) -> Floats:
    """Hingee and Hutter (2008): the i-th best of the entrants wins with chance `weights[i]`."""
    sizes, size = class_sizes(classes), len(weights)
    individuals, worse = sizes.sum(), sizes.cumsum() - sizes
    # The winner's quantile has a polynomial density, which these nodes average exactly.
    nodes, shares = np.polynomial.legendre.leggauss(size // 2 + 1)
    chances = np.zeros(len(sizes))
    for node, share in zip((nodes + 1) / 2, shares / 2, strict=True):
        below = (worse + node * sizes) / individuals
        above = (individuals - worse - node * sizes) / individuals
        for better, weight in enumerate(weights):
            ways = size * math.comb(size - 1, better)
            chances += share * weight * ways * above**better * below ** (size - 1 - better)
    return chances / int(individuals)


def polynomial_ranking(individuals: int, weights: Sequence[float]) -> Floats:
    """Hingee and Hutter (2008): the ranking that equals a probabilistic tournament.

    Returns the coefficients of 1, r, r², … in the chance that rank r wins; 1 is the best.
    """
    size = len(weights)
    # In fractions, since the terms alternate in sign. `series` is the winner's quantile function G.
    series = [Fraction(0)] * (size + 1)
    for place, weight in enumerate(weights, start=1):
        for degree in range(place, size + 1):
            ways = math.comb(size, degree) * math.comb(degree - 1, place - 1)
            series[degree] += Fraction(weight) * ways * (-1) ** (degree - place)
    coefficients = [
        sum(
            series[degree]
            / individuals**degree
            * math.comb(degree, power)
            * (-1) ** (degree - power + 1)
            for degree in range(power + 1, size + 1)
        )
        for power in range(size)
    ]
    return np.array(coefficients, np.float64)


def fine_grained_sizes(size: float, tournaments: int) -> dict[int, int]:
    """Filipović et al. (2000): how many tournaments have each of the two sizes around a mean."""
    require_at_least(1, size=size)
    # Rounded, as 2.05 % 1 falls just short of 0.05.
    larger = math.floor(tournaments * round(size % 1, 12) + 0.5)
    return {int(size): tournaments - larger, int(size) + 1: larger}


def fine_grained_win_probability(classes: Classes, size: float, tournaments: int) -> Floats:
    """The mean of equation 2 over a generation's tournaments of two sizes."""
    require_at_least(1, tournaments=tournaments)
    counts = fine_grained_sizes(size, tournaments)
    chances = [win_probability(classes, each) for each in counts]
    return np.average(chances, axis=0, weights=list(counts.values()))


def clustering_win_probability(classes: Classes, size: int) -> Floats:
    """Xie, Zhang and Andreae (2006), by phenotype: equation 2 with each class as one entrant."""
    sizes = class_sizes(classes)
    return class_win_probability(np.ones_like(sizes), size) / sizes


def linear_ranking_probability(classes: Classes, pressure: float) -> Floats:
    """Grefenstette and Baker (1989). Tied individuals share the chances of their positions."""
    sizes = class_sizes(classes)
    individuals = int(sizes.sum())
    if individuals == 1:
        return np.ones(1)
    position = (sizes.cumsum() - (sizes + 1) / 2) / (individuals - 1)
    chances: Floats = (2 - pressure + 2 * (pressure - 1) * position) / individuals
    return chances


def proportionate_probability(losses: ArrayLike) -> Floats:
    """Holland (1975), for each individual. A loss that is not finite has no chance.

    An error e counts as 1 / (1 + e) (Koza 1992), and a negated score as that score. Losses of both
    signs are errors measured from the lowest.
    """
    values = np.asarray(losses, np.float64)
    is_finite = np.isfinite(values)
    if not is_finite.any():
        return np.full(len(values), 1 / len(values))
    finite, fitness = values[is_finite], np.zeros(len(values))
    lowest = min(finite.min(), 0)
    with np.errstate(over="ignore"):
        are_scores = lowest < 0 and finite.max() <= 0
        fitness[is_finite] = finite / lowest if are_scores else 1 / (1 + (finite - lowest))
    return fitness / float(fitness.sum())


def _best_is_among(members: Ints, no_better: Ints, individuals: int, size: int) -> Floats:
    require_at_least(1, size=size)
    with np.errstate(divide="ignore"):
        some_member = 0 - np.expm1(size * np.log1p(-members / no_better))
    return (no_better / individuals) ** size * some_member  # type: ignore[no-any-return]


def _log_binomials(tops: Ints, most: int) -> Floats:
    """log C(top, b) for b from 0 to `most` (rows), and each top (columns)."""
    taken = np.arange(most)[:, None]
    with np.errstate(divide="ignore"):
        factors = np.log(np.maximum(tops - taken, 0) / (taken + 1))
    return np.vstack((np.zeros(len(tops)), factors.cumsum(axis=0)))
