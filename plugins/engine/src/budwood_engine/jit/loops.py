"""A loop over strided matrices that always vectorises, written as the compiler's own instructions.

In plain numba it does not vectorise: the compiler unrolls the few rows of a strip first.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# mypy: disable-error-code="untyped-decorator"

_KEEP_ROLLED = ["llvm.loop.unroll.disable"]


@intrinsic(prefer_literal=True)
def sweep(
    typing: Any, function: Any, out: Any, operands: Any, start: Any, stop: Any, rows: Any
) -> Any:
    """`out[i, row] = function(*operands[i, row])`, for i from `start` to `stop` and `rows` rows.

    Each matrix is a tuple of an address, an offset, and its steps along i and along the rows. The
    number of rows must be a literal: they are computed as one vector operation. `out` may be the
    very same matrix as an operand, but may not overlap one in any other way.
    """
    call = typing.resolve_function_type(function, (types.float32,) * len(operands), {})

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def element(matrix: Any, index: Any, row: Any) -> Any:
            address, offset, step, row_step = cgutils.unpack_tuple(builder, matrix)
            within = builder.add(builder.mul(index, step), builder.mul(row, row_step))
            return builder.gep(address, [builder.add(offset, within)], inbounds=True)

        _, results, matrices, first, last, _ = values
        with cgutils.for_range(builder, last, start=first) as outer:
            with cgutils.for_range(builder, cgutils.intp_t(rows.literal_value)) as inner:
                arguments = [
                    builder.load(element(matrix, outer.index, inner.index))
                    for matrix in cgutils.unpack_tuple(builder, matrices)
                ]
                result = context.get_function(function, call)(builder, arguments)
                narrowed = context.cast(builder, result, call.return_type, types.float32)
                store = builder.store(narrowed, element(results, outer.index, inner.index))
                inner_end = builder.block
            outer_end = builder.block
        width = ["llvm.loop.vectorize.width", cgutils.int32_t(rows.literal_value)]
        _advise(inner_end, _KEEP_ROLLED, width, _independent(builder.module, [*arguments, store]))
        _advise(outer_end, _KEEP_ROLLED)

    matrix = types.Tuple([types.CPointer(types.float32), *[types.intp] * 3])
    all_operands = types.UniTuple(matrix, len(operands))
    return types.void(function, matrix, all_operands, types.intp, types.intp, rows), emit


def _independent(module: Any, accesses: list[Any]) -> list[Any]:
    """The hint that no turn of a loop reads or writes, by these accesses, what another writes."""
    group = _DistinctNode(module, (), name=str(len(module.metadata)))
    for access in accesses:
        access.set_metadata("llvm.access.group", group)
    return ["llvm.loop.parallel_accesses", group]


class _DistinctNode(ir.MDValue):  # type: ignore[misc]
    def descr(self, buffer: list[str]) -> None:
        buffer.append("distinct !{}\n")

    __eq__, __hash__ = object.__eq__, object.__hash__


def _advise(end_of_loop: Any, *hints: list[Any]) -> None:
    module = end_of_loop.module
    nodes = [module.add_metadata(hint) for hint in hints]
    advice = ir.MDValue(module, nodes, name=str(len(module.metadata)))
    advice.operands = (advice, *nodes)  # LLVM wants a loop's metadata to start with itself.
    end_of_loop.terminator.set_metadata("llvm.loop", advice)


@intrinsic
def address_of(_: Any, value: Any) -> Any:
    """The address of a copy of a number, on the stack."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return types.CPointer(value)(value), emit


@intrinsic
def inline_into_caller(_: Any) -> Any:
    """Merge the calling function with the wrapper that gives it an address, saving a call."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.function.attributes.add("alwaysinline")

    return types.void(), emit
