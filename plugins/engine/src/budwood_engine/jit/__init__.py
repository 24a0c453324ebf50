"""Compiling with numba. Only this folder knows its internals, and a name loads it when used."""

lazy from budwood_engine.jit.compiling import (
    SUMS_IN_ANY_ORDER,
    allocating,
    compile_template,
    compiled,
    fingerprint,
    inlined,
)
lazy from budwood_engine.jit.draws import Stream, below, normal, stream, uniform
lazy from budwood_engine.jit.intrinsics import (
    as_record,
    assume_no_overlap,
    call_address,
    count_ones,
)
lazy from budwood_engine.jit.loops import address_of, inline_into_caller, sweep
lazy from budwood_engine.jit.maths import clipped_exp, narrow_log
lazy from budwood_engine.jit.plain_python import explaining_failure, native

__all__ = [
    "SUMS_IN_ANY_ORDER",
    "Stream",
    "address_of",
    "allocating",
    "as_record",
    "assume_no_overlap",
    "below",
    "call_address",
    "clipped_exp",
    "compile_template",
    "compiled",
    "count_ones",
    "explaining_failure",
    "fingerprint",
    "inline_into_caller",
    "inlined",
    "narrow_log",
    "native",
    "normal",
    "stream",
    "sweep",
    "uniform",
]
