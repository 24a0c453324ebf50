"""The ORDER problems, whose programs mean nothing but the order of their leaves."""

import attrs
import numpy as np

from budwood import (
    BudwoodError,
    Cases,
    Fitness,
    Floats,
    Ints,
    Observer,
    Problem,
    Scaling,
    Scorer,
    Space,
    State,
    Step,
    Symbol,
    parameter,
)
from budwood_supply.blocks import Blocks
from budwood_supply.checks import MOST_ORDER
lazy from budwood_supply.expression import OrderScorer

PAPER = "Sastry et al. 2003"
MOST_PAIRS = 10_000

JOIN = Symbol("join", "ORDER's function, which sets two subtrees side by side.", 2)


def trap(order: int, delta: float) -> Floats:
    """A block's score for each number of positives, 0 to `order` (Sastry et al. 2003, eq. 4)."""
    return np.append((1 - delta) * (1 - np.arange(order) / (order - 1)), 1.0)


@attrs.frozen
class Unitation(Problem):
    """ORDER: express as many of X1 to XL as possible, and not their complements."""

    paper = PAPER
    preset = "order"

    pairs: int = parameter(16, help="L, half the terminals.", at_least=1, at_most=MOST_PAIRS)

    def cases(self, rows: Ints, training: Ints, scaling: Scaling) -> Blocks:
        return Blocks(self.name, self.pairs, np.array([0.0, 1.0]))


@attrs.frozen
class Deception(Problem):
    """ORDER with traps: a block scores most with all its positives, and next most with none."""

    paper = PAPER
    preset = "order"

    blocks: int = parameter(4, help="m, the number of traps.", at_least=1)
    order: int = parameter(4, help="k, the pairs in each trap.", at_least=2, at_most=MOST_ORDER)
    delta: float = parameter(0.25, help="What a block with no positives loses.", above=0, below=1)

    def __attrs_post_init__(self) -> None:
        if self.blocks * self.order > MOST_PAIRS:
            raise BudwoodError(f"blocks × order of 'deception' may be {MOST_PAIRS:,} at most.")

    def cases(self, rows: Ints, training: Ints, scaling: Scaling) -> Blocks:
        return Blocks(self.name, self.blocks, trap(self.order, self.delta))


@attrs.frozen
class Order(Fitness):
    """The score of an ORDER problem. Of each pair, the member that is furthest left counts."""

    paper = PAPER

    def bind(self, space: Space, cases: Cases, threads: int) -> Scorer:
        if not isinstance(cases, Blocks):
            raise BudwoodError("The fitness 'order' needs the problem unitation or deception.")
        return OrderScorer(space, cases)


@attrs.frozen
class OrderSolved(Observer):
    """Stops a run on an ORDER problem at the optimum."""

    def observe(self, state: State, step: Step) -> str | None:
        cases, score = state.population.evaluator.cases, -state.history[-1]["best_loss"]
        return "optimum" if isinstance(cases, Blocks) and score >= cases.optimum else None
