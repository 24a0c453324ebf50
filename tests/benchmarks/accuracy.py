"""The default search on the shared tables, with the folds of peers.csv.

The linear model and boosting are fitted here, on the same folds. gplearn's errors are those of
peers.csv. `operon` does the regression tables again, timed beside Operon.
"""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import DATA, header, row
from budwood_tabular import FormulaClassifier, FormulaRegressor


def tables(metric):
    peers = pd.read_csv(DATA / "peers.csv")
    return sorted(set(peers["table"][peers["metric"] == metric]))


def prepared(peer):
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), peer)


def cross_validated(model, table):
    """The mean score, the mean seconds of a fit, and the fitted models."""
    frame = pd.read_csv(DATA / "benchmarks" / f"{table}.csv")
    folds = (StratifiedKFold if "class" in frame else KFold)(5, shuffle=True, random_state=0)
    found = cross_validate(
        model, frame.iloc[:, :-1], frame.iloc[:, -1], cv=folds, return_estimator=True
    )
    return found["test_score"].mean(), found["fit_time"].mean(), found["estimator"]


def nodes(models):
    return float(np.mean([model.size_ / len(model.model_.formulas) for model in models]))


def main():
    peers = pd.read_csv(DATA / "peers.csv").set_index(["model", "table"])["score"]
    header("Error %", "budwood", "Logistic", "Boosting", "gplearn", "Nodes a class", "Seconds")
    errors = []
    for table in tables("error_percent"):
        score, seconds, models = cross_validated(FormulaClassifier(random_state=0), table)
        others = LogisticRegression(max_iter=5000), HistGradientBoostingClassifier(random_state=0)
        scores = score, *(cross_validated(prepared(peer), table)[0] for peer in others)
        errors.append([*(100 * (1 - s) for s in scores), peers.get(("gplearn", table), np.nan)])
        row(table, *_shown(errors[-1], ".1f"), round(nodes(models)), f"{seconds:.1f}")
    errors = np.array(errors)
    row("mean", *_shown(errors.mean(axis=0), ".2f"), "", "")
    row("mean, two classes", *_shown(errors[~np.isnan(errors[:, 3])].mean(axis=0), ".2f"), "", "")

    print()
    header("R²", "budwood", "Linear", "Boosting", "Nodes", "Seconds")
    fits = []
    for table in tables("r2"):
        score, seconds, models = cross_validated(FormulaRegressor(random_state=0), table)
        others = LinearRegression(), HistGradientBoostingRegressor(random_state=0)
        fits.append([score, *(cross_validated(prepared(peer), table)[0] for peer in others)])
        row(table, *_shown(fits[-1], ".3f"), round(nodes(models)), f"{seconds:.1f}")
    row("mean", *_shown(np.mean(fits, axis=0), ".3f"), "", "")


def _shown(numbers, style):
    return ["" if np.isnan(number) else format(number, style) for number in numbers]
