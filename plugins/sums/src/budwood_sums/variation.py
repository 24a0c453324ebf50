"""The `edits` variation and its parameters."""

from typing import Any

import attrs
import numpy as np

from budwood import (
    BudwoodError,
    Evaluator,
    Ints,
    Offspring,
    Plan,
    Population,
    Recipe,
    Step,
    Variation,
    parameter,
)
from budwood_sums.representation import Sums
from budwood_trees import check_room


@attrs.frozen
class Edits(Variation):
    """Offer a sum new terms, of which the fitness keeps those that pay. Shares are relative."""

    is_trusted = True

    mix: float = parameter(0.2, help="Share of children offered a mate's terms.", at_least=0)
    edit: float = parameter(0.35, help="Share in which a term gives way to its edits.", at_least=0)
    extend: float = parameter(0.15, help="Share offered edited copies of terms.", at_least=0)
    add: float = parameter(0.15, help="Share offered fresh terms.", at_least=0)
    replace: float = parameter(
        0.12, help="Share in which a term gives way to fresh ones.", at_least=0
    )
    drop: float = parameter(0.03, help="Share that only lose a term.", at_least=0)
    candidates: int = parameter(8, help="Terms offered to each child.", at_least=1, at_most=20)

    def __attrs_post_init__(self) -> None:
        if not any(self.shares):
            raise BudwoodError("At least one share of the variation 'edits' must be above 0.")

    @property
    def shares(self) -> tuple[float, ...]:
        return self.mix, self.edit, self.extend, self.add, self.replace, self.drop

    def check(self, recipe: Recipe, evaluator: Evaluator) -> None:
        if not isinstance(recipe.representation, Sums):
            name = recipe.representation.name
            raise BudwoodError(f"The variation 'edits' works on sums, not on {name!r}.")
        check_room(recipe.population_size, recipe.representation.max_size)

    def plan(self, children: int, step: Step) -> Plan:
        operators = step.rng.choice(
            len(self.shares), children, p=np.divide(self.shares, sum(self.shares))
        )
        # Every child has a mate, as the source of terms to take or of subtrees to edit with.
        return Plan(operators, 2 * children)

    def apply(self, plan: Plan, population: Population, parents: Ints, step: Step) -> Offspring:
        space: Any = population.evaluator.space
        return Offspring(
            space.bred(population.programs, plan.operators, parents, self.candidates, step)
        )
