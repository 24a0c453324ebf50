"""What a component is told each time the loop calls it."""

import zlib
from functools import cached_property
from typing import Any

import attrs
import numpy as np


@attrs.frozen(slots=False)
class Step:
    """One call of one component. `Step(seed=0)` is enough to call a component by hand.

    `progress` is the share of the generations or evaluations used so far, from 0 to 1.

    `memory` is the component's own, and lasts for the run. Checkpoints store it, so it may hold
    only arrays and what JSON can.
    """

    seed: int
    name: str = ""
    generation: int = 0
    progress: float = 0.0
    memory: dict[str, Any] = attrs.field(factory=dict)

    @cached_property
    def rng(self) -> np.random.Generator:
        """A stream keyed by seed, generation and step, so no step disturbs another's draws."""
        return np.random.default_rng((self.generation, zlib.crc32(self.name.encode()), self.seed))
