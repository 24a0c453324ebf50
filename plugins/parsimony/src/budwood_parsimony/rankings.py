"""Rankings in which the smaller of two programs wins when their losses are equal, or close."""

from collections.abc import Callable

import attrs
import numpy as np

from budwood import Floats, Ints, Population, Ranking, Step, dense_ranks, parameter

_PAPER = "Luke and Panait 2002"


@attrs.frozen
class Lexicographic(Ranking):
    """Lower loss is better; of equal losses, the smaller program."""

    paper = f"{_PAPER}; Gagné et al. 2006"

    def rank(self, population: Population, step: Step) -> Ints:
        return _then_by_size(dense_ranks(population.losses), population)


@attrs.frozen
class DirectBuckets(Ranking):
    """Losses are put in buckets of even size; within a bucket, the smaller program is better."""

    paper = _PAPER

    buckets: int = parameter(
        10,
        help="The most buckets. With 1, only size counts; more make size count less.",
        at_least=1,
    )

    def rank(self, population: Population, step: Step) -> Ints:
        return _then_by_size(-direct_buckets(population.losses, self.buckets), population)


@attrs.frozen
class RatioBuckets(Ranking):
    """Losses are put in buckets that shrink toward the best; within one, the smaller is better."""

    paper = _PAPER

    ratio: float = parameter(
        2.0, help="Each bucket takes the worst 1/ratio of those that remain.", at_least=2
    )

    def rank(self, population: Population, step: Step) -> Ints:
        return _then_by_size(-ratio_buckets(population.losses, self.ratio), population)


def direct_buckets(losses: Floats, buckets: int) -> Ints:
    """Each individual's bucket, 0 for the worst, by direct bucketing (Luke and Panait 2002)."""
    return _fill_buckets(losses, lambda remaining: -(-len(losses) // buckets))


def ratio_buckets(losses: Floats, ratio: float) -> Ints:
    """Each individual's bucket, 0 for the worst, by ratio bucketing (Luke and Panait 2002)."""
    return _fill_buckets(losses, lambda remaining: int(-(-remaining // ratio)))


def _fill_buckets(losses: Floats, capacity: Callable[[int], int]) -> Ints:
    """Fill buckets from the worst up. Each also takes all who tie with its best member."""
    ordered = np.sort(losses)
    better = ordered.searchsorted(ordered).tolist()
    # From the worst, `remaining` falls; each value is the first place that a bucket holds.
    remaining, starts = len(losses), []
    while remaining:
        remaining = better[max(remaining - capacity(remaining), 0)]
        starts.append(remaining)
    return len(starts) - ordered[starts[::-1]].searchsorted(losses, "right")


def _then_by_size(ranks: Ints, population: Population) -> Ints:
    """Ranks with their ties broken by size. Among losses that are not finite, size counts too."""
    is_undefined = np.isinf(population.losses)
    # A bucket may mix finite losses with others, which must still rank last.
    ranks = np.where(is_undefined, ranks.max() + 1, ranks)
    return dense_ranks(ranks * (population.sizes.max() + 1) + population.sizes)
