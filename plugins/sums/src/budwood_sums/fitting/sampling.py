"""The rows that a search of a large table runs on."""

import attrs
import numpy as np

from budwood_engine import Dataset


def sampled(cases: Dataset, rows: int) -> Dataset:
    """About this many rows. A rare class gets more than its share of them, and less weight."""
    if len(cases) <= rows:
        return cases
    strata = cases.target.astype(np.intp) if cases.classes else np.zeros(len(cases), np.intp)
    counts = np.maximum(np.bincount(strata), 1)
    wanted = np.maximum(counts * rows / len(cases), np.minimum(counts, rows / 4 / len(counts)))
    chances = (wanted / counts)[strata]
    # Part of the fitness's definition, like the data itself, so it does not depend on the seed.
    draws = np.random.default_rng(0).random(len(cases)) / chances
    taken = np.sort(np.argpartition(draws, rows)[:rows])
    sample = cases.take(taken)
    boost = 1 / chances[taken]
    weights = boost / boost.mean() * (1 if sample.weights is None else sample.weights)
    return attrs.evolve(sample, weights=weights)
