"""The compiled engine: programs are lowered to a graph, then a tape, and run over tiles of rows.

The names here import no numba. The modules that do are public too, for representations and
fitnesses to import when they are used: `jit`, `draws`, `graph`, `tape`, `kernels`, `machine`,
`sinks`, `scorers` and `vector_machine`.
"""

from budwood_engine.datasets import Dataset, TruthTable, spread
from budwood_engine.fitness import Outputs
from budwood_engine.formula import Formula, Leaf, Operator, Token, Variable, Vector
from budwood_engine.losses import LOSSES, Loss
from budwood_engine.parser import parse_formula
from budwood_engine.primitives import FUNCTIONS, VARIABLES, Constant
from budwood_engine.space import Graph, GraphSpace
from budwood_engine.vectors import SUM

__all__ = [
    "FUNCTIONS",
    "LOSSES",
    "SUM",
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
    "Vector",
    "parse_formula",
    "spread",
]
