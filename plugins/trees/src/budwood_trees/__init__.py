"""Programs as trees. The names that need numba load it on first use."""

from budwood_trees.nodes import MOST_NODES, NODE, check_layout, check_room
from budwood_trees.representation import Trees
from budwood_trees.variation import Subtree
lazy from budwood_trees.space import TreeSpace
lazy from budwood_trees.structure import Nodes, copy_nodes, lower_subtrees, set_spans, splice

__all__ = [
    "MOST_NODES",
    "NODE",
    "Nodes",
    "Subtree",
    "TreeSpace",
    "Trees",
    "check_layout",
    "check_room",
    "copy_nodes",
    "lower_subtrees",
    "set_spans",
    "splice",
]
