"""What an empirical formula does beyond its data.

A column that the formula bends is held at the edge of its training range, in all of its terms:
those often cancel, so that one going on alone would run wild. From there the prediction may go on
in a straight line. A column that only enters straight goes on.
"""

import math
from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import NamedTuple

from budwood_engine import FUNCTIONS, Formula, Leaf, Operator, Variable
from budwood_tabular.tables.inputs import Filled, Is, Unheld
lazy from budwood_engine import bounds_of

type Range = tuple[float, float]

UNLIMITED = -math.inf, math.inf

_SUMS = FUNCTIONS["add"], FUNCTIONS["sub"], FUNCTIONS["neg"]
_ANY_NUMBER = -1e100, 1e100


class Hold(NamedTuple):
    """The columns that are held to their ranges, and the limits of the prediction."""

    columns: tuple[str, ...] = ()
    limits: Range = UNLIMITED

    slopes: tuple[tuple[str, float, float], ...] = ()
    """For some held columns, how the prediction goes on below the range and above it."""
    before_slopes: Range = UNLIMITED
    """The limits of the result to which those are added."""

    def range_of(self, variable: Variable, ranges: Mapping[str, Range]) -> Range:
        is_held = variable.name in self.columns and not isinstance(variable, Unheld)
        return ranges[variable.name] if is_held else UNLIMITED

    def applied(self, formula: Formula, ranges: Mapping[str, Range]) -> Formula:
        """The formula with the holds on its columns written out."""

        def held(variable: Variable) -> Formula:
            return clamped(Formula.of(variable), self.range_of(variable, ranges))

        return formula.substitute(held) if self.columns else formula

    def going_on(
        self, formula: Formula, ranges: Mapping[str, Range], fills: Mapping[str, float]
    ) -> Formula:
        """The formula with its slopes written out."""
        if not self.slopes:
            return formula
        fills = {**fills, **{v.name: v.fill for v in formula.variables if isinstance(v, Filled)}}
        formula = clamped(formula, self.before_slopes)
        for name, *slopes in self.slopes:
            for side, slope, edge in zip(("min", "max"), slopes, ranges[name], strict=True):
                if slope:
                    distance = Formula.of(Unheld(name, fills[name])).affine(-edge, 1)
                    beyond = Formula.call(side, distance, 0).affine(0, slope)
                    formula = Formula.call("add", formula, beyond)
        return formula

    def in_words(self, ranges: Mapping[str, Range]) -> str:
        """The clause that ends a printed formula, or nothing."""

        def listed(numbers: Sequence[float]) -> str:
            return ", ".join(str(Formula.of(number)) for number in numbers)

        slopes = {name: f" (slopes {listed(both)})" for name, *both in self.slopes}
        parts = [
            f"{Variable(name)} to [{listed(ranges[name])}]{slopes.get(name, '')}"
            for name in self.columns
        ]
        results = {"result before slopes": self.before_slopes, "result": self.limits}
        for what, limits in results.items():
            if limits[1] < math.inf:
                parts.append(f"the {what} to [{listed(limits)}]")
            elif limits != UNLIMITED:
                parts.append(f"the {what} to at least {listed(limits[:1])}")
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
