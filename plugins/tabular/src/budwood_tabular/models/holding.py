"""What an empirical formula does beyond its data.

A column that the formula bends is held at the edge of its training range, in all of its terms:
those often cancel, so that one going on alone would run wild. A column that only enters straight
goes on.
"""

import math
from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import NamedTuple

from budwood_engine import FUNCTIONS, Formula, Leaf, Operator, Variable
from budwood_tabular.tables.inputs import Is
lazy from budwood_engine import bounds_of

type Range = tuple[float, float]

UNLIMITED = -math.inf, math.inf

_SUMS = FUNCTIONS["add"], FUNCTIONS["sub"], FUNCTIONS["neg"]
_ANY_NUMBER = -1e100, 1e100


class Hold(NamedTuple):
    """The columns that are held to their ranges, and the limits of the prediction."""

    columns: tuple[str, ...] = ()
    limits: Range = UNLIMITED

    def applied(self, formula: Formula, ranges: Mapping[str, Range]) -> Formula:
        """The formula with the holds on its columns written out."""

        def held(variable: Variable) -> Formula:
            is_held = variable.name in self.columns
            return clamped(Formula.of(variable), ranges[variable.name] if is_held else UNLIMITED)

        return formula.substitute(held) if self.columns else formula

    def in_words(self, ranges: Mapping[str, Range]) -> str:
        """The clause that ends a printed formula, or nothing."""
        low, high = map(Formula.of, self.limits)
        parts = [
            f"{Variable(name)} to [{', '.join(str(Formula.of(end)) for end in ranges[name])}]"
            for name in self.columns
        ]
        if self.limits[1] < math.inf:
            parts.append(f"the result to [{low}, {high}]")
        elif self.limits != UNLIMITED:
            parts.append(f"the result to at least {low}")
        return f"holding {', '.join(parts)}" if parts else ""


def clamped(formula: Formula, limits: Range) -> Formula:
    for name, limit in zip(("max", "min"), limits, strict=True):
        formula = Formula.call(name, formula, limit) if math.isfinite(limit) else formula
    return formula


def bent_columns(scores: Sequence[Formula]) -> tuple[str, ...]:
    """The numeric columns that some formula does more with than weigh and add."""
    bent: set[str] = set()

    def leaf(token: Leaf) -> set[Variable]:
        return {token} if isinstance(token, Variable) else set()

    def combine(operator: Operator, arguments: list[set[Variable]]) -> set[Variable]:
        variables = set[Variable]().union(*arguments)
        is_weighing = (operator == FUNCTIONS["mul"] and not all(arguments)) or (
            operator == FUNCTIONS["div"] and not arguments[1]
        )
        if not (operator in _SUMS or is_weighing):
            bent.update(variable.name for variable in variables if not isinstance(variable, Is))
        return variables

    for score in scores:
        score.fold(leaf, combine)
    return tuple(sorted(bent, key=str.lower))


def limits_for(
    prediction: Formula, held: Sequence[str], ranges: Mapping[str, Range], target: Range
) -> Range:
    """Those limits on a prediction that it could otherwise pass.

    A target that was never negative is not predicted so. A formula that bends may also meet its
    columns in a combination that it never saw, and keeps within a tenth of the target's range of
    it.
    """

    def range_of(variable: Variable) -> Range:
        if isinstance(variable, Is):
            return 0.0, 1.0
        return ranges[variable.name] if variable.name in held else _ANY_NUMBER

    least, greatest = bounds_of(prediction, range_of)
    span = (target[1] - target[0]) / 10
    low, high = rounded_outward((target[0] - span, target[1] + span)) if held else UNLIMITED
    low = max(low, 0.0) if target[0] >= 0 else low
    if not greatest <= high:
        return low, high
    return UNLIMITED if least >= low else (low, math.inf)


def rounded_outward(ends: Range) -> Range:
    """The shortest numbers that are just beyond the ends: by a hundredth of the range at most."""
    slack = (ends[1] / 2 - ends[0] / 2) / 50

    def rounded(end: float, rounding: str) -> float:
        tried = (
            float(Context(digits, rounding).create_decimal(repr(end))) for digits in range(1, 18)
        )
        return next((each for each in tried if abs(each - end) <= min(slack, abs(end) / 10)), end)

    return rounded(ends[0], ROUND_FLOOR), rounded(ends[1], ROUND_CEILING)
