"""A user's primitives, written as plain Python, beside the same ones built in."""

import math

from benchmarks.measuring import header, row
from budwood import Recipe, evolve

REPEATS = 7


def times(a, b):
    return a * b


def quotient(a, b):
    return a / math.sqrt(1.0 + b * b)


def sine(a):
    return math.sin(a)


def seconds(primitive, rows):
    """A whole run in which half of the functions are this one, and what it found."""
    recipe = Recipe(
        problem=f"formula:expression=x*y+sin(3*x),rows={rows}",
        representation="trees:max_size=50,initial_depths=1,4",
        primitives=["add", primitive],
        population=1000,
        generations=20,
        target_loss=None,
        seed=0,
        threads=1,
    )
    result = evolve(recipe)
    return result.history[-1]["seconds"], (result.loss, result.history[-1]["effort"])


def main():
    header("Primitive", "Rows", "Built in, ms", "A user's, ms", "Ratio")
    for name, function in {"mul": times, "aq": quotient, "sin": sine}.items():
        for rows in (1024, 32768):
            # In turns, so that a drift in the machine's speed falls on both alike.
            pairs = [(seconds(name, rows), seconds(function, rows)) for _ in range(REPEATS)]
            (ours, found), (theirs, also_found) = map(min, zip(*pairs, strict=True))
            assert found == also_found, "The two runs must do the same work."
            row(name, rows, ours * 1e3, theirs * 1e3, theirs / ours)
