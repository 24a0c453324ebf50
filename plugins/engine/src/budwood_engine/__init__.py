"""Numeric programs, run fast.

These names and those of `budwood_engine.jit` and `budwood_engine.evaluation` are public. Those that
need numba load it on first use.
"""

from budwood_engine.evaluation.datasets import Dataset, TruthTable, spread
from budwood_engine.evaluation.graph import Graph
from budwood_engine.evaluation.space import GraphSpace
from budwood_engine.formulas.formula import (
    ARGUMENTS,
    Formula,
    Leaf,
    Operator,
    Token,
    Variable,
    Vector,
)
from budwood_engine.formulas.parser import parse_formula
from budwood_engine.formulas.reductions import SUM, involves_vectors, parts_of
from budwood_engine.primitives.forms import Binding, Form
from budwood_engine.primitives.functions import FUNCTIONS, is_built_in
from budwood_engine.primitives.terminals import VARIABLES, Constant
from budwood_engine.scoring.fitness import Outputs
from budwood_engine.scoring.losses import ErrorRate, Log, Squared
from budwood_engine.scoring.softmax import likeliest, log_probabilities, probabilities
lazy from budwood_engine.evaluation.kernels import kernel
lazy from budwood_engine.evaluation.values import evaluate
lazy from budwood_engine.formulas.bounds import bounds_of
lazy from budwood_engine.formulas.definitions import (
    Definition,
    definition_of,
    link_formula,
    self_contained,
    through,
)
lazy from budwood_engine.formulas.derivatives import derivative
lazy from budwood_engine.formulas.simplifying import INTRODUCED, simplify
lazy from budwood_engine.scoring.curves import Curve, Estimate
lazy from budwood_engine.scoring.fitting import LinearModel
lazy from budwood_engine.scoring.loss_kernels import LossKernels, row_losses
lazy from budwood_engine.scoring.objective import Objective
lazy from budwood_engine.scoring.scorers import Finalists, FormulaScorer

__all__ = [
    "ARGUMENTS",
    "FUNCTIONS",
    "INTRODUCED",
    "SUM",
    "VARIABLES",
    "Binding",
    "Constant",
    "Curve",
    "Dataset",
    "Definition",
    "ErrorRate",
    "Estimate",
    "Finalists",
    "Form",
    "Formula",
    "FormulaScorer",
    "Graph",
    "GraphSpace",
    "Leaf",
    "LinearModel",
    "Log",
    "LossKernels",
    "Objective",
    "Operator",
    "Outputs",
    "Squared",
    "Token",
    "TruthTable",
    "Variable",
    "Vector",
    "bounds_of",
    "definition_of",
    "derivative",
    "evaluate",
    "involves_vectors",
    "is_built_in",
    "kernel",
    "likeliest",
    "link_formula",
    "log_probabilities",
    "parse_formula",
    "parts_of",
    "probabilities",
    "row_losses",
    "self_contained",
    "simplify",
    "spread",
    "through",
]
