"""Running programs: they are lowered to a graph, then a tape, and run over tiles of rows.

These names are for whoever writes a representation or a machine. Most load numba on first use.
"""

lazy from budwood_engine.evaluation.building import finish, intern, new_builder
lazy from budwood_engine.evaluation.graph import MAX_ARITY, NONE
lazy from budwood_engine.evaluation.intervals import Intervals
lazy from budwood_engine.evaluation.kernels import version_of
lazy from budwood_engine.evaluation.machine import Job, Machine, aligned_words
lazy from budwood_engine.evaluation.tape import (
    CONSTANT,
    FUNCTION,
    INPUT,
    Tape,
    last_uses,
    number_results,
    operands_of,
)

__all__ = [
    "CONSTANT",
    "FUNCTION",
    "INPUT",
    "MAX_ARITY",
    "NONE",
    "Intervals",
    "Job",
    "Machine",
    "Tape",
    "aligned_words",
    "finish",
    "intern",
    "last_uses",
    "new_builder",
    "number_results",
    "operands_of",
    "version_of",
]
