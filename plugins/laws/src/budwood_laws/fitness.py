"""The fitness that fits a form's constants."""

import attrs

from budwood import BudwoodError, Cases, Fitness, Loss, Scorer, Space, parameter
from budwood_engine import Dataset
from budwood_laws.representation import FormSpace
lazy from budwood_engine import Objective
lazy from budwood_laws.scorer import FormScorer


@attrs.frozen
class FittedConstants(Fitness):
    """The loss after some steps of Levenberg and Marquardt's method. The steps are inherited."""

    loss: Loss | None = parameter(None, help="By default squared, or log for two classes.")
    steps: int = parameter(8, help="Steps for each child.", at_least=0)
    rows: int = parameter(
        512,
        help="Search on a fixed sample of this many rows. The result is fitted on all.",
        at_least=1,
    )

    def bind(self, space: Space, cases: Cases, threads: int) -> Scorer:
        if not (isinstance(space, FormSpace) and isinstance(cases, Dataset)):
            raise BudwoodError("The fitness 'fitted-constants' needs the representation 'form'.")
        if cases.classes > 2:
            raise BudwoodError(
                f"A form gives one number, but the target has {cases.classes} classes. "
                "If it is a quantity, use --task regression."
            )
        objective = Objective.of(self.loss, space.training)
        return FormScorer(space, cases, objective, self.steps, self.rows)
