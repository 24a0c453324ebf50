"""The `subtree` variation and its parameters."""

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
from budwood_trees.nodes import CROSSOVER, check_room
from budwood_trees.representation import Trees
lazy from budwood_engine.jit import stream
lazy from budwood_trees.operators import Settings, breed


def _share(default: float, what: str) -> Any:
    return parameter(default, help=f"Share of children made by {what}.", at_least=0)


@attrs.frozen
class Subtree(Variation):
    """Subtree crossover and five mutations. Each child comes from one; shares are relative."""

    paper = "Koza 1992"

    is_trusted = True

    crossover: float = _share(0.8, "replacing a subtree with one of a mate's")
    regrow: float = _share(0.05, "subtree mutation: replacing a subtree with a newly grown one")
    swap: float = _share(0.05, "changing a node to a primitive of the same arity")
    shrink: float = _share(0.02, "replacing an inner node with one of its children")
    hoist: float = _share(0.01, "keeping only one subtree")
    constant: float = _share(0.05, "changing one constant")
    reproduction: float = _share(0.02, "copying")
    inner: float = parameter(
        0.9, help="The chance that a crossover point is an inner node.", at_least=0, at_most=1
    )
    attempts: int = parameter(
        8, help="Tries at a crossover within the limits, before copying.", at_least=1, at_most=1000
    )
    both_fit: bool = parameter(False, help="The child that is not kept must fit the limits too.")
    regrow_depth: int = parameter(
        4, help="The greatest depth of a regrown subtree.", at_least=0, at_most=1000
    )
    swap_inner: float = parameter(
        0.5, help="The chance that the swapped node is an inner one.", at_least=0, at_most=1
    )
    jitter: float = parameter(
        0.0,
        help="Move a constant c by normal noise of this times max(|c|, 1); 0 draws it afresh.",
        at_least=0,
    )

    def __attrs_post_init__(self) -> None:
        if not any(self.shares):
            raise BudwoodError("At least one share of the variation 'subtree' must be above 0.")

    @property
    def shares(self) -> tuple[float, ...]:
        mutations = self.regrow, self.swap, self.shrink, self.hoist, self.constant
        return self.crossover, *mutations, self.reproduction

    def check(self, recipe: Recipe, evaluator: Evaluator) -> None:
        if not isinstance(recipe.representation, Trees):
            name = recipe.representation.name
            raise BudwoodError(f"The variation 'subtree' works on trees, not on {name!r}.")
        check_room(recipe.population_size, recipe.representation.max_size)
        if self.jitter and any(getattr(p, "vector", False) for p in recipe.primitives):
            raise BudwoodError("Vector constants can only be drawn afresh: set jitter to 0.")

    def plan(self, children: int, step: Step) -> Plan:
        # A population has no order, so only the number of children of each operator is drawn.
        counts = step.rng.multinomial(children, np.divide(self.shares, sum(self.shares)))
        return Plan(np.arange(len(counts)).repeat(counts), children + int(counts[CROSSOVER]))

    def apply(self, plan: Plan, population: Population, parents: Ints, step: Step) -> Offspring:
        space: Any = population.evaluator.space
        if (largest := population.programs.lengths.max()) > space.trees.max_size:
            raise BudwoodError(
                f"A tree has {largest:,} nodes; max_size is {space.trees.max_size:,}."
            )
        nodes, offsets, copies = breed(
            population.programs.nodes,
            population.programs.offsets,
            plan.operators,
            parents,
            Settings(*(getattr(self, name) for name in Settings._fields)),
            space.grammar(len(parents), step.rng),
            stream(step.rng),
        )
        return Offspring(Programs(nodes, offsets), copies)
