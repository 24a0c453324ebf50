"""The `instructions` variation and its parameters."""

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
    Programs,
    Recipe,
    Step,
    Variation,
    parameter,
)
from budwood_linear.layout import CROSSOVER
from budwood_linear.representation import Linear
lazy from budwood_engine.jit import stream
lazy from budwood_linear.operators import Settings, breed


def _share(default: float, what: str) -> Any:
    return parameter(default, help=f"Share of children made by {what}.", at_least=0)


@attrs.frozen
class Instructions(Variation):
    """Linear crossover and four mutations of effective code. Each child comes from one."""

    paper = "Brameier and Banzhaf 2007"

    is_trusted = True

    crossover: float = _share(0.3, "replacing a run of instructions with one of a mate's")
    insert: float = _share(0.2, "inserting an instruction whose result is used")
    delete: float = _share(0.1, "deleting an effective instruction")
    change: float = _share(0.3, "changing the function, destination or an operand of one")
    constant: float = _share(0.08, "moving a constant of one or, if there is none, by a change")
    reproduction: float = _share(0.02, "copying")
    segment: int = parameter(
        8, help="The longest run that crossover removes or brings.", at_least=1, at_most=10_000
    )
    jitter: float = parameter(
        0.3, help="A constant c moves by normal noise of this times max(|c|, 1).", above=0
    )
    attempts: int = parameter(
        8, help="Tries at a new child within the limits, before copying.", at_least=1, at_most=1000
    )

    def __attrs_post_init__(self) -> None:
        if not any(self.shares):
            raise BudwoodError("One share of the variation 'instructions' must be above 0.")

    @property
    def shares(self) -> tuple[float, ...]:
        mutations = self.insert, self.delete, self.change, self.constant
        return self.crossover, *mutations, self.reproduction

    def check(self, recipe: Recipe, evaluator: Evaluator) -> None:
        if not isinstance(recipe.representation, Linear):
            raise BudwoodError(
                "The variation 'instructions' works on linear programs, "
                f"not on {recipe.representation.name!r}."
            )

    def plan(self, children: int, step: Step) -> Plan:
        counts = step.rng.multinomial(children, np.divide(self.shares, sum(self.shares)))
        return Plan(np.arange(len(counts)).repeat(counts), children + int(counts[CROSSOVER]))

    def apply(self, plan: Plan, population: Population, parents: Ints, step: Step) -> Offspring:
        space: Any = population.evaluator.space
        if (longest := population.programs.lengths.max()) > (limit := space.linear.max_length):
            raise BudwoodError(f"A program has {longest:,} instructions; max_length is {limit:,}.")
        code, offsets, copies = breed(
            population.programs.nodes,
            population.programs.offsets,
            plan.operators,
            parents,
            Settings(self.segment, float(self.jitter), self.attempts),
            space.grammar(len(parents), step.rng),
            stream(step.rng),
        )
        return Offspring(Programs(code, offsets), copies)
