"""The chance that independent draws hit every one of some equally likely, disjoint outcomes.

By inclusion and exclusion it is an alternating sum, whose terms can exceed their total by hundreds
of orders of magnitude. It is summed in decimal arithmetic with as many digits as that takes.
"""

import math
from collections.abc import Mapping
from decimal import MIN_EMIN, Context, Decimal, localcontext

from budwood import BudwoodError
from budwood_supply.checks import check_risk

_GUARD_DIGITS = 20
_FLOAT_DIGITS = 330
"""A number below 10 to the minus this is 0 as a float."""


def at_least_once(chance: float, draws: float) -> float:
    """1 − (1 − chance)^draws, accurate however small the chance."""
    if chance >= 1:
        return float(draws > 0)
    return -math.expm1(draws * math.log1p(-chance))


def cover(outcomes: int, chance: float, draws: int) -> float:
    """Σ (−1)^j C(K, j) (1 − j·p)^t, for K `outcomes` of probability p each and t `draws`."""
    return cover_mixed(outcomes, {chance: draws})


def cover_mixed(outcomes: int, draws: Mapping[float, int]) -> float:
    """`cover` for unequal draws: `draws[p]` of them hit each outcome with probability p."""
    return _covered_and_not(outcomes, draws)[0]


def safe_draws(outcomes: int, chance: float, risk: float) -> int | None:
    """Draws that cover all outcomes with at most this risk, by the union bound. None if none do."""
    check_risk(risk)
    if chance == 0:
        return None
    return 1 if chance >= 1 else math.ceil(math.log(risk / outcomes) / math.log1p(-chance))


def least_draws(outcomes: int, chance: float, risk: float) -> int | None:
    """The fewest draws that cover all outcomes with at most this risk. None if none do."""
    enough = safe_draws(outcomes, chance, risk)
    if enough is None or enough == 1:
        return enough
    # The outcomes compete for the draws, so they need no fewer than independent ones would.
    each = -math.expm1(math.log1p(-risk) / outcomes)
    too_few = math.floor(math.log(each) / math.log1p(-chance) * (1 - 1e-12)) - 1
    # A float has too few digits to settle the last ones of a size beyond 10^15.
    while enough - too_few > max(1, enough // 10**15):
        middle = (too_few + enough) // 2
        if _covered_and_not(outcomes, {chance: middle})[1] <= risk:
            enough = middle
        else:
            too_few = middle
    return enough


def _covered_and_not(outcomes: int, draws: Mapping[float, int]) -> tuple[float, float]:
    """The chance of a cover and its complement, each to the precision of a float."""
    for chance in draws:
        if not 0 <= chance * outcomes <= 1 + 1e-12:
            raise BudwoodError(f"{outcomes} disjoint outcomes cannot each have chance {chance:g}.")
    draws = {chance: count for chance, count in draws.items() if chance and count}
    total = sum(draws.values())
    if total < outcomes:
        return 0.0, 1.0
    # With λ outcomes expected to be missed, the terms add up to at most e^λ and the sum to e^−λ.
    missed = outcomes * math.exp(
        sum(count * math.log1p(-p) if p < 1 else -math.inf for p, count in draws.items())
    )
    lost_digits = math.ceil(missed / math.log(10))
    if lost_digits > _FLOAT_DIGITS:
        return 0.0, 1.0
    for smallest in (lost_digits, _FLOAT_DIGITS):
        digits = smallest + 2 * _GUARD_DIGITS
        with localcontext(Context(digits + lost_digits + len(str(total)), Emin=MIN_EMIN)):
            uncovered = _uncovered(outcomes, draws, digits)
            covered = max(1 - uncovered, Decimal(0))
        if covered > Decimal(f"1e-{smallest + _GUARD_DIGITS}"):
            break
    return float(covered), float(uncovered)


def _uncovered(outcomes: int, draws: Mapping[float, int], digits: int) -> Decimal:
    total, ways = Decimal(0), Decimal(1)
    for missing in range(1, outcomes + 1):
        ways = ways * (outcomes - missing + 1) / missing
        term = math.prod(((1 - missing * Decimal(p)) ** n for p, n in draws.items()), start=ways)
        total += term if missing % 2 else -term
        # By Bonferroni's inequalities, all later terms together are less than this one.
        if term <= min(abs(total), Decimal(1)).scaleb(-digits):
            break
    return total
