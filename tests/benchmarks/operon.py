"""The default search beside Operon with its constants optimised, as in peers.csv."""

import numpy as np
from pyoperon.sklearn import SymbolicRegressor

from benchmarks.accuracy import cross_validated, prepared, tables
from benchmarks.measuring import header, row
from budwood_tabular import FormulaRegressor


def main():
    operon = SymbolicRegressor(
        allowed_symbols="add,sub,mul,aq,exp,tanh,constant,variable",
        max_length=50,
        optimizer_iterations=5,
        max_evaluations=500_000,
        n_threads=1,
        random_state=0,
    )
    cross_validated(FormulaRegressor(generations=2), "yacht")
    header("Table", "budwood R²", "Operon R²", "budwood seconds", "Operon seconds", "Times ours")
    found = {}
    for table in tables("r2"):
        ours, theirs = (
            cross_validated(m, table) for m in (FormulaRegressor(random_state=0), prepared(operon))
        )
        found[table] = ours[0], theirs[0], ours[1], theirs[1]
    for table, figures in (found | {"mean": np.mean(list(found.values()), axis=0)}).items():
        row(table, *map(float, figures), float(figures[3] / figures[2]))
