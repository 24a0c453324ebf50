"""ORDER expression, compiled for a whole population at once."""

import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError, Floats, Inputs, Ints, Programs, Scorer, Scores, Space, Step
from budwood_engine.jit import compiled, inlined
from budwood_supply.blocks import Blocks
from budwood_trees import Nodes, TreeSpace

type Signs = NDArray[np.int8]


def expressed(programs: Programs, pairs: int) -> Signs:
    """For each tree (rows) and each of the first `pairs` pairs: 1 for X, −1 for ~X, 0 if absent."""
    return _signs(programs.nodes, programs.offsets, pairs)


def expressed_schemas(programs: Programs, order: int, blocks: int = 1) -> Ints:
    """For each tree (rows) and block: the schema that it expresses, or −1 if it lacks a pair.

    A schema's number has a bit set for each complement, so 0 is the best of its partition.
    """
    signs = expressed(programs, order * blocks).reshape(len(programs), blocks, order)
    return np.where(signs.all(axis=2), (signs < 0) @ (1 << np.arange(order)), -1)


class OrderScorer(Scorer):
    """UNITATION (Sastry et al. 2003, eq. 2 and 3) and DECEPTION (eq. 5 and 6)."""

    maximised = True

    def __init__(self, space: Space, blocks: Blocks) -> None:
        if not isinstance(space, TreeSpace):
            raise BudwoodError("The fitness 'order' needs the representation 'trees'.")
        for primitive in space.primitives:
            if not (primitive.arity or (isinstance(primitive, Inputs) and not primitive.vector)):
                raise BudwoodError(f"ORDER's leaves are 'variables', and never {primitive.name!r}.")
        self.measure, self._blocks = blocks.measure, blocks

    def score(self, programs: Programs, step: Step) -> Scores:
        blocks = self._blocks
        scores = _scores(programs.nodes, programs.offsets, blocks.count, blocks.payoffs)
        # Rounded, so that sums that differ only in the order of their terms tie.
        return Scores(0.0 - scores.round(9))


@inlined
def _express(nodes: Nodes, start: int, stop: int, signs: Signs) -> None:
    """Write each leaf's sign from right to left, so that the leftmost of a pair remains.

    The last place of `signs` takes whatever is not wanted, which spares the loop a branch.
    """
    spare = len(signs) - 1
    for position in range(stop - 1, start - 1, -1):
        node = nodes[np.uintp(position)]
        terminal = np.int32(node.value)
        pair = min(int(terminal >> 1), spare) if node.span == 1 else spare
        signs[np.uintp(pair)] = 1 - 2 * (terminal & 1)


@compiled
def _signs(nodes: Nodes, offsets: Ints, pairs: int) -> Signs:
    signs = np.zeros((len(offsets) - 1, pairs + 1), np.int8)
    for index in range(len(signs)):
        _express(nodes, offsets[index], offsets[index + 1], signs[index])
    return signs[:, :pairs]


@compiled
def _scores(nodes: Nodes, offsets: Ints, blocks: int, payoffs: Floats) -> Floats:
    order = len(payoffs) - 1
    scores, signs = np.empty(len(offsets) - 1), np.empty(blocks * order + 1, np.int8)
    for index in range(len(scores)):
        signs[:] = 0
        _express(nodes, offsets[index], offsets[index + 1], signs)
        score = 0.0
        for block in range(blocks):
            positives = 0
            for pair in range(block * order, (block + 1) * order):
                positives += signs[pair] > 0
            score += payoffs[positives]
        scores[index] = score
    return scores
