"""NIST's nonlinear regression problems, with no starting values, beside SciPy with none."""

import time
import warnings

import numpy as np
import sympy
from scipy.optimize import curve_fit

import nist
from benchmarks.measuring import DATA, header, row
from budwood_tabular import FormulaRegressor

SEEDS = range(100, 110)


def ours(problem, seed):
    start = time.perf_counter()
    fitted = FormulaRegressor(form=problem.form, random_state=seed)
    fitted.fit(problem.table[["x"]], problem.table["y"])
    return fitted.constants_, time.perf_counter() - start


def scipys(problem):
    function = sympy.lambdify(["x", *problem.certified], problem.form)
    ones = np.ones(len(problem.certified))
    with warnings.catch_warnings(action="ignore"):
        try:
            values, covariance = curve_fit(
                function, *problem.table.T.to_numpy(), ones, maxfev=50_000
            )
        except RuntimeError:
            values, covariance = ones, np.diag(ones)
        found = zip(problem.certified, values, np.sqrt(np.diag(covariance)), strict=True)
    return {name: {"value": value, "error": error} for name, value, error in found}


def main():
    header(
        "Problem", "Seeds right, of 10", "Digits", "Of the errors", "Seconds", "curve_fit, digits"
    )
    for path in sorted((DATA / "nist").glob("*.dat")):
        problem = nist.read(path)
        found, seconds = zip(*(ours(problem, seed) for seed in SEEDS), strict=True)
        digits = np.array([nist.digits(path.stem, problem, each) for each in found])
        right = int((digits >= (6, 3)).all(axis=1).sum())
        peer = nist.digits(path.stem, problem, scipys(problem))[0]
        row(path.stem, right, *np.median(digits, axis=0), float(np.median(seconds)), peer)
