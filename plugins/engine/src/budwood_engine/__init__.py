"""The compiled engine: programs are lowered to a graph, then a tape, and run over tiles of rows.

The names here import no numba. The modules that do are public too, for representations and
fitnesses to import when they are used: `jit`, `draws`, `graph`, `tape`, `kernels`, `machine`,
`sinks` and `scorers`.
"""

from budwood_engine.datasets import Dataset, TruthTable, spread
from budwood_engine.fitness import Outputs
from budwood_engine.formula import Formula, Leaf, Operator, Token, Variable
from budwood_engine.losses import LOSSES, Loss
from budwood_engine.parser import parse_formula
from budwood_engine.primitives import FUNCTIONS, VARIABLES, Constant
from budwood_engine.space import Graph, GraphSpace

__all__ = [
    "FUNCTIONS",
    "LOSSES",
    "VARIABLES",
    "Constant",
    "Dataset",
    "Formula",
    "Graph",
    "GraphSpace",
    "Leaf",
    "Loss",
    "Operator",
    "Outputs",
    "Token",
    "TruthTable",
    "Variable",
    "parse_formula",
    "spread",
]
