"""Random instructions, and the first programs."""

from typing import Any

import numpy as np

from budwood import Ints
from budwood_engine.jit import Stream, below, compiled, inlined, uniform
from budwood_linear.flow import start_from_output, step_back
from budwood_linear.layout import INSTRUCTION, REGISTER, Code, Grammar


@inlined
def draw_used(counts: Ints, state: Stream) -> int:
    """Any index whose count is not 0, or any at all if there is none."""
    used = 0
    for count in counts:
        used += count > 0
    skip = below(state, used or len(counts))
    for index in range(len(counts)):
        skip -= counts[index] > 0 or not used
        if skip < 0:
            break
    return index


@inlined
def draw_operand(instruction: Any, place: int, grammar: Grammar, state: Stream) -> None:
    if uniform(state) < grammar.register_share:
        instruction.symbols[place] = REGISTER
        instruction.values[place] = below(state, grammar.registers)
    else:
        is_constant = len(grammar.constants) > 0 and uniform(state) < grammar.constant_share
        terminals = grammar.constants if is_constant else grammar.inputs
        terminal = terminals[below(state, len(terminals))]
        instruction.symbols[place], instruction.values[place] = terminal.symbol, terminal.value


@inlined
def draw_function(instruction: Any, kept: int, grammar: Grammar, state: Stream) -> None:
    """Draw the function, and any operands that it takes after the first `kept`."""
    instruction.function = grammar.functions[below(state, len(grammar.functions))]
    for place in range(len(instruction.symbols)):
        if place >= grammar.arities[instruction.function]:
            instruction.symbols[place] = instruction.values[place] = 0
        elif place >= kept:
            draw_operand(instruction, place, grammar, state)


@compiled
def effective_programs(lengths: Ints, grammar: Grammar, state: Stream) -> tuple[Code, Ints]:
    """Programs written from the end, each instruction into a register that a later one reads.

    This is effective initialisation (Brameier and Banzhaf 2007). Where no register is read, the
    instruction is dead. A program is cut short where its formula would pass the limit.
    """
    code, offsets = np.empty(lengths.sum(), INSTRUCTION), np.zeros(len(lengths) + 1, np.intp)
    reads = np.empty(grammar.registers, np.intp)
    for index in range(len(lengths)):
        program = code[offsets[index] :]
        start_from_output(reads)
        first, size = lengths[index], 1
        while first:
            instruction = program[first - 1]
            instruction.destination = draw_used(reads, state)
            draw_function(instruction, 0, grammar, state)
            arity = grammar.arities[instruction.function]
            size += arity * step_back(instruction, arity, reads)
            if size > grammar.max_size:
                break
            first -= 1
        for place in range(first, lengths[index]):
            program[place - first] = program[place]
        offsets[index + 1] = offsets[index] + lengths[index] - first
    return code[: offsets[-1]], offsets
