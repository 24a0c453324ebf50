"""When a run has used up what it was given."""

from collections.abc import Mapping
from typing import Any

from budwood.recipe import Recipe


def share_used(recipe: Recipe, generations: int, evaluations: int) -> float:
    """How far along a run is, from 0 to 1. Time plays no part, so a seed stays repeatable."""
    by_generations = generations / max(recipe.generations - 1, 1) if recipe.generations else 0
    by_evaluations = evaluations / recipe.max_evaluations if recipe.max_evaluations else 0
    return min(max(by_generations, by_evaluations), 1.0)


def exhausted(recipe: Recipe, record: Mapping[str, Any]) -> str | None:
    """The name of the limit that the generation with this history record reached, if any."""
    generations = record["generation"] + 1
    if recipe.target_loss is not None and record["best_loss"] <= recipe.target_loss:
        return "target_loss"
    if recipe.generations and generations >= recipe.generations:
        return "generations"
    # A generation counts for one at least, or a run that breeds only copies would never end.
    if recipe.max_evaluations and max(record["evaluations"], generations) >= recipe.max_evaluations:
        return "max_evaluations"
    if recipe.max_seconds and record["seconds"] >= recipe.max_seconds:
        return "max_seconds"
    return None
