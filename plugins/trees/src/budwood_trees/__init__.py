"""Programs as trees.

The names here import no numba. `budwood_trees.space`, which does, is public too.
"""

from budwood_trees.nodes import MOST_NODES, NODE
from budwood_trees.representation import Trees
from budwood_trees.sums import Edits, Sums
from budwood_trees.variation import Subtree

__all__ = ["MOST_NODES", "NODE", "Edits", "Subtree", "Sums", "Trees"]
