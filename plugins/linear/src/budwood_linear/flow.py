"""Where a program's values go: which instructions matter, and the graph that they compute."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from budwood import Ints
from budwood_engine import Graph
from budwood_engine.evaluation import NONE, finish, intern, new_builder
from budwood_engine.jit import compiled, inlined
from budwood_linear.layout import OUTPUT, REGISTER, Code

_MOST_USES = 1 << 40
"""Uses can triple with each instruction. Counting stops here, far past any limit on size."""


@inlined
def start_from_output(reads: Ints) -> None:
    for register in range(len(reads)):
        reads[register] = register == OUTPUT


@inlined
def step_back(instruction: Any, arity: int, reads: Ints) -> int:
    """Update `reads` from after an instruction to before it, and return the instruction's uses."""
    uses = min(reads[instruction.destination], _MOST_USES)
    reads[instruction.destination] = 0
    for place in range(arity):
        if instruction.symbols[place] == REGISTER:
            reads[int(instruction.values[place])] += uses
    return int(uses)


@inlined
def trace(program: Code, arities: Ints, reads: Ints, uses: Ints) -> int:
    """The size of a program's formula, found in one pass from its end.

    It fills `uses` with how often each instruction stands in the formula, and `reads` with how
    often each register's first value does. An instruction of no uses is dead: this is Brameier and
    Banzhaf's (2007) detection of structural introns, with counts in place of marks.
    """
    start_from_output(reads)
    size = 1
    for index in range(len(program) - 1, -1, -1):
        arity = arities[program[index].function]
        uses[index] = step_back(program[index], arity, reads)
        size += uses[index] * arity
    return size


@compiled
def sizes_and_uses(code: Code, offsets: Ints, arities: Ints, registers: int) -> tuple[Ints, Ints]:
    """The size of each program, and the uses of each instruction."""
    sizes, uses = np.empty(len(offsets) - 1, np.intp), np.empty(len(code), np.intp)
    reads = np.empty(registers, np.intp)
    for index in range(len(sizes)):
        start, stop = offsets[index], offsets[index + 1]
        sizes[index] = trace(code[start:stop], arities, reads, uses[start:stop])
    return sizes, uses


@compiled
def lower(code: Code, offsets: Ints, uses: Ints, arities: Ints, initial: NDArray[Any]) -> Graph:
    """Run the effective instructions on registers that hold vertices in place of numbers."""
    capacity = len(offsets)
    for index in range(len(code)):
        capacity += 1 + arities[code[index].function] if uses[index] else 0
    builder = new_builder(capacity)
    roots = np.empty(len(offsets) - 1, np.int32)
    held, operands = np.empty(len(initial), np.intp), np.empty(3, np.intp)
    for program in range(len(roots)):
        held[:] = NONE
        for index in range(offsets[program], offsets[program + 1]):
            if not uses[index]:
                continue
            instruction = code[index]
            operands[:] = NONE
            for place in range(arities[instruction.function]):
                symbol, value = instruction.symbols[place], instruction.values[place]
                operands[place] = _vertex(builder, symbol, value, held, initial)
            held[instruction.destination] = intern(
                builder, instruction.function, operands[0], operands[1], operands[2], 0.0
            )
        roots[program] = _vertex(builder, np.int16(REGISTER), np.float32(OUTPUT), held, initial)
    return finish(builder, roots)


@inlined
def _vertex(builder: Any, symbol: Any, value: Any, held: Ints, initial: NDArray[Any]) -> int:
    """The vertex of an operand. A register that nothing has written still holds its input."""
    if symbol == REGISTER:
        register = int(value)
        if held[register] != NONE:
            return int(held[register])
        symbol, value = initial[register].symbol, initial[register].value
    return intern(builder, symbol, NONE, NONE, NONE, value)
