"""The fitness cases that a problem hands to a run."""

from typing import Literal, Self

import numpy as np

from budwood.arrays import Ints

Scaling = Literal["none", "standard", "range", "magnitude", "exact"]


class Cases:
    """Fitness cases. The core only counts and takes them; what they hold is for the fitness.

    This base is the single case of a problem that has no data.
    """

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the variables that a program may read."""
        return ()

    def __len__(self) -> int:
        return 1

    def take(self, rows: Ints) -> Self:
        """Some of these cases, scaled and filled in as they are now."""
        return self


def stratified_sample(strata: Ints, share: float, rng: np.random.Generator) -> Ints:
    """Sorted positions of a random share of each stratum. Each keeps at least one row back."""
    shuffled = rng.permutation(len(strata))
    order = shuffled[strata[shuffled].argsort(kind="stable")]
    # Even steps along the strata laid end to end, so each is within one row of its exact share.
    taken = np.diff(np.floor(np.arange(len(strata) + 1) * share + 0.5)) > 0
    starts = np.unique(strata[order], return_index=True)[1]
    taken[starts[np.logical_and.reduceat(taken, starts)]] = False
    return np.sort(order[taken])
