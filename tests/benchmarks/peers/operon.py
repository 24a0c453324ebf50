"""Runs Operon in a Python 3.14 environment of its own, which uv makes and keeps."""

import pickle
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import uv


class Outcome(NamedTuple):
    seconds: float
    """Of the fit alone, by the worker's own clock."""
    predictions: np.ndarray
    formula: str
    megabytes: float
    """The worker's peak so far."""


@cache
def worker():
    command = [uv.find_uv_bin(), "run", "--quiet", Path(__file__).with_name("operon_worker.py")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def fit(X, y, new_X, **settings):
    arrays = (np.array(array, np.float64) for array in (X, y, new_X))
    pickle.dump(({"n_threads": 1, **settings}, *arrays), worker().stdin, protocol=4)
    worker().stdin.flush()
    return Outcome(*pickle.load(worker().stdout))
