"""The few machine operations that numba has no Python spelling for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

# mypy: disable-error-code="untyped-decorator"


@intrinsic
def call_address(_: Any, address: Any, arguments: Any) -> Any:
    """Call the function at an address with a tuple of addresses and counts."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        words = [builder.extract_value(values[1], index) for index in range(len(arguments))]
        prototype = ir.FunctionType(ir.VoidType(), [word.type for word in words])
        builder.call(builder.inttoptr(values[0], prototype.as_pointer()), words)

    return types.void(types.intp, types.UniTuple(types.intp, len(arguments))), emit


@intrinsic
def assume_no_overlap(_: Any) -> Any:
    """Promise that the calling function writes through no pointer that overlaps another.

    That spares each call the checks that would otherwise guard its vector loop.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for argument in builder.function.args:
            if isinstance(argument.type, ir.PointerType):
                argument.add_attribute("noalias")

    return types.void(), emit


@intrinsic
def count_ones(_: Any, word: Any) -> Any:
    """The number of set bits."""
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def as_record(_: Any, numbers: Any, offset: Any, layout: Any) -> Any:
    """The float64 numbers from `numbers[offset]` on, as a record of the NumPy dtype `layout`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.gep(values[0], [values[1]])
        return builder.bitcast(start, context.get_value_type(signature.return_type))

    return layout.dtype(numbers, types.intp, layout), emit
