"""Forms of exp, log, sin, cos and tanh that compile to vector instructions.

numba calls the C library for these, one number at a time. Here each is a range reduction and a
polynomial, with selects for branches. Each is within 3 units in the last place, and treats
infinities, NaN and subnormal numbers as the C library does. The exception is sin and cos beyond
2^23, where neighbouring float32 values are a radian or more apart: they give NaN. In float64 there
are exp and log, which losses use.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from budwood_engine.jit.compiling import inlined

type Number = Any
"""A float32 or an int32 in compiled code, which mixes them more freely than the type stubs do."""

f32: Any = np.float32
i32: Any = np.int32

_fused = partial(inlined, fastmath=frozenset({"contract"}))

_LN2_HIGH = f32(355 / 512)  # Nine bits, so that its product with any exponent is exact.
_LN2_LOW = f32(math.log(2) - 355 / 512)
_LOG2_E = f32(1 / math.log(2))
_ROUNDER = f32(1.5 * 2**23)  # Adding it leaves the nearest integer in the low bits.
_WIDE_ROUNDER = 1.5 * 2**52
_PI_HIGH = math.ldexp(round(math.ldexp(math.pi, 26)), -26)
_PI_LOW = (math.pi - _PI_HIGH) + math.sin(math.pi)  # The last term is what math.pi lacks of π.
_SQRT_HALF_BITS = f32(math.sqrt(0.5)).view(i32)

# Taylor series, highest power first.
_EXPM1 = tuple(f32(1 / math.factorial(n)) for n in range(7, 1, -1))
_SIN = tuple(f32((-1) ** (n // 2) / math.factorial(n)) for n in range(13, 1, -2))
_ATANH = tuple(f32(2 / n) for n in range(9, 1, -2))


@_fused
def _horner(x: Number, coefficients: tuple[Number, ...]) -> Number:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@inlined
def _power_of_two(exponent: Number) -> Number:
    return i32((exponent + 127) << 23).view(f32)


@_fused
def _split_exponential(x: Number) -> tuple[Number, Number]:
    """The integer k and the small number e for which exp(x) = 2^k (1 + e)."""
    rounded = x * _LOG2_E + _ROUNDER
    k = rounded - _ROUNDER
    rest = (x - k * _LN2_HIGH) - k * _LN2_LOW
    whole = i32(f32(rounded).view(i32) - f32(_ROUNDER).view(i32))
    return whole, rest + rest * rest * _horner(rest, _EXPM1)


@_fused
def exp(x: Number) -> Number:
    x = f32(89) if x > f32(89) else x
    x = f32(-104) if x < f32(-104) else x
    k, excess = _split_exponential(x)
    # In two factors, so that overflow and gradual underflow come out by themselves.
    half = i32(k >> 1)
    return (f32(1) + excess) * _power_of_two(half) * _power_of_two(i32(k - half))


@_fused
def clipped_exp(x: Number) -> Number:
    """exp of x clipped to ±80: quicker, never subnormal, and thousands can be added up."""
    x = f32(80) if x > f32(80) else x
    k, excess = _split_exponential(f32(-80) if x < f32(-80) else x)
    return (f32(1) + excess) * _power_of_two(k)


@_fused
def tanh(x: Number) -> Number:
    magnitude = f32(10) if abs(x) > f32(10) else abs(x)
    k, excess = _split_exponential(magnitude + magnitude)
    scale = _power_of_two(k)
    expm1 = scale * excess + (scale - f32(1))
    return math.copysign(expm1 / (expm1 + f32(2)), x)


@_fused
def narrow_log(x: Number) -> Number:
    is_subnormal = x < f32(2.0**-126)
    bits = i32(f32(x * f32(2.0**23) if is_subnormal else x).view(i32) - _SQRT_HALF_BITS)
    exponent = f32(i32(bits >> 23)) - (f32(23) if is_subnormal else f32(0))
    excess = i32((bits & 0x7FFFFF) + _SQRT_HALF_BITS).view(f32) - f32(1)
    # log(1 + e) = 2 atanh(s) for s = e / (2 + e), and 2s = e - se.
    s = excess / (f32(2) + excess)
    of_mantissa = excess - s * (excess - s * s * _horner(s * s, _ATANH))
    result = exponent * _LN2_HIGH + (of_mantissa + exponent * _LN2_LOW)
    result = result if x < f32(np.inf) else x
    result = f32(-np.inf) if x == f32(0) else result
    return f32(np.nan) if x < f32(0) else result


@_fused
def _shifted_sine(x: Number, half_turns: Number) -> Number:
    """sin(x + half_turns·π). The reduction is in float64, to stay accurate near the zeros."""
    wide = np.float64(x)
    rounded = (wide * (1 / math.pi) + half_turns) + _WIDE_ROUNDER
    multiple = (rounded - _WIDE_ROUNDER) - half_turns
    rest = f32((wide - multiple * _PI_HIGH) - multiple * _PI_LOW)
    sine = rest + rest * (rest * rest) * _horner(rest * rest, _SIN)
    sign = i32(i32(np.float64(rounded).view(np.int64)) << 31)
    return i32(f32(sine).view(i32) ^ sign).view(f32) if abs(x) <= f32(2**23) else f32(np.nan)


@inlined
def sin(x: Number) -> Number:
    return _shifted_sine(x, 0.0)


@inlined
def cos(x: Number) -> Number:
    return _shifted_sine(x, 0.5)


_WIDE_LN2_HIGH = math.ldexp(round(math.ldexp(math.log(2), 32)), -32)
_WIDE_LN2_LOW = -4.2009150726810846e-11  # ln 2 less the high part, to more digits than float64 has.
_WIDE_EXPM1 = tuple(1 / math.factorial(n) for n in range(13, 1, -1))
_WIDE_ATANH = tuple(2 / n for n in range(21, 1, -2))
_WIDE_SQRT_HALF_BITS = np.float64(math.sqrt(0.5)).view(np.int64)
_WIDE_ROUNDER_BITS = np.float64(_WIDE_ROUNDER).view(np.int64)


@_fused
def wide_exp(x: Number) -> Number:
    x = 710.0 if x > 710.0 else x
    x = -746.0 if x < -746.0 else x
    rounded = x * (1 / math.log(2)) + _WIDE_ROUNDER
    k = rounded - _WIDE_ROUNDER
    rest = (x - k * _WIDE_LN2_HIGH) - k * _WIDE_LN2_LOW
    whole = np.float64(rounded).view(np.int64) - _WIDE_ROUNDER_BITS
    half = whole >> 1
    first = np.int64((half + 1023) << 52).view(np.float64)
    second = np.int64((whole - half + 1023) << 52).view(np.float64)
    return (1.0 + (rest + rest * rest * _horner(rest, _WIDE_EXPM1))) * first * second


@_fused
def wide_log(x: Number) -> Number:
    is_subnormal = x < 2.0**-1022
    bits = np.float64(x * 2.0**52 if is_subnormal else x).view(np.int64) - _WIDE_SQRT_HALF_BITS
    exponent = np.float64(i32(bits >> 52)) - (52.0 if is_subnormal else 0.0)
    excess = np.int64((bits & (1 << 52) - 1) + _WIDE_SQRT_HALF_BITS).view(np.float64) - 1.0
    s = excess / (2.0 + excess)
    of_mantissa = excess - s * (excess - s * s * _horner(s * s, _WIDE_ATANH))
    result = exponent * _WIDE_LN2_HIGH + (of_mantissa + exponent * _WIDE_LN2_LOW)
    result = result if x < np.inf else x
    result = -np.inf if x == 0.0 else result
    return np.nan if x < 0.0 else result


VECTORISED: dict[Any, dict[str, Any]] = {
    np.float32: {"exp": exp, "log": narrow_log, "sin": sin, "cos": cos, "tanh": tanh},
    np.float64: {"exp": wide_exp, "log": wide_log},
}
