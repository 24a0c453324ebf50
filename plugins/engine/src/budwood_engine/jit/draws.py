"""Random draws inside compiled code, from a state that the caller owns.

Handing a NumPy generator to compiled code costs more than a generation's draws do. So a kernel
takes one number from its step's generator, and expands it by SplitMix64 (Steele et al. 2014).
"""

import numpy as np
from numpy.typing import NDArray

from budwood_engine.jit.compiling import inlined

type Stream = NDArray[np.uint64]


def stream(rng: np.random.Generator) -> Stream:
    state: Stream = np.asarray(rng.bit_generator.random_raw(1))
    return state


@inlined
def _bits(state: Stream) -> np.uint64:
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed: np.uint64 = state[0]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@inlined
def uniform(state: Stream) -> float:
    """A number in [0, 1)."""
    return float(np.int64(_bits(state) >> np.uint64(11))) * 2.0**-53


@inlined
def below(state: Stream, limit: int) -> int:
    """A whole number from 0 to `limit - 1`."""
    return int(uniform(state) * limit)


@inlined
def normal(state: Stream) -> float:
    """A standard normal number, by Box and Muller."""
    radius = np.sqrt(-2.0 * np.log(1.0 - uniform(state)))
    return float(radius * np.cos(2.0 * np.pi * uniform(state)))
