"""Problems, and the fitness cases that they hand to a run."""

from typing import ClassVar, Literal, Self, TypeAlias

import numpy as np

from budwood.arrays import Ints
from budwood.component import Component

Scaling: TypeAlias = Literal["none", "standard", "range", "magnitude"]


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


class Problem(Component):
    """What is to be solved: a source of fitness cases."""

    preset: ClassVar[str | None] = None
    """The preset that a recipe starts from when it names none."""

    preset_package: ClassVar[str | None] = None
    """The distribution that offers that preset, if it is not this problem's own."""

    def strata(self) -> Ints:
        """A group for each row, to be spread evenly over splits: its class, or else 0."""
        return np.zeros(1, np.intp)

    def cases(self, rows: Ints, training: Ints, scaling: Scaling) -> Cases:
        """The cases of `rows`. Scaling and filling in may learn from the `training` rows only."""
        return Cases()

    def fingerprint(self) -> str:
        """A digest of any data that the parameters do not determine, such as a file's content."""
        return ""


def stratified_sample(strata: Ints, share: float, rng: "np.random.Generator") -> Ints:
    """Sorted positions of a random share of each stratum. Each keeps at least one row back."""
    shuffled = rng.permutation(len(strata))
    order = shuffled[strata[shuffled].argsort(kind="stable")]
    # Even steps along the strata laid end to end, so each is within one row of its exact share.
    taken = np.diff(np.floor(np.arange(len(strata) + 1) * share + 0.5)) > 0
    starts = np.unique(strata[order], return_index=True)[1]
    taken[starts[np.logical_and.reduceat(taken, starts)]] = False
    return np.sort(order[taken])
