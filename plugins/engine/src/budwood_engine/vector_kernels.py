"""Kernels for vectors: a primitive applied to each component of a tile of rows.

A value holds a tile's rows for each of its components or, if it is constant, one number for each.
An operator has a kernel for each choice of which of its operands are constant.

A kernel is `kernel(out, a, b, c, length, steps, rows)`. The steps are the distances between the
components of `a`, `b`, `c` and `out`; a step of 0 repeats a scalar against a vector. A function
may write over one of its operands.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from budwood import Function, Reduction
from budwood_engine.intrinsics import assume_no_overlap
from budwood_engine.jit import compile_template, inlined
from budwood_engine.kernels import explaining_failure
from budwood_engine.native import native
from budwood_engine.vectors import parts_of

# mypy: disable-error-code="untyped-decorator"

STRIP = 64
"""The rows that are computed as one vector operation. A tile is a whole number of strips."""

STEP_BITS = 10
"""A call's steps are packed into one number, with this many bits each."""

# Filled in for each kernel.
FUNCTION: Any = None
FOLD: Any = None
FINISH: Any = None
ARITY = 0
CONSTANTS = 0


@intrinsic
def _for_each_row(typing: Any, function: Any, out: Any, operands: Any, is_shared: Any) -> Any:
    """`out[row] = function(*operands at row)` for a strip, as one vector operation.

    The operands are addresses. Bit i of `is_shared` says that operand i is one number for all rows.
    Left to itself, the compiler would unroll so short a loop, and then fail to vectorise it.
    """
    call = typing.resolve_function_type(function, (numba.float32,) * len(operands), {})

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        word, pointers = (
            context.get_value_type(numba.intp),
            cgutils.unpack_tuple(builder, values[2]),
        )
        with cgutils.for_range(builder, word(STRIP)) as loop:
            arguments = []
            for place, pointer in enumerate(pointers):
                shared = builder.trunc(builder.lshr(values[3], word(place)), cgutils.bool_t)
                row = builder.select(shared, word(0), loop.index)
                arguments.append(builder.load(builder.gep(pointer, [row])))
            result = context.get_function(function, call)(builder, arguments)
            narrowed = context.cast(builder, result, call.return_type, numba.float32)
            builder.store(narrowed, builder.gep(values[1], [loop.index]))
            last_block = builder.block
        last_block.terminator.set_metadata("llvm.loop", _vectorise_whole(builder.module))

    return numba.void(function, out, operands, numba.intp), emit


def _vectorise_whole(module: Any) -> Any:
    width = ["llvm.loop.vectorize.width", cgutils.int32_t(STRIP)]
    hints = [module.add_metadata(hint) for hint in (["llvm.loop.unroll.disable"], width)]
    identity = ir.MDValue(module, hints, name=str(len(module.metadata)))
    identity.operands = (identity, *hints)  # LLVM wants a loop's metadata to start with itself.
    return identity


@intrinsic
def _advanced(_: Any, pointer: Any, count: Any) -> Any:
    """The address `count` numbers further on."""
    return pointer(pointer, numba.intp), lambda context, builder, signature, values: builder.gep(
        values[0], [values[1]]
    )


@inlined
def _strip(value: Any, place: int, component: int, row: int, steps: int, constants: int) -> Any:
    """The address of one component of a call's value, from this row on."""
    step = steps >> place * STEP_BITS & (1 << STEP_BITS) - 1
    return _advanced(value, component * step + (0 if constants >> place & 1 else row))


def _by_component(out: Any, a: Any, b: Any, c: Any, length: int, steps: int, rows: int) -> None:
    assume_no_overlap()
    for row in range(0, rows, STRIP):
        for index in range(length):
            at = index, row, steps, CONSTANTS
            operands = _strip(a, 0, *at), _strip(b, 1, *at), _strip(c, 2, *at)
            _for_each_row(FUNCTION, _strip(out, 3, *at), operands[:ARITY], CONSTANTS)


def _reduce(out: Any, a: Any, b: Any, c: Any, length: int, steps: int, rows: int) -> None:
    assume_no_overlap()
    for row in range(0, rows, STRIP):
        total = _advanced(out, row)
        _for_each_row(FUNCTION, total, (_strip(a, 0, 0, row, steps, CONSTANTS),), CONSTANTS)
        for index in range(1, length):
            component = _strip(a, 0, index, row, steps, CONSTANTS)
            _for_each_row(FOLD, total, (total, component), CONSTANTS << 1)
        _for_each_row(FINISH, total, (total, _address_of(np.float32(length)))[:ARITY], 0b10)


@intrinsic
def _address_of(_: Any, value: Any) -> Any:
    return numba.types.CPointer(value)(
        value
    ), lambda context, builder, signature, values: cgutils.alloca_once_value(builder, values[0])


_UNCHANGED = Function(lambda value: value, "unchanged")
_SIGNATURE = numba.void(*[numba.types.CPointer(numba.float32)] * 4, *[numba.intp] * 3)


@cache
def vector_kernel(operator: Function | Reduction, constants: int) -> Any:
    """The kernel of an operator whose operand i is a constant if bit i of `constants` is set."""
    if isinstance(operator, Function):
        template, parts, arity = _by_component, {"FUNCTION": operator.apply}, operator.arity
    else:
        template, (parts, arity) = _reduce, _steps_of(operator)
    with explaining_failure(operator.name):
        filled_in = {name: native(part, np.float32) for name, part in parts.items()}
        return compile_template(template, _SIGNATURE, **filled_in, ARITY=arity, CONSTANTS=constants)


def _steps_of(reduction: Reduction) -> tuple[dict[str, Callable[..., float]], int]:
    """What starts a reduction, takes in a component and finishes it; and the last one's arity."""
    each, fold, finish = ((part or _UNCHANGED).apply for part in parts_of(reduction))
    steps = {"FUNCTION": each, "FOLD": lambda total, x: fold(total, each(x)), "FINISH": finish}
    return steps, Function(finish, "finish").arity
