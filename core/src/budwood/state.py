"""All that changes during a run. Components are frozen, so a run can be resumed from this."""

import copy
from typing import Any, NamedTuple

import attrs

from budwood.archive import Archive
from budwood.arrays import Ints
from budwood.population import Evaluator, Population


class Mating(NamedTuple):
    """The selection that produced a generation: from whom, by which ranks, and who was chosen."""

    population: Population
    ranks: Ints
    parents: Ints


@attrs.define(eq=False)
class State:
    """A run as it stands after a generation.

    `history` has a dict for each generation so far. `memories` holds each step's `Step.memory`.
    `stopped_by` is the reason, if one of the recipe's observers has ended the run. `mating` is
    None in the first generation, and is not needed to resume.
    """

    population: Population
    archive: Archive
    history: list[dict[str, Any]]
    memories: dict[str, dict[str, Any]]
    stopped_by: str | None = None
    mating: Mating | None = None

    @property
    def generations(self) -> int:
        return len(self.history)

    def bound_to(self, evaluator: Evaluator) -> State:
        """A copy that no run can change, whose individuals belong to another evaluator."""
        members = attrs.evolve(self.archive.members, evaluator=evaluator)
        return State(
            attrs.evolve(self.population, evaluator=evaluator),
            attrs.evolve(self.archive, members=members),
            list(self.history),
            copy.deepcopy(self.memories),
            self.stopped_by,
        )
