"""The best programs of a run so far."""

import attrs
import numpy as np

from budwood.arrays import Floats, Ints
from budwood.population import Population


def pareto_front(losses: Floats, sizes: Ints) -> Ints:
    """Indices of those not dominated in (loss, size), smallest first. Of equals, the first."""
    order = np.lexsort((losses, sizes))
    lowest_so_far = np.minimum.accumulate(losses[order])
    improves = np.ones(len(order), bool)
    improves[1:] = lowest_so_far[1:] < lowest_so_far[:-1]
    return order[improves]


@attrs.frozen(eq=False)
class Archive:
    """What a best-of-run policy has kept, smallest first, and which member it would return.

    `losses` are those that the policy judges by, on held-out cases for example. The members
    still carry their training losses.
    """

    members: Population
    losses: Floats
    chosen: int

    @staticmethod
    def front(previous: Archive | None, candidates: Population, losses: Floats) -> Archive:
        """The front of old and new together, choosing the lowest loss and then the smallest."""
        if previous is not None:
            candidates = previous.members.join(candidates)
            losses = np.concatenate((previous.losses, losses))
        kept = pareto_front(losses, candidates.sizes)
        return Archive(candidates.take(kept), losses[kept], len(kept) - 1)

    @property
    def best(self) -> Population:
        """The chosen member, as a population of one."""
        return self.members.take(np.array([self.chosen]))

    def improved_by(self, losses: Floats, sizes: Ints) -> Ints:
        """Indices of the newcomers whose loss is below that of every member as small as they."""
        to_beat = np.concatenate(([np.inf], np.minimum.accumulate(self.losses)))
        return (losses < to_beat[self.members.sizes.searchsorted(sizes, "right")]).nonzero()[0]
