"""Ways to draw the entrants of tournaments."""

import attrs

from budwood import Ints, Population, Selection, Step, parameter
from budwood_tournament.sampling import winners, with_replacement


@attrs.frozen
class Standard(Selection):
    """Draw `size` entrants with replacement; the best wins."""

    paper = "Brindle 1981; Fang and Li 2010"

    size: int = parameter(5, help="Entrants in each tournament.", at_least=1)

    def select(self, population: Population, ranks: Ints, count: int, step: Step) -> Ints:
        return winners(with_replacement(len(ranks), self.size, count, step.rng), ranks)
