"""Values from which a fit may start, for constants of which nothing is known."""

from collections.abc import Sequence

import numpy as np

from budwood import Floats
from budwood_engine import spread

_POWERS = (1, 1, 1, -1, -1, -1, -2, -3)
"""Of a column's units: those of a width or a period, a rate, and a polynomial's coefficients."""

_SHARES = (0.15, 0.2, 0.5, 0.15)
"""Of pure numbers, places, values in a column's units and values in the target's."""

_NEGATIVE_SHARE = 0.2


@np.errstate(all="ignore")
def plausible_values(
    count: int, limits: Floats, columns: Sequence[Floats], target: Floats, rng: np.random.Generator
) -> Floats:
    """`count` rows of constants. Each is a pure number, a place along a column, or has the units
    of a column or of the target."""
    shape = count, len(limits)
    columns = list(columns) or [target]
    lows, highs = (np.array([end(column) for column in columns]) for end in (np.min, np.max))
    which = rng.integers(len(columns), size=shape)
    units = np.where(
        rng.random(shape) < 0.7, (highs - lows)[which], np.maximum(-lows, highs)[which]
    )
    factors = 10 ** rng.uniform(-1.5, 1, shape)
    signs = np.where(rng.random(shape) < _NEGATIVE_SHARE, -1, 1)
    kinds: list[Floats] = [
        signs * rng.lognormal(0, 1, shape),
        lows[which] + rng.random(shape) * (highs - lows)[which],
        signs * (units * factors) ** rng.choice(_POWERS, shape),
        signs * np.hypot(*spread(target)) * factors,
    ]
    values = np.choose(rng.choice(len(kinds), shape, p=_SHARES), kinds)
    return _within(limits, np.nan_to_num(values, nan=1, posinf=1, neginf=-1), rng)


def _within(limits: Floats, values: Floats, rng: np.random.Generator) -> Floats:
    low, high = limits.T
    beside_a_limit = np.where(np.isfinite(low), low + np.abs(values), high - np.abs(values))
    between = low + rng.random(values.shape) * (high - low)
    others = np.where(np.isfinite(between), between, beside_a_limit)
    return np.where((low <= values) & (values <= high), values, others)
