"""Programs that are weighted sums of terms, and the fitness that fits the weights."""

from abc import abstractmethod
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood import (
    BudwoodError,
    Cases,
    Fitness,
    Floats,
    Ints,
    Primitive,
    Programs,
    Scorer,
    Space,
    parameter,
)
from budwood_engine.datasets import Dataset
from budwood_engine.formula import Formula
from budwood_engine.space import Graph

NODES_TO_ATTACH_A_TERM = 3
"""Its weight, the product with it, and the sum with the rest."""


class Weights(NamedTuple):
    """The weights of some programs' sums. Sum i has the terms from `starts[i]` to `starts[i + 1]`.

    A program has one sum or, for more than two classes, one for each class.
    """

    starts: Ints
    intercepts: Floats
    is_changed: NDArray[np.bool_]
    """For each sum: whether it has gained or lost terms since its weights were fitted."""
    of_terms: Floats
    is_leaving: NDArray[np.bool_]
    """For each term: whether it is to go. Until then it shows the fitness where to start from."""
    sizes: Ints
    """For each term: its nodes as it prints, without its weight."""
    constants: Ints
    """For each term: how many of those nodes are constants."""
    is_variable: NDArray[np.bool_]


class AdditiveSpace(Space):
    """A space of weighted sums. `max_size` bounds each sum as it prints, weights included."""

    primitives: tuple[Primitive, ...]
    training: Dataset
    max_size: int

    @property
    def sums(self) -> int:
        """The number of sums in a program."""
        return self.training.classes if self.training.classes > 2 else 1

    @abstractmethod
    def terms(self, programs: Programs) -> tuple[Graph, Weights]:
        """The graph of all the programs' terms, with a root for each, and their weights."""

    @abstractmethod
    def reweighted(self, programs: Programs, weights: Weights) -> Programs:
        """The programs with these weights, and without the terms that are leaving."""

    @abstractmethod
    def formulas(self, program: Programs) -> tuple[Formula, ...]:
        """The sums of one program, over the columns as the search sees them."""

    def text(self, programs: Programs, index: int) -> str:
        return "; ".join(map(str, self.formulas(programs.between(index, index + 1))))


@attrs.frozen
class FittedWeights(Fitness):
    """Fit the weights of a sum, drop each term that does not pay for its nodes, and score the rest.

    The loss is the negative log-likelihood plus a ridge and the price of the terms, all in nats,
    and is shown as a log loss or a mean squared error.
    """

    variable_price: float | None = parameter(
        None,
        help="The price in nats of a term that is one variable: 0.4 for classes, else 1.",
        at_least=0,
    )
    node_price: float | None = parameter(
        None,
        help="The price of a node of any other term: 3, or 1 for two classes, or 0.6 for more.",
        at_least=0,
    )
    constant_price: float = parameter(
        2.0, help="The further price of a constant, which the search tunes to fit.", at_least=0
    )
    tail_price: float = parameter(
        1.0, help="In regression, the further price of a term's excess kurtosis.", at_least=0
    )
    ridge: float | None = parameter(
        None, help="The ridge on standardised terms; by default a linear model's.", above=0
    )
    rows: int = parameter(
        4096, help="Search on a fixed sample of this many rows, if there are more.", at_least=1
    )

    def bind(self, space: Space, cases: Cases, threads: int) -> Scorer:
        from budwood_engine.sum_scorer import SumScorer

        if not (isinstance(space, AdditiveSpace) and isinstance(cases, Dataset)):
            raise BudwoodError(
                "The fitness 'fitted-weights' needs the representation 'sums'. With another, use "
                "the fitness 'outputs', or start from a preset made for it, such as 'classic'."
            )
        return SumScorer(self, space, cases, threads)
