"""From scores to classes. Two classes have one score, the log odds; more have a score each."""

import numpy as np

from budwood import Floats, Ints


def log_probabilities(scores: Floats) -> Floats:
    """For each class (rows) on each row (columns), from log odds or from a score a class."""
    if len(scores) == 1:
        # As logaddexp, which has no vector form and is five times slower.
        shared = np.log1p(np.exp(-np.abs(scores[0])))
        return np.array([np.minimum(-scores[0], 0) - shared, np.minimum(scores[0], 0) - shared])
    with np.errstate(over="ignore"):
        relative = scores - scores.max(axis=0)
    logs: Floats = relative - np.log(np.exp(relative).sum(axis=0))
    return logs


def probabilities(scores: Floats) -> Floats:
    """For each class (rows) on each row (columns)."""
    with np.errstate(over="ignore"):
        if len(scores) == 1:
            chances: Floats = 1 / (1 + np.exp(np.concatenate((scores, -scores))))
            return chances
    return np.exp(log_probabilities(scores), dtype=np.float64)


def likeliest(scores: Floats) -> Ints:
    """The index of each row's predicted class."""
    indices: Ints = (scores[0] > 0).astype(np.intp) if len(scores) == 1 else scores.argmax(axis=0)
    return indices
