"""Who is sampled and who is selected over all the tournaments of a generation."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from budwood import BudwoodError, Floats
from budwood_tournament.models.checks import (
    Classes,
    class_sizes,
    require_at_least,
    require_distinct,
)
from budwood_tournament.models.winning import (
    fine_grained_sizes,
    no_replacement_win_probability,
    win_probability,
)


def expected_never_sampled(individuals: int, size: float, tournaments: float) -> float:
    """Poli and Langdon (2006), equation 3: how many enter no standard tournament."""
    require_at_least(1, individuals=individuals, size=size)
    return individuals * float(np.exp(_log_misses(1 / individuals, size * tournaments)))


def sampled_at_least_once(individuals: int, size: int, tournaments: float) -> float:
    """Xie et al. (2007), equation 4: an individual enters some standard tournament."""
    require_at_least(1, individuals=individuals, size=size)
    return float(selected_at_least_once(1 / individuals, size * tournaments))


def selected_at_least_once(chances: ArrayLike, tournaments: float) -> Floats:
    """Equations 5 and 7, from the chances of winning each of some independent tournaments."""
    return _complement(_log_misses(chances, tournaments))


def entry_probability(individuals: int, size: int) -> float:
    """Xie et al. (2008), equation 6: an individual is among one tournament's distinct entrants."""
    require_distinct(individuals, size)
    return size / individuals


def no_replacement_never_sampled(individuals: int, size: int, tournaments: float) -> float:
    """The chance of missing every tournament, by equation 6."""
    return float(np.exp(_log_misses(entry_probability(individuals, size), tournaments)))


def round_replacement_selected_at_least_once(
    classes: Classes, size: int, tournaments: int
) -> Floats:
    """Exact, where equation 8 put into equation 5 is not: nobody wins twice in one round."""
    chances = no_replacement_win_probability(classes, size)
    in_a_round = int(class_sizes(classes).sum()) // size
    rounds, rest = divmod(tournaments, in_a_round)
    return _complement(_log_misses(in_a_round * chances, rounds) + _log_misses(rest * chances, 1))


def round_replacement_never_sampled(individuals: int, size: int, tournaments: int) -> float:
    """The chance of sitting out every round, the last and partial one included."""
    rounds, in_full, in_last = _rounds(individuals, size, tournaments)
    return (1 - in_full) ** rounds * (1 - in_last)


def round_replacement_times_sampled(individuals: int, size: int, tournaments: int) -> Floats:
    """The chances that an individual is sampled 0, 1, 2, … times: once a round at most."""
    rounds, in_full, in_last = _rounds(individuals, size, tournaments)
    return np.convolve(binomial_distribution(rounds, in_full), [1 - in_last, in_last])


def unbiased_selected_at_least_once(classes: Classes, tournaments: int) -> Floats:
    """For the pairs of Sokolov and Whitley (2005), in which everyone has two duels a batch."""
    sizes = class_sizes(classes)
    individuals = int(sizes.sum())
    require_distinct(individuals, 2)
    others, better, tied = individuals - 1, individuals - sizes.cumsum(), sizes - 1
    defeats, double_defeats = better + tied / 2, better + tied / 4
    # Both duels are with one rival if the derangement swaps the two: (N - 1) D(N - 2) / D(N).
    same = _deranged_share(individuals - 2) / (individuals * _deranged_share(individuals))
    by_two_rivals = (defeats**2 - double_defeats) / (others * max(others - 1, 1))
    loses_both = same * double_defeats / others + (1 - same) * by_two_rivals

    batches, rest = divmod(tournaments, individuals)
    both_held = rest * (rest - 1) / (individuals * others)
    one_held = 2 * rest * (individuals - rest) / (individuals * others)
    wins_in_rest = both_held * (1 - loses_both) + one_held * (1 - defeats / others)
    return _complement(_log_misses(1 - loses_both, batches) + _log_misses(wins_in_rest, 1))


def fine_grained_selected_at_least_once(classes: Classes, size: float, tournaments: int) -> Floats:
    """Equation 5 over a generation's tournaments of two sizes."""
    counts = fine_grained_sizes(size, tournaments)
    smaller, larger = (_log_misses(win_probability(classes, k), y) for k, y in counts.items())
    return _complement(smaller + larger)


def duplicate_probability(individuals: int, size: int) -> float:
    """The birthday problem: somebody is drawn twice into one standard tournament."""
    require_at_least(1, individuals=individuals, size=size)
    if size > individuals:
        return 1.0
    return float(_complement(np.log1p(-np.arange(size) / individuals).sum()))


def least_population_without_duplicates(size: int, confidence: float) -> int:
    """The least population at which a tournament has distinct entrants with this confidence."""
    require_at_least(1, size=size)
    if not 0 < confidence < 1:
        raise BudwoodError(f"confidence must be above 0 and below 1, not {confidence}.")
    # In fractions, since round confidences are met exactly: 90% by two entrants out of ten.
    wanted = Fraction(str(confidence))
    enough, too_few = math.ceil(size**2 / (1 - wanted)), size - 1
    while enough - too_few > 1:
        middle = (enough + too_few) // 2
        if math.perm(middle, size) >= wanted * middle**size:
            enough = middle
        else:
            too_few = middle
    return enough


def binomial_distribution(trials: int, chance: float) -> Floats:
    """The chances of 0 to `trials` successes."""
    successes = np.arange(trials + 1)
    if chance in (0, 1):
        return np.asarray(successes == trials * chance, np.float64)
    log_ways = np.append(0, np.log(successes[:0:-1] / successes[1:]).cumsum())
    log_each = successes * math.log(chance) + successes[::-1] * math.log1p(-chance)
    return np.exp(log_ways + log_each)  # type: ignore[no-any-return]


def _rounds(individuals: int, size: int, tournaments: int) -> tuple[int, float, float]:
    """The number of full rounds, and the chances of playing in one and in the partial round."""
    require_distinct(individuals, size)
    require_at_least(0, tournaments=tournaments)
    in_a_round = individuals // size
    rounds, rest = divmod(tournaments, in_a_round)
    return rounds, in_a_round * size / individuals, rest * size / individuals


def _deranged_share(items: int) -> float:
    """D(n) / n!. Terms past the twentieth are below rounding."""
    return math.fsum((-1) ** term / math.factorial(term) for term in range(min(items, 20) + 1))


def _log_misses(chances: ArrayLike, tries: float) -> Floats:
    require_at_least(0, tournaments=tries)
    certain_at_most = np.minimum(np.asarray(chances, np.float64), 1)
    with np.errstate(divide="ignore"):
        return tries * np.log1p(-certain_at_most) if tries else np.zeros_like(certain_at_most)


def _complement(log_chances: Floats) -> Floats:
    return 0 - np.expm1(log_chances)  # not a bare minus, which would give -0.0
