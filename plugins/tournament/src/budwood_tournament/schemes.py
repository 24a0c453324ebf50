"""Ways to draw the entrants of tournaments."""

import attrs
import numpy as np

from budwood import Ints, Population, Selection, Step, parameter


@attrs.frozen
class Standard(Selection):
    """Draw `size` entrants with replacement; the best wins."""

    paper = "Brindle 1981; Fang and Li 2010"

    size: int = parameter(5, help="Entrants in each tournament.", at_least=1)

    def select(self, population: Population, ranks: Ints, count: int, step: Step) -> Ints:
        # The best of k uniform places in the pecking order lies at the least of k uniform numbers,
        # which takes one draw. Ties are uniform, as any member of that place's class may then win.
        places = len(ranks) * -np.expm1(np.log1p(-step.rng.random(count)) / self.size)
        order, members = ranks.argsort(), np.bincount(ranks)
        classes = ranks[order[places.astype(np.intp)]]
        within = (step.rng.random(count) * members[classes]).astype(np.intp)
        winners: Ints = order[(members.cumsum() - members)[classes] + within]
        return winners
