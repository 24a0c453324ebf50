"""All that changes during a run. Components are frozen, so a run can be resumed from this."""

from typing import Any, NamedTuple

import attrs

from budwood.archive import Archive
from budwood.arrays import Ints
from budwood.population import Population


class Mating(NamedTuple):
    """The selection that produced a generation: from whom, by which ranks, and who was chosen."""

    population: Population
    ranks: Ints
    parents: Ints


@attrs.define(eq=False)
class State:
    """A run as it stands after a generation.

    `history` has a dict for each generation so far. `memories` holds each step's `Step.memory`.
    `mating` is None in the first generation, and is not needed to resume.
    """

    population: Population
    archive: Archive
    history: list[dict[str, Any]]
    memories: dict[str, dict[str, Any]]
    mating: Mating | None = None

    @property
    def generations(self) -> int:
        return len(self.history)
