"""What a representation must provide for the engine to run and print its programs."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from budwood import BudwoodError, Cases, Inputs, Ints, Primitive, Programs, RandomConstant, Space
from budwood_engine.evaluation.datasets import Dataset
from budwood_engine.evaluation.graph import MAX_ARITY, Graph
from budwood_engine.formulas.formula import Formula, Token, Variable, Vector
from budwood_engine.primitives.terminals import VARIABLES, Constant
lazy from budwood_engine.formulas.definitions import as_function


class GraphSpace(Space):
    """A space whose programs can be lowered to a graph.

    A primitive list with no terminal gets the variables and, if they are numbers, constants.
    """

    def __init__(self, primitives: tuple[Primitive, ...], training: Cases) -> None:
        is_numeric = isinstance(training, Dataset)
        if all(primitive.arity for primitive in primitives):
            primitives = (*primitives, VARIABLES, *([Constant()] if is_numeric else []))
        for primitive in primitives:
            if primitive.arity > MAX_ARITY:
                raise BudwoodError(f"{primitive.name!r} takes more than {MAX_ARITY} arguments.")
        self.primitives = primitives
        self.training = training
        self.variables = (
            training.variables
            if isinstance(training, Dataset)
            else tuple(map(Variable, training.inputs))
        )

    @abstractmethod
    def lower(self, programs: Programs) -> Graph:
        """Build the graph of the programs, usually with `budwood_engine.evaluation.intern`."""

    def check_terminals(self, symbols: NDArray[Any], values: NDArray[Any]) -> None:
        """For a representation's `check`: each of these must be a terminal, with a value it can
        have."""
        for symbol in np.unique(symbols).tolist():
            if symbol not in range(len(self.primitives)) or self.primitives[symbol].arity:
                raise BudwoodError(f"the symbol {symbol} stands where a terminal should.")
            terminal, own = self.primitives[symbol], values[symbols == symbol]
            if isinstance(terminal, Inputs):
                count = 1 if terminal.vector else len(self.variables)
            elif isinstance(terminal, RandomConstant) and terminal.vector:
                count = len(self.vectors_of(terminal))
            else:
                continue
            if not (is_valid := np.isin(own, np.arange(count))).all():
                raise BudwoodError(f"{terminal.name!r} has no number {own[~is_valid][0]:g}.")

    def vectors_of(self, constant: RandomConstant) -> Dataset:
        """The rows that the values of a vector constant stand for."""
        vectors = constant.vectors(self.training)
        assert isinstance(vectors, Dataset)
        return vectors

    def keys(self, programs: Programs) -> Ints:
        return self.lower(programs).roots.astype(np.intp)

    def text(self, programs: Programs, index: int) -> str:
        return str(self.formula(programs, index))

    def function(self, programs: Programs, index: int) -> Callable[..., float]:
        return as_function(self.formula(programs, index), self.variables)

    def formula(self, programs: Programs, index: int) -> Formula:
        """One program as a formula over the columns as the search sees them."""
        graph = self.lower(programs.between(index, index + 1))
        vertices = graph.vertices.tolist()
        token = cache(lambda symbol, value: self._token(self.primitives[symbol], value))
        backwards: list[Token] = []
        to_visit = [int(graph.roots[0])]
        while to_visit:
            symbol, *arguments, value = vertices[to_visit.pop()]
            backwards.append(token(symbol, value))
            to_visit += arguments[: self.primitives[symbol].arity]
        return Formula(tuple(reversed(backwards))).summed()

    def _token(self, primitive: Primitive, value: float) -> Token:
        if isinstance(primitive, Inputs) and primitive.vector:
            return Vector(tuple(map(Formula.of, self.variables)))
        if isinstance(primitive, RandomConstant) and primitive.vector:
            return Vector(tuple(map(Formula.of, self.vectors_of(primitive).row(int(value)))))
        if isinstance(primitive, Inputs):
            return self.variables[int(value)]
        if isinstance(primitive, RandomConstant):
            # The shortest decimal that is the same float32: 0.1, not 0.10000000149011612.
            return float(str(np.float32(value)))
        return primitive
