"""The default search on the shared tables, with the folds of peers.csv.

Our figures are means over three seeds, since one seed moves a small table's error by a point. The
linear model and boosting are fitted here, on the same folds. gplearn's errors are those of
peers.csv. `operon` does the regression tables again, timed beside Operon.
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import DATA, header, row
from budwood_tabular import FormulaClassifier, FormulaRegressor

SEEDS = 0, 1, 2


def tables(metric):
    peers = pd.read_csv(DATA / "peers.csv")
    return sorted(set(peers["table"][peers["metric"] == metric]))


def prepared(peer):
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), peer)


def cross_validated(model, table):
    """The mean score, the mean seconds of a fit, and the fitted models."""
    frame = pd.read_csv(DATA / "benchmarks" / f"{table}.csv")
    folds = (StratifiedKFold if "class" in frame else KFold)(5, shuffle=True, random_state=0)
    target = frame.iloc[:, -1].to_numpy()
    found = cross_validate(model, frame.iloc[:, :-1], target, cv=folds, return_estimator=True)
    return found["test_score"].mean(), found["fit_time"].mean(), found["estimator"]


def ours(estimator, table):
    """The score of each seed, and the mean nodes a class."""
    runs = Parallel(-1)(delayed(cross_validated)(estimator(random_state=s), table) for s in SEEDS)
    models = [model for _, _, fitted in runs for model in fitted]
    nodes = np.mean([model.size_ / len(model.model_.formulas) for model in models])
    return np.array([score for score, _, _ in runs]), round(nodes)


def classification():
    peers = pd.read_csv(DATA / "peers.csv").set_index(["model", "table"])["score"]
    others = LogisticRegression(max_iter=5000), HistGradientBoostingClassifier(random_state=0)
    header("Error %", "budwood", "Logistic", "Boosting", "gplearn", "By seed", "Nodes a class")
    errors, by_seed = [], []
    for table in tables("error_percent"):
        own, nodes = ours(FormulaClassifier, table)
        scores = own.mean(), *(cross_validated(prepared(peer), table)[0] for peer in others)
        errors.append([*(100 * (1 - s) for s in scores), peers.get(("gplearn", table), np.nan)])
        by_seed.append(100 * (1 - own))
        row(table, *_shown(errors[-1], ".1f"), ", ".join(_shown(by_seed[-1], ".1f")), nodes)
    errors, seeds = np.array(errors), ", ".join(_shown(np.mean(by_seed, axis=0), ".2f"))
    row("mean", *_shown(errors.mean(axis=0), ".2f"), seeds, "")
    row("mean, two classes", *_shown(errors[~np.isnan(errors[:, 3])].mean(axis=0), ".2f"), "", "")


def regression():
    others = LinearRegression(), HistGradientBoostingRegressor(random_state=0)
    header("R²", "budwood", "Linear", "Boosting", "Nodes")
    fits = []
    for table in tables("r2"):
        own, nodes = ours(FormulaRegressor, table)
        fits.append([own.mean(), *(cross_validated(prepared(peer), table)[0] for peer in others)])
        row(table, *_shown(fits[-1], ".3f"), nodes)
    row("mean", *_shown(np.mean(fits, axis=0), ".3f"), "")


def main():
    classification()
    print()
    regression()


def _shown(numbers, style):
    return ["" if np.isnan(number) else format(number, style) for number in numbers]
