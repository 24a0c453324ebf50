"""The default search beside Operon with its constants optimised, as in peers.csv."""

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

from benchmarks.accuracy import cross_validated, tables
from benchmarks.measuring import DATA, header, row
from benchmarks.peers import operon
from budwood_tabular import FormulaRegressor

SETTINGS = {
    "allowed_symbols": "add,sub,mul,aq,exp,tanh,constant,variable",
    "max_length": 50,
    "optimizer_iterations": 5,
    "max_evaluations": 500_000,
    "random_state": 0,
}


def by_operon(table):
    """The mean score, and the mean seconds of a fit."""
    cells, found = pd.read_csv(DATA / "benchmarks" / f"{table}.csv").to_numpy(), []
    for training, test in KFold(5, shuffle=True, random_state=0).split(cells):
        X = StandardScaler().fit(cells[training, :-1]).transform(cells[:, :-1])
        fitted = operon.fit(X[training], cells[training, -1], X[test], **SETTINGS)
        found.append((r2_score(cells[test, -1], fitted.predictions), fitted.seconds))
    return np.mean(found, axis=0)


def main():
    cross_validated(FormulaRegressor(generations=2), "yacht")
    header("Table", "budwood R²", "Operon R²", "budwood seconds", "Operon seconds", "Times ours")
    found = {}
    for table in tables("r2"):
        ours, theirs = cross_validated(FormulaRegressor(random_state=0), table), by_operon(table)
        found[table] = ours[0], theirs[0], ours[1], theirs[1]
    for table, figures in (found | {"mean": np.mean(list(found.values()), axis=0)}).items():
        row(table, *map(float, figures), float(figures[3] / figures[2]))
