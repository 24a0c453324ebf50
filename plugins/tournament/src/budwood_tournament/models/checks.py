"""What the models accept."""

from collections.abc import Sequence

import numpy as np

from budwood import BudwoodError, Ints

type Classes = Sequence[int] | Ints
"""How many individuals share each fitness, from the worst fitness to the best."""

MOST_INDIVIDUALS = 10_000_000


def class_sizes(classes: Classes) -> Ints:
    sizes = np.asarray(classes)
    if sizes.ndim != 1 or not len(sizes) or sizes.dtype.kind not in "iu" or sizes.min() < 1:
        raise BudwoodError("classes must be one or more whole numbers, each at least 1.")
    if sizes.sum(dtype=float) > MOST_INDIVIDUALS:
        raise BudwoodError(f"classes may hold {MOST_INDIVIDUALS:,} individuals at most.")
    return sizes.astype(np.intp)


def require_at_least(least: float, **values: float) -> None:
    for name, value in values.items():
        if not value >= least:
            raise BudwoodError(f"{name} must be at least {least}, not {value}.")


def require_distinct(individuals: int, size: int) -> None:
    require_at_least(1, size=size)
    if size > individuals:
        raise BudwoodError(
            f"A tournament of size={size} distinct entrants cannot be drawn from a population of "
            f"{individuals}. Lower size, or use the selection 'standard'."
        )


def require_within(least: int, most: float, **values: int) -> None:
    require_at_least(least, **values)
    for name, value in values.items():
        if value > most:
            raise BudwoodError(f"{name} may be {most:,} at most, not {value:,}.")
