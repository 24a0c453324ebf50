"""OneMax and the trap, as one fitness."""

import attrs
import numpy as np

from budwood import BudwoodError, Fitness, Scorer, Scores, parameter
from budwood_bits.strings import BitSpace, as_rows


@attrs.frozen
class Traps(Fitness):
    """A full block scores its length; any other scores more the fewer ones it has."""

    block: int = parameter(4, help="Bits in a block. Blocks of 1 give OneMax.", at_least=1)

    def bind(self, space, cases, threads):
        if not isinstance(space, BitSpace) or space.length % self.block:
            raise BudwoodError(f"'traps' needs bits, in a length that {self.block} divides.")
        return TrapScorer(self.block)


@attrs.frozen
class TrapScorer(Scorer):
    block: int

    measure = "score"
    maximised = True

    def score(self, programs, step):
        ones = as_rows(programs).reshape(len(programs), -1, self.block).sum(axis=2, dtype=float)
        scores = np.where(ones == self.block, self.block, self.block - 1 - ones)
        return Scores(losses=-scores.sum(axis=1))
