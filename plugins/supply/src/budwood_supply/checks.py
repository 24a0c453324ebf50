"""The inputs that the models accept. Each check names the cause of a refusal."""

from budwood import BudwoodError

MOST_TERMINALS = 1_000_000
MOST_ORDER = 32
MOST_HEIGHT = 60
LEAST_RISK = 1e-100
"""Within these limits every probability of the models is a normal float."""


def check_risk(risk: float) -> None:
    if not 0 < risk < 1:
        raise BudwoodError(f"The risk is a probability: it must lie between 0 and 1, not {risk:g}.")
    if risk < LEAST_RISK:
        raise BudwoodError(f"The risk must be at least {LEAST_RISK:g}, not {risk:g}.")


def check_count(name: str, value: float, least: int = 1, most: int = 10**300) -> None:
    if not value >= least:
        raise BudwoodError(f"The {name} must be at least {least}, not {value}.")
    if value > most:
        limit = f"{most:,}" if most < 10**9 else f"{most:.2g}"
        raise BudwoodError(f"The {name} may be {limit} at most, not {value}.")


def check_partitions(terminals: int, order: int = 1, blocks: int = 1) -> None:
    """Refuse what ORDER cannot have: its terminals are pairs, and each block takes `order`."""
    check_count("number of terminals", terminals, 2, MOST_TERMINALS)
    check_count("order", order)
    check_count("number of blocks", blocks)
    pairs = terminals // 2
    if terminals % 2:
        raise BudwoodError(
            f"The number of terminals must be even, not {terminals}: each has its complement."
        )
    if order * blocks > pairs:
        wanted = f"The order {order} is above"
        if blocks > 1:
            wanted = f"{blocks} blocks of order {order} need more than"
        raise BudwoodError(f"{wanted} the {pairs} pairs that {terminals} terminals make.")
    check_count("order", order, most=MOST_ORDER)
