"""Restricted tournament replacement, which keeps several niches alive."""

import attrs
import numpy as np

from budwood import Ints, Population, Step, Survival, parameter
from budwood_tournament.schemes import NoReplacement


@attrs.frozen
class Restricted(Survival):
    """Each child replaces the most similar of `window` random individuals, if it is fitter.

    A generation's children all meet the population as it stood before any of them.
    """

    paper = "Harik 1995"

    window: int = parameter(20, help="Individuals that each child is compared with.", at_least=1)
    children: int | None = parameter(
        None, help="Children in a generation; by default the population. Harik made 2.", at_least=1
    )

    def children_wanted(self, population: Population) -> int:
        return self.children or len(population)

    def survive(self, population: Population, children: Population, step: Step) -> Population:
        # Places are held and taken by exact losses only, or a lucky estimate would stay for good.
        population = population.rescored(step)
        places = self._nearest(population, children, step)
        hopeful = (children.losses < population.losses[places]).nonzero()[0]
        if not len(hopeful):
            return population
        children, places = children.take(hopeful).rescored(step), places[hopeful]

        # Each place goes to its lowest loss. The sort is stable, so a tie is the holder's.
        everyone = population.join(children)
        claims = np.concatenate((np.arange(len(population)), places))
        order = np.lexsort((everyone.losses, claims))
        return everyone.take(order[claims[order].searchsorted(np.arange(len(population)))])

    def _nearest(self, population: Population, children: Population, step: Step) -> Ints:
        draw = NoReplacement(min(self.window, len(population)))
        windows = draw.entrants(len(population), len(children), step)
        distances = np.array([children.distances(population.take(drawn)) for drawn in windows])
        nearest: Ints = windows[distances.argmin(axis=0), np.arange(len(children))]
        return nearest
