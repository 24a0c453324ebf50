# /// script
# requires-python = "==3.14.*"
# dependencies = ["pandas", "pyoperon", "scikit-learn", "sympy"]
# ///
"""Operon, which has no build for Python 3.15. It answers pickled requests on standard input."""

import pickle
import resource
import sys
import time

from pyoperon.sklearn import SymbolicRegressor

while sys.stdin.buffer.peek(1):
    settings, X, y, new_X = pickle.load(sys.stdin.buffer)
    model, start = SymbolicRegressor(**settings), time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    formula = model.get_model_string(model.model_, 12, [f"x{i}" for i in range(X.shape[1])])
    pickle.dump((seconds, model.predict(new_X), formula, megabytes), sys.stdout.buffer)
    sys.stdout.flush()
