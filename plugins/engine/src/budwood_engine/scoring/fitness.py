"""The fitness that compares what programs compute with a target."""

import attrs

from budwood import BudwoodError, Cases, Fitness, Loss, Scorer, Space, parameter
from budwood_engine.evaluation.datasets import Dataset, TruthTable
from budwood_engine.evaluation.space import GraphSpace
lazy from budwood_engine.scoring.objective import Objective
lazy from budwood_engine.scoring.scorers import BooleanScorer, NumericScorer


@attrs.frozen
class Outputs(Fitness):
    """The loss of each program's outputs against the target; on Boolean cases, the number wrong."""

    loss: Loss | None = parameter(None, help="By default squared, or log for classes.")
    linear_scaling: bool = parameter(False, help="Fit an intercept and a slope to each program.")

    def bind(self, space: Space, cases: Cases, threads: int) -> Scorer:
        if not isinstance(space, GraphSpace):
            raise BudwoodError("The fitness 'outputs' cannot run this representation's programs.")
        if isinstance(cases, TruthTable):
            if self.loss or self.linear_scaling:
                raise BudwoodError("Boolean cases take neither a loss nor linear_scaling.")
            return BooleanScorer(space, cases, threads)
        if not (isinstance(cases, Dataset) and isinstance(space.training, Dataset)):
            raise BudwoodError("The fitness 'outputs' needs a problem with inputs and a target.")
        if cases.classes > 2:
            raise BudwoodError(
                f"The fitness 'outputs' separates two classes, but the target has {cases.classes}."
            )
        objective = Objective.of(self.loss, space.training)
        return NumericScorer(space, cases, threads, objective, self.linear_scaling)
