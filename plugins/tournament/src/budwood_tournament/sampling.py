"""Ways to draw the entrants of tournaments, and to find who wins them.

Entrants are a matrix with a column for each tournament, each column in random order. Nothing here
depends on how a sort orders ties, so a seed gives the same parents on every processor.
"""

import numpy as np

from budwood import Floats, Ints
from budwood_tournament.models import fine_grained_sizes

_SEATS_IN_A_BLOCK = 1 << 15
"""Tournaments are decided a block at a time, so that the temporaries stay in cache."""


def with_replacement(individuals: int, size: int, count: int, rng: np.random.Generator) -> Ints:
    """Every entrant is an independent draw (Brindle 1981)."""
    return rng.integers(individuals, size=(size, count))


def of_mean_size(individuals: int, size: float, count: int, rng: np.random.Generator) -> Ints:
    """Tournaments of two sizes (Filipović et al. 2000). The smaller repeat an entrant."""
    (smaller, short), (larger, long) = fine_grained_sizes(size, count).items()
    entrants = with_replacement(individuals, larger if long else smaller, count, rng)
    if long:
        np.copyto(entrants[-1], entrants[0], where=rng.permutation(count) < short)
    return entrants


def without_replacement(individuals: int, size: int, count: int, rng: np.random.Generator) -> Ints:
    """Independent tournaments, each of distinct entrants (Xie et al. 2008)."""
    if 4 * size > individuals:  # crowded, so that drawing again would take many rounds
        return shuffles(individuals, count, rng)[:, :size].T
    # Drawing again for repeats treats all individuals alike, so every set is equally likely.
    drawn = rng.integers(individuals, size=(count, size))
    unsettled, block = np.arange(count), drawn
    while len(unsettled):
        block.sort(axis=1)
        repeats = block[:, 1:] == block[:, :-1]
        block[:, 1:][repeats] = rng.integers(individuals, size=np.count_nonzero(repeats))
        drawn[unsettled] = block
        unsettled = unsettled[repeats.any(axis=1)]
        block = drawn[unsettled]
    return rng.permuted(drawn, axis=1, out=drawn).T


def in_rounds(individuals: int, size: int, count: int, rng: np.random.Generator) -> Ints:
    """Shuffle, deal out as many whole tournaments as fit, and repeat (Xie et al. 2008)."""
    in_a_round = individuals // size
    dealt = shuffles(individuals, -(-count // in_a_round), rng)[:, : in_a_round * size]
    return dealt.reshape(-1, size)[:count].T


def from_a_queue(individuals: int, size: int, count: int, rng: np.random.Generator) -> Ints:
    """As in rounds, but those left over from one round open the next (after Xie 2005)."""
    queue = shuffles(individuals, -(-count * size // individuals), rng).ravel()
    for seam in range(individuals, len(queue), individuals):
        if waiting := set(queue[seam - seam % size : seam].tolist()):
            head = queue[seam : seam + size].tolist()
            joining = [entrant for entrant in head if entrant not in waiting][: size - len(waiting)]
            queue[seam : seam + size] = list(dict.fromkeys(joining + head))
    return rng.permuted(queue[: count * size].reshape(count, size), axis=1).T


def in_aligned_permutations(
    individuals: int, size: int, count: int, rng: np.random.Generator
) -> Ints:
    """Batches in which everyone has exactly `size` tournaments (Sokolov and Whitley 2005)."""
    batches = -(-count // individuals)
    places = shuffles(individuals, batches, rng)
    if size == 2:
        rivals = np.take_along_axis(_derangements(individuals, batches, rng), places, axis=1)
        entrants = np.stack((places, rivals), axis=-1)
    else:
        offsets = without_replacement(individuals, size, batches, rng).T
        # A batch that is cut short needs only its first tournaments.
        seats = places[:, :count, None] + offsets[:, None, :]
        twice_around = np.tile(shuffles(individuals, batches, rng), 2)
        entrants = twice_around.take(seats + 2 * individuals * np.arange(batches)[:, None, None])
    return rng.permuted(entrants.reshape(-1, size)[:count], axis=1).T


def winners(entrants: Ints, ranks: Ints, places: Ints | None = None) -> Ints:
    """The best of each tournament, or the one who finishes at its place, counted from 0.

    Of tied entrants the first drawn is ahead, which is a fair lot.
    """
    size, count = entrants.shape
    chosen, width = np.empty(count, np.intp), max(_SEATS_IN_A_BLOCK // size, 1)
    # A standing is a rank followed by a seat's number, so the least of them names its seat.
    seat_bits = (size * width).bit_length()
    shifted = ranks.astype(np.int64, copy=False) << seat_bits
    for start in range(0, count, width):
        span = slice(start, start + width)
        block = np.ascontiguousarray(entrants[:, span])
        standings = shifted.take(block)
        standings |= np.arange(block.size).reshape(block.shape)
        if places is None:
            taken = standings.min(axis=0)
        else:
            taken = np.sort(standings, axis=0)[places[span], np.arange(block.shape[1])]
        chosen[span] = block.take(taken & ((1 << seat_bits) - 1))
    return chosen


def in_proportion(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Independent spins of a roulette wheel."""
    edges = weights.cumsum()
    spins: Ints = (edges / edges[-1]).searchsorted(rng.random(count), side="right")
    return spins


def members_of(groups: Ints, chosen: Ints, rng: np.random.Generator) -> Ints:
    """A uniformly drawn member of each chosen group, given the group of each individual."""
    individuals, sizes = len(groups), np.bincount(groups)
    by_group = np.sort(groups * individuals + np.arange(individuals)) % individuals
    members: Ints = by_group[(sizes.cumsum() - sizes)[chosen] + rng.integers(sizes[chosen])]
    return members


def shuffles(individuals: int, count: int, rng: np.random.Generator) -> Ints:
    """A permutation of everyone in each of `count` rows."""
    rows = np.tile(np.arange(individuals), (count, 1))
    return rng.permuted(rows, axis=1, out=rows)


def _derangements(individuals: int, count: int, rng: np.random.Generator) -> Ints:
    unmoved = np.arange(individuals)
    rows = shuffles(individuals, count, rng)
    while (is_spoilt := (rows == unmoved).any(axis=1)).any():
        rows[is_spoilt] = shuffles(individuals, int(is_spoilt.sum()), rng)
    return rows
