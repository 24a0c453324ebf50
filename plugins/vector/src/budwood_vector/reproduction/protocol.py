"""The paper's experiment as a study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from budwood_study import Study
from budwood_vector.primitives import AS_PUBLISHED
from budwood_vector.reproduction.paper import CONFIGURATIONS, FOLDS


def protocol(
    tables: Mapping[str, Path], repeats: int, seed: int, settings: Mapping[str, Any]
) -> Study:
    """The four presets, under these settings, in stratified 10-fold cross-validation."""
    problem = {"name": "table", "target": "class", "task": "classification"}
    return Study(
        name="Validation sets and parsimony pressure",
        problems={name: {**problem, "data": str(path)} for name, path in tables.items()},
        arms={name: {"preset": f"gagne-{name}"} for name in CONFIGURATIONS},
        # As in the paper: each E is a training row, and folds are dealt with no regard to copies.
        recipe={"primitives": AS_PUBLISHED, "split_copies": True, **settings},
        folds=FOLDS,
        repeats=repeats,
        seed=seed,
        # The paper's t-test is of independent samples.
        shared_seeds=False,
    )
