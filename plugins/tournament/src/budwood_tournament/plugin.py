"""What this package offers."""

from budwood import Selection, hookimpl
from budwood_tournament.schemes import Standard


@hookimpl
def budwood_selections() -> list[type[Selection]]:
    return [Standard]
