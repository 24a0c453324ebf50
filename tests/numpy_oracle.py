"""A plain NumPy interpreter of formulas, written apart from the engine, to check it against."""

import numpy as np
from scipy.special import erf

from budwood_engine import Variable


def _truth(condition, *arguments):
    undefined = np.any([np.isnan(argument) for argument in arguments], axis=0)
    return np.where(undefined, np.nan, condition)


def _power(a, b):
    return np.where(np.isfinite(a**b) & ~np.isnan(a) & ~np.isnan(b), a**b, np.nan)


EXACT = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": lambda a, b: np.where(b == 0, np.nan, a / b),
    "pdiv": lambda a, b: np.where(np.abs(b) < 0.001, 1, a / b),
    "aq": lambda a, b: a / np.sqrt(1 + b * b),
    "neg": np.negative,
    "square": np.square,
    "min": np.minimum,
    "max": np.maximum,
    "abs": np.abs,
    "floor": lambda a: np.where(np.isinf(a), np.nan, np.floor(a)),
    "sqrt": np.sqrt,
    "psqrt": lambda a: np.sqrt(np.abs(a)),
    "gt": lambda a, b: _truth(a > b, a, b),
    "lt": lambda a, b: _truth(a < b, a, b),
    "if": lambda c, a, b: _truth(np.where(c > 0, a, b), c),
    "and": lambda a, b: _truth((a > 0) & (b > 0), a, b),
    "or": lambda a, b: _truth((a > 0) | (b > 0), a, b),
    "not": lambda a: _truth(a <= 0, a),
    "nand": lambda a, b: _truth((a <= 0) | (b <= 0), a, b),
    "nor": lambda a, b: _truth((a <= 0) & (b <= 0), a, b),
    "xor": lambda a, b: _truth((a > 0) != (b > 0), a, b),
}
"""Functions that IEEE 754 rounds in one way only, so that the engine must agree to the bit."""

ROUNDED = {
    "exp": lambda a: np.where(a < 709, np.exp(a), np.nan),
    "log": lambda a: np.where(a > 0, np.log(a), np.nan),
    "plog": lambda a: np.where(np.abs(a) < 0.001, 0, np.log(np.abs(a))),
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "asin": np.arcsin,
    "atan": np.arctan,
    "erf": erf,
    "pow": _power,
}


def interpret(formula, columns, precision=np.float64):
    """The formula on each row of a mapping of names to columns."""
    rows = len(next(iter(columns.values())))
    stack = []
    with np.errstate(all="ignore"):
        for token in formula.tokens:
            if isinstance(token, Variable):
                value = columns[token.name]
            elif isinstance(token, float):
                value = np.full(rows, token)
            else:
                arguments = [stack.pop() for _ in range(token.arity)][::-1]
                value = (EXACT | ROUNDED)[token.name](*arguments)
            stack.append(np.asarray(value).astype(precision))
    return stack.pop()
