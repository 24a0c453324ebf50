"""Formulas on columns, in float64: what a model predicts with."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from budwood import Floats, Function, Primitive
from budwood_engine.evaluation.graph import MAX_ARITY, NONE, VERTEX, Graph
from budwood_engine.evaluation.machine import Machine
from budwood_engine.formulas.definitions import Definition, through
from budwood_engine.formulas.formula import Formula, Leaf, Operator, Variable
from budwood_engine.primitives.terminals import VARIABLES, Constant


def evaluate(
    formulas: Sequence[Formula], columns: Mapping[Variable, Any], rows: int, threads: int = 1
) -> Floats:
    """The value of each formula (rows) on each row of the columns, in float64."""
    primitives: dict[Primitive, int] = {VARIABLES: 0, Constant(): 1}
    used: dict[Variable, int] = {}
    vertices: dict[tuple[Any, ...], int] = {}

    def vertex(symbol: int, arguments: list[int], value: float) -> int:
        padded = (*arguments, *[NONE] * MAX_ARITY)[:MAX_ARITY]
        # The sign keeps 0.0 and -0.0 apart, though they compare equal.
        return vertices.setdefault((symbol, *padded, value, math.copysign(1, value)), len(vertices))

    def leaf(token: Leaf) -> int:
        if isinstance(token, Variable):
            return vertex(0, [], used.setdefault(token, len(used)))
        return vertex(1, [], token)

    def call(operator: Operator, arguments: list[int]) -> int:
        if isinstance(operator, Function) and isinstance(operator.apply, Definition):
            return through(operator.apply.formula, arguments, leaf, call)
        return vertex(primitives.setdefault(operator, len(primitives)), arguments, 0.0)

    roots = np.array([formula.fold(leaf, call) for formula in formulas], np.int32)
    graph = Graph(np.array([fields[:-1] for fields in vertices], VERTEX), roots)
    arrays = [np.asarray(columns[variable], np.float64) for variable in used]
    machine = Machine(list(primitives), arrays or [np.zeros(rows)], threads)
    tape = machine.tape(graph)
    outputs = machine.outputs(tape)
    return outputs if tape.results == len(formulas) else outputs[tape.result_of]
