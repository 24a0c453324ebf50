"""The fitness that compares what programs compute with a target."""

import attrs

from budwood import BudwoodError, Cases, Fitness, Scorer, Space, parameter
from budwood_engine.datasets import Dataset, TruthTable
from budwood_engine.losses import LOSSES, LossName
from budwood_engine.space import GraphSpace


@attrs.frozen
class Outputs(Fitness):
    """The loss of each program's outputs against the target; on Boolean cases, the number wrong."""

    loss: LossName | None = parameter(
        None, help="squared, absolute, log or error-rate; by default squared, or log for classes."
    )
    linear_scaling: bool = parameter(False, help="Fit an intercept and a slope to each program.")

    def bind(self, space: Space, cases: Cases, threads: int) -> Scorer:
        from budwood_engine.scorers import BooleanScorer, NumericScorer

        if not isinstance(space, GraphSpace):
            raise BudwoodError("The fitness 'outputs' cannot run this representation's programs.")
        if isinstance(cases, TruthTable):
            if self.loss or self.linear_scaling:
                raise BudwoodError("Boolean cases take neither a loss nor linear_scaling.")
            return BooleanScorer(space, cases, threads)
        if not isinstance(cases, Dataset):
            raise BudwoodError("The fitness 'outputs' needs a problem with inputs and a target.")
        if cases.classes > 2:
            raise BudwoodError(
                f"The fitness 'outputs' separates two classes, but the target has {cases.classes}."
            )
        loss = LOSSES[self.loss or ("log" if cases.classes else "squared")]
        if loss.for_classes != bool(cases.classes):
            task = "classification" if cases.classes else "regression"
            raise BudwoodError(f"The loss {self.loss!r} does not apply to {task}.")
        return NumericScorer(space, cases, threads, loss, self.linear_scaling)
