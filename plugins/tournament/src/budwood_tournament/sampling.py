"""Ways to draw the entrants of tournaments, and to find who wins them.

Entrants are a matrix with a column for each tournament, each column in random order. Only whole
numbers and tie-free sorts are used, so a seed gives the same parents on every processor.
"""

import numpy as np
from numpy.random import Generator

from budwood import Ints


def with_replacement(individuals: int, size: int, count: int, rng: Generator) -> Ints:
    """Every entrant is an independent draw (Brindle 1981)."""
    return rng.integers(individuals, size=(size, count))


def winners(entrants: Ints, ranks: Ints) -> Ints:
    """The best of each tournament. Of tied entrants the first drawn wins, which is a fair lot."""
    seat_bits = entrants.size.bit_length()
    standings = (ranks.astype(np.int64) << seat_bits).take(entrants)
    standings |= np.arange(entrants.size).reshape(entrants.shape)
    return entrants.take(standings.min(axis=0) & ((1 << seat_bits) - 1))
