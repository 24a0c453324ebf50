"""The register-machine programs that one run can hold."""

from typing import Any

import numpy as np

from budwood import (
    BudwoodError,
    Cases,
    Floats,
    Inputs,
    Ints,
    Primitive,
    Programs,
    RandomConstant,
    Step,
)
from budwood_engine import Formula, Graph, GraphSpace, Token, Variable
from budwood_engine.jit import stream
from budwood_linear import flow
from budwood_linear.creation import effective_programs
from budwood_linear.layout import INSTRUCTION, OUTPUT, REGISTER, TERMINAL, Grammar
from budwood_linear.shape import Shape


class _Register(Variable):
    """Prints as no input can, since a column's name with brackets in it is quoted."""

    def __str__(self) -> str:
        return f"r[{self.name}]"


class LinearSpace(GraphSpace):
    """The registers start as copies of the inputs, which repeat if there are too few."""

    def __init__(self, linear: Shape, primitives: tuple[Primitive, ...], training: Cases) -> None:
        super().__init__(primitives, training)
        self.linear = linear
        self.arities = np.array([primitive.arity for primitive in self.primitives], np.intp)
        inputs = [
            (symbol, index)
            for symbol, primitive in enumerate(self.primitives)
            if isinstance(primitive, Inputs)
            for index in range(1 if primitive.vector else len(self.variables))
        ]
        if not self.arities.any():
            raise BudwoodError("Linear programs need at least one function among the primitives.")
        if not inputs:
            raise BudwoodError(
                "Linear programs need inputs to fill their registers: a problem that has some, "
                "and 'variables' among the primitives."
            )
        self._grammar = Grammar(
            self.arities,
            self.arities.nonzero()[0].copy(),
            np.array([isinstance(p, RandomConstant) and not p.vector for p in self.primitives]),
            np.array(inputs, TERMINAL),
            np.empty(0, TERMINAL),
            linear.registers,
            float(linear.register_share),
            float(linear.constant_share),
            linear.max_length,
            linear.max_size,
        )
        self._initial = np.resize(self._grammar.inputs, linear.registers)

    def grammar(self, constants: int, rng: np.random.Generator) -> Grammar:
        """The grammar, with this many fresh values of each random constant to draw from."""
        kinds = [(i, p) for i, p in enumerate(self.primitives) if isinstance(p, RandomConstant)]
        pools = np.empty((len(kinds), constants), TERMINAL)
        for pool, (symbol, constant) in zip(pools, kinds, strict=True):
            pool["symbol"], pool["value"] = symbol, constant.draw(constants, self.training, rng)
        return self._grammar._replace(constants=pools.ravel())

    def create(self, count: int, step: Step) -> Programs:
        ends = [min(length, self.linear.max_length) for length in self.linear.initial_lengths]
        lengths = step.rng.integers(ends[0], ends[-1], count, np.intp, endpoint=True)
        grammar = self.grammar(int(lengths.sum()), step.rng)
        return Programs(*effective_programs(lengths, grammar, stream(step.rng)))

    def check(self, programs: Programs) -> None:
        code = programs.nodes
        if code.dtype != INSTRUCTION or code.ndim != 1 or not programs.lengths.all():
            raise BudwoodError("it is not a list of instructions.")
        if not np.isin(code["function"], self._grammar.functions).all():
            raise BudwoodError("an instruction's function is none of the primitives.")
        is_taken = np.arange(code["symbols"].shape[1]) < self.arities[code["function"], np.newaxis]
        symbols, values = code["symbols"][is_taken], code["values"][is_taken]
        registers = np.append(code["destination"], values[symbols == REGISTER])
        if not np.isin(registers, np.arange(self.linear.registers)).all():
            raise BudwoodError(f"a register is not from 0 to {self.linear.registers - 1}.")
        self.check_terminals(symbols[symbols != REGISTER], values[symbols != REGISTER])

    def sizes(self, programs: Programs) -> Ints:
        return self._sizes_and_uses(programs)[0]

    def effective(self, programs: Programs) -> Programs:
        """The programs without their dead instructions, which may leave one empty."""
        kept = self._sizes_and_uses(programs)[1].nonzero()[0]
        return Programs(programs.nodes.take(kept), kept.searchsorted(programs.offsets))

    def lower(self, programs: Programs) -> Graph:
        uses = self._sizes_and_uses(programs)[1]
        return flow.lower(programs.nodes, programs.offsets, uses, self.arities, self._initial)

    def distances(self, left: Programs, right: Programs) -> Floats:
        """The share of effective instructions that differ, lined up from the result backwards."""
        left, right = self.effective(left), self.effective(right)
        shared = np.minimum(left.lengths, right.lengths)
        pairs = np.arange(len(shared)).repeat(shared)
        from_end = shared.cumsum()[pairs] - np.arange(len(pairs))
        a, b = (side.nodes.take(side.offsets[pairs + 1] - from_end) for side in (left, right))
        longer = np.maximum(left.lengths, right.lengths)
        differing = longer - np.bincount(pairs[a == b], minlength=len(shared))
        return np.asarray(differing / np.maximum(longer, 1))

    def text(self, programs: Programs, index: int) -> str:
        """The effective instructions. A register read before it is written prints as its input."""
        held = [self._token(self.primitives[s], value) for s, value in self._initial.tolist()]

        def operand(symbol: int, value: float) -> Token:
            is_register = symbol == REGISTER
            return held[int(value)] if is_register else self._token(self.primitives[symbol], value)

        lines = []
        code = self.effective(programs.between(index, index + 1)).nodes
        for symbol, destination, symbols, values in code.tolist():
            function: Any = self.primitives[symbol]
            operands = map(operand, symbols[: function.arity], values, strict=False)
            call = Formula((*operands, function))
            held[destination] = _Register(str(destination))
            lines.append(f"{held[destination]} = {call}")
        return "; ".join(lines) or f"{_Register(str(OUTPUT))} = {Formula((held[OUTPUT],))}"

    def _sizes_and_uses(self, programs: Programs) -> tuple[Ints, Ints]:
        code, offsets = programs.nodes, programs.offsets
        return flow.sizes_and_uses(code, offsets, self.arities, self.linear.registers)
