"""The `fitted-weights` fitness."""

import attrs

from budwood import BudwoodError, Cases, Fitness, Scorer, Space
from budwood_engine import Dataset
from budwood_sums.fitting.settings import Settings
lazy from budwood_sums.fitting.scorer import SumScorer
lazy from budwood_sums.space import SumSpace


@attrs.frozen
class FittedWeights(Settings, Fitness):
    """Fit the weights of a sum, drop each term that does not pay for its nodes, and score the rest.

    The loss is the negative log-likelihood plus a ridge and the price of the terms, all in nats,
    and is shown in the units of `loss`.
    """

    def bind(self, space: Space, cases: Cases, threads: int) -> Scorer:
        if not (isinstance(space, SumSpace) and isinstance(cases, Dataset)):
            raise BudwoodError(
                "The fitness 'fitted-weights' needs the representation 'sums'. With another, use "
                "the fitness 'outputs', or start from a preset made for it, such as 'classic'."
            )
        return SumScorer(self, space, cases, threads)
