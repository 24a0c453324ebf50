"""Ten textbook laws from 500 noise-free samples, each variable uniform on [1, 5]."""

import inspect

import numpy as np
import pandas as pd

from benchmarks.measuring import header, row
from budwood_tabular import FormulaRegressor

LAWS = {
    "kinetic energy": lambda m, v: m * v**2 / 2,
    "gravitation": lambda m1, m2, r: 6.674 * m1 * m2 / r**2,
    "pendulum": lambda length, g: 2 * np.pi * np.sqrt(length / g),
    "ideal gas": lambda n, T, V: 8.314 * n * T / V,
    "Coulomb": lambda q1, q2, eps, r: q1 * q2 / (4 * np.pi * eps * r**2),
    "Kepler": lambda a, G, M: 2 * np.pi * np.sqrt(a**3 / (G * M)),
    "Poiseuille": lambda p, r, eta, length: np.pi * p * r**4 / (8 * eta * length),
    "terminal velocity": lambda m, g, rho, A: np.sqrt(2 * m * g / (rho * A)),
    "parallel resistors": lambda R1, R2: R1 * R2 / (R1 + R2),
    "centre of mass": lambda m1, x1, m2, x2: (m1 * x1 + m2 * x2) / (m1 + m2),
}


def main():
    header("Law", "1 − R² on new samples", "Size", "Formula")
    for name, law in LAWS.items():
        columns = list(inspect.signature(law).parameters)
        X = pd.DataFrame(
            np.random.default_rng(0).uniform(1, 5, (1500, len(columns))), columns=columns
        )
        y = law(**X)
        found = FormulaRegressor(random_state=0).fit(X[:500], y[:500])
        formula = str(found.model_.formulas[0])
        shown = f"`{formula}`" if found.size_ < 25 else "an approximation"
        row(name, f"{1 - found.score(X[500:], y[500:]):.0e}", found.size_, shown)
