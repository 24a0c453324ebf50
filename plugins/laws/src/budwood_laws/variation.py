"""How one set of constants leads to the next start of a fit."""

import attrs
import numpy as np

from budwood import (
    BudwoodError,
    Evaluator,
    Ints,
    Offspring,
    Plan,
    Population,
    Programs,
    Recipe,
    Step,
    Variation,
    parameter,
)
from budwood_laws.representation import FormSpace


@attrs.frozen
class Redraws(Variation):
    """Keep most of a parent's constants and draw the others afresh, to leave a local optimum."""

    restarts: float = parameter(
        0.3, help="The share of children that keep nothing.", at_least=0, at_most=1
    )
    redrawn: float = parameter(2.0, help="Constants redrawn in the others, on average.", at_least=0)

    def check(self, recipe: Recipe, evaluator: Evaluator) -> None:
        if not isinstance(evaluator.space, FormSpace):
            raise BudwoodError("The variation 'redraws' needs the representation 'form'.")

    def plan(self, children: int, step: Step) -> Plan:
        return Plan((step.rng.random(children) < self.restarts).astype(np.intp), children)

    def apply(self, plan: Plan, population: Population, parents: Ints, step: Step) -> Offspring:
        space = population.evaluator.space
        assert isinstance(space, FormSpace)
        kept = space.values(population.programs)[parents]
        # A child that happens to keep all goes on with its parent's fit.
        is_redrawn = step.rng.random(kept.shape) < self.redrawn / max(kept.shape[1], 4)
        is_redrawn[plan.operators == 1] = True
        return Offspring(Programs.of(np.where(is_redrawn, space.drawn(len(kept), step.rng), kept)))
