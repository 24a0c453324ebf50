"""The contract of each kind of component, as tests for pytest. Subclass one, and name a component:

    class TestMine(SelectionContract):
        component = "mine:size=3"

It is tried on a small problem of bit strings, unless `settings` names another problem.
"""

import pytest

pytest.register_assert_rewrite(*(f"{__name__}.{name}" for name in ("common", "parts", "steps")))

from budwood.testing.common import Contract  # noqa: E402
from budwood.testing.parts import (  # noqa: E402
    FitnessContract,
    LossContract,
    PresetContract,
    PrimitiveContract,
    ProblemContract,
    RepresentationContract,
    SizingContract,
)
from budwood.testing.steps import (  # noqa: E402
    BestOfRunContract,
    ObserverContract,
    RankingContract,
    SelectionContract,
    SurvivalContract,
    VariationContract,
)

__all__ = [
    "BestOfRunContract",
    "Contract",
    "FitnessContract",
    "LossContract",
    "ObserverContract",
    "PresetContract",
    "PrimitiveContract",
    "ProblemContract",
    "RankingContract",
    "RepresentationContract",
    "SelectionContract",
    "SizingContract",
    "SurvivalContract",
    "VariationContract",
]
