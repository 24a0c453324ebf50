"""Measures of selection pressure, and the populations on which they are usually shown."""

import math
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from budwood import BudwoodError, Floats, Ints, unknown
from budwood_tournament.models.checks import Classes, class_sizes, require_at_least
from budwood_tournament.models.coverage import binomial_distribution, selected_at_least_once

Distribution = Literal["uniform", "reversed-quadratic", "random", "quadratic"]

MOST_IN_TAKEOVER_CHAIN = 2000


def loss_of_diversity(classes: Classes, selected: ArrayLike) -> float:
    """Motoki (2002): the expected share never selected, from each class's at-least-once chance."""
    return float(np.average(1 - np.asarray(selected), weights=class_sizes(classes)))


def continuous_loss_of_diversity(size: float) -> float:
    """Blickle and Thiele (1995). It leaves out sampling noise, so it is below Motoki's."""
    require_at_least(1, size=size)
    return 0.0 if size == 1 else float(size ** (-1 / (size - 1)) - size ** (-size / (size - 1)))


def selection_frequency(chances: ArrayLike, tournaments: int) -> Floats:
    """Branke et al. (1996): the expected wins of an individual of each class."""
    return tournaments * np.asarray(chances, np.float64)


def selection_probability_surface(chances: ArrayLike, tournaments: ArrayLike) -> Floats:
    """Xie et al. (2007): equation 5 for each number of tournaments (rows) and class (columns)."""
    return np.array([selected_at_least_once(chances, count) for count in np.ravel(tournaments)])


def selection_intensity(losses: ArrayLike, selected: ArrayLike, members: ArrayLike = 1) -> float:
    """How far the parents' mean loss is below the population's, in standard deviations.

    `members` individuals have each loss, and each of them is selected in proportion to `selected`.
    Losses that are not finite are left out. The result is NaN if the others are all equal.
    """
    values, wins, counts = np.broadcast_arrays(losses, selected, members)
    is_finite = np.isfinite(values)
    values, wins, counts = values[is_finite], wins[is_finite], counts[is_finite]
    if not wins.any() or values.min() == values.max():
        return math.nan
    values = values / np.abs(values).max()  # or the squares of large losses overflow
    gains = np.average(values, weights=counts) - values
    deviation = math.sqrt(np.average(gains**2, weights=counts))
    return float(np.average(gains, weights=wins * counts)) / deviation


def normal_selection_intensity(size: int) -> float:
    """The intensity on normal fitness: the expected maximum of `size` standard normals."""
    require_at_least(1, size=size)
    points, width = np.linspace(-10, 10, 2001, retstep=True)
    below = np.array([math.erfc(-point / math.sqrt(2)) / 2 for point in points])
    density = np.exp(-(points**2) / 2) / math.sqrt(2 * math.pi)
    return float((size * points * density * below ** (size - 1)).sum() * width)


def approximate_selection_intensity(size: int) -> float:
    """Blickle and Thiele's (1995) closed form for `normal_selection_intensity`."""
    require_at_least(2, size=size)
    return math.sqrt(2 * (math.log(size) - math.log(math.sqrt(4.14 * math.log(size)))))


def takeover_time(individuals: int, size: float) -> float:
    """Goldberg and Deb (1991): generations until the best's expected share is 1 - 1/N."""
    require_at_least(2, individuals=individuals, size=size)
    return math.log(math.log(individuals) / -math.log1p(-1 / individuals)) / math.log(size)


def approximate_takeover_time(individuals: int, size: float) -> float:
    """Goldberg and Deb (1991): (ln N + ln ln N) / ln k."""
    require_at_least(2, individuals=individuals, size=size)
    return (math.log(individuals) + math.log(math.log(individuals))) / math.log(size)


class Takeover(NamedTuple):
    """The chance that one best individual fills the population, and the mean time if it does."""

    probability: float
    generations: float


def finite_takeover(individuals: int, size: int) -> Takeover:
    """Standard tournaments as a Markov chain on the copies of the best, which can die out."""
    require_at_least(2, individuals=individuals)
    if individuals > MOST_IN_TAKEOVER_CHAIN:
        raise BudwoodError(f"The exact chain takes {MOST_IN_TAKEOVER_CHAIN:,} individuals at most.")
    shares = selected_at_least_once(np.arange(1, individuals) / individuals, size)
    moves = np.array([binomial_distribution(individuals, share) for share in shares])
    leaving = np.eye(individuals - 1) - moves[:, 1:-1]
    fills = np.linalg.solve(leaving, moves[:, -1])
    return Takeover(float(fills[0]), float(np.linalg.solve(leaving, fills)[0] / fills[0]))


def backward_chaining_saving(
    size: int, crossover: float = 0.0, children: int = 1, generations: int | None = None
) -> float:
    """Poli and Langdon (2006): the share of a large population on which the last one never draws.

    `crossover` is the share of offspring made by crossovers that give `children` each. The saving
    is the mean over `generations`, of which the last is wanted whole, or else the long-run limit.
    """
    require_at_least(1, size=size, generations=1 if generations is None else generations)
    if not 0 <= crossover <= 1 or children not in (1, 2):
        raise BudwoodError("crossover must be from 0 to 1, and children 1 or 2.")

    def needed_before(needed: float) -> float:
        mates = needed if children == 1 else needed * (1 - needed)
        return -math.expm1(-size * (needed + crossover * mates))

    if generations is not None:
        shares = [1.0]
        while len(shares) < generations:
            shares.append(needed_before(shares[-1]))
        return 1 - sum(shares) / generations
    low, high = 0.0, 1.0
    while high - low > 1e-15:
        middle = (low + high) / 2
        low, high = (middle, high) if needed_before(middle) > middle else (low, middle)
    return 1 - high


def rank_distribution(name: str, seed: int = 0) -> Ints:
    """Forty classes that imitate a stage of a run, after Xie and Zhang. `random` uses the seed."""
    if name not in get_args(Distribution):
        raise unknown("distribution", name, get_args(Distribution))
    places = np.arange(1, 41)
    individuals, weights = {
        "uniform": (40, np.ones_like(places)),
        "reversed-quadratic": (2000, places[::-1] ** 2),
        "random": (400, np.random.default_rng(seed).integers(1, 2**32, size=len(places))),
        "quadratic": (2000, places**2),
    }[name]
    # One each, and the rest by largest remainders.
    extra, remainders = np.divmod((individuals - len(places)) * weights, weights.sum())
    sizes: Ints = 1 + extra
    sizes[(-remainders).argsort(kind="stable")[: individuals - sizes.sum()]] += 1
    return sizes
