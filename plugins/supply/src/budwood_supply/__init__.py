"""Building-block supply for budwood, after Sastry et al. (2003).

The paper's equations are in `schemas` and `fragments`, and the exact sum behind them in `coverage`.
`census` and `survey` measure real populations. Only `expression` imports numba.
"""

from budwood_supply.order import JOIN, Deception, Unitation, trap
from budwood_supply.patterns import FRAGMENTS, Fragment, fragments_up_to
from budwood_supply.sizing import Supply

__all__ = [
    "FRAGMENTS",
    "JOIN",
    "Deception",
    "Fragment",
    "Supply",
    "Unitation",
    "fragments_up_to",
    "trap",
]
