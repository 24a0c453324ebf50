"""The estimators in a warm process: how a fit grows with its job, and how fast they predict."""

import tracemalloc

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.commands import synthetic
from benchmarks.measuring import header, row, timed
from budwood_tabular import FormulaClassifier


def arrays(rows, columns=20):
    frame = synthetic(rows, columns)
    return frame.drop("target").to_numpy(order="c"), frame["target"].to_numpy()


def cost(rows=1000, columns=20, **parameters):
    """The seconds of a fit and, from another, the peak of the memory that it allocates."""
    X, y = arrays(rows, columns)
    classifier = FormulaClassifier(random_state=0, **parameters)
    seconds, _ = timed(classifier.fit, X, y)
    tracemalloc.start()
    classifier.set_params(generations=parameters.get("generations", 10)).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def growth():
    header("Preset", "Grows", "From", "To", "Seconds", "Times the time", "Times the memory")
    jobs = [
        ("formula", "rows", 10_000, 1_000_000, {}),
        ("formula", "columns", 100, 1000, {}),
        ("formula", "population", 1000, 10_000, {"generations": 10}),
        ("formula", "generations", 30, 300, {}),
        ("classic", "rows", 10_000, 100_000, {"generations": 30}),
        ("classic", "columns", 100, 1000, {}),
        ("classic", "population", 10_000, 100_000, {"generations": 10}),
        ("classic", "generations", 100, 1000, {}),
    ]
    for preset, grows, small, large, others in jobs:
        cost(100, preset=preset, generations=2)
        before, after = (cost(preset=preset, **others, **{grows: n}) for n in (small, large))
        row(preset, grows, small, large, after[0], after[0] / before[0], after[1] / before[1])


def predicting():
    X, y = arrays(1_000_000)
    header("A million rows × 20", "budwood, s", "Boosting, s", "Times ours")
    for name, table in (("NumPy", X), ("pandas", pd.DataFrame(X).add_prefix("c"))):
        models = FormulaClassifier(random_state=0), HistGradientBoostingClassifier(random_state=0)
        fitted = [model.fit(table[:20_000], y[:20_000]) for model in models]
        ours, theirs = (min(timed(model.predict, table)[0] for _ in range(3)) for model in fitted)
        row(f"`predict`, {name}", ours, theirs, theirs / ours)


def main():
    growth()
    print()
    predicting()
