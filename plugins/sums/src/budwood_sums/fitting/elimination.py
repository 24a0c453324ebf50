"""Solving for one sum's weights on a quadratic, and backward elimination of its terms there."""

from typing import NamedTuple

import numpy as np

from budwood import Floats, Ints
from budwood_engine.jit import inlined
from budwood_sums.layout import NODES_TO_ATTACH_A_TERM, Weights

_COLLINEAR = 2e-5


class Quadratic(NamedTuple):
    """The loss around the weights `before`. Unknown 0 is the intercept."""

    hessian: Floats
    gradient: Floats
    before: Floats
    system: Floats
    """The normal equations, with the right-hand side as a last column, swept in place."""
    leading: Floats
    """A copy of the pivot's row. Read from the matrix, it would stop the loop vectorising."""
    term_at: Ints
    column_at: Ints


@inlined
def _sweep(quadratic: Quadratic, size: int, pivot: int) -> None:
    """Goodnight's sweep, which is its own inverse: it takes an unknown into the fit, or out of it.

    For those that are in, the last column holds the solution and the rest the inverse matrix.
    """
    system, leading = quadratic.system, quadratic.leading
    scale, system[pivot, pivot] = 1 / system[pivot, pivot], 1
    for column in range(size + 1):
        system[pivot, column] = leading[column] = system[pivot, column] * scale
    for index in range(size):
        if index != pivot:
            row = system[index]
            factor, row[pivot] = row[pivot], 0
            for column in range(size + 1):
                row[column] -= factor * leading[column]


@inlined
def solve(size: int, ridge: float, weights: Weights, quadratic: Quadratic) -> None:
    """Sweep in each unknown that the earlier ones do not already explain."""
    system, hessian = quadratic.system, quadratic.hessian
    for i in range(size):
        system[i, size] = quadratic.gradient[i]
        for j in range(size):
            system[i, j] = hessian[i, j]
            system[i, size] += hessian[i, j] * quadratic.before[j]
        system[i, i] += ridge if i else 0
    for i in range(size):
        if i == 0 or system[i, i] > _COLLINEAR * hessian[i, i]:
            _sweep(quadratic, size, i)
        else:
            weights.is_leaving[quadratic.term_at[i]] = True


@inlined
def solution(i: int, size: int, weights: Weights, quadratic: Quadratic) -> float:
    is_in = i == 0 or not weights.is_leaving[quadratic.term_at[i]]
    return quadratic.system[i, size] if is_in else 0.0


@inlined
def eliminate(
    size: int,
    max_size: int,
    error: float,
    rows: float,
    weights: Weights,
    prices: Floats,
    quadratic: Quadratic,
) -> None:
    """Drop the term that earns least for its nodes, until all pay their price and the sum fits.

    `error` is the total loss, of which the log is a likelihood, or 0 if it is a log loss already.
    """
    while True:
        worst, lowest, worst_rise, nodes = 0, np.inf, 0.0, 1
        for i in range(1, size):
            term = quadratic.term_at[i]
            if not weights.is_leaving[term]:
                # Wald's statistic: twice the log-likelihood, or the squared error, that it saves.
                rise = quadratic.system[i, size] ** 2 / quadratic.system[i, i]
                gain = rows / 2 * np.log1p(rise / error) if error else rise / 2
                term_nodes = weights.sizes[term] + NODES_TO_ATTACH_A_TERM
                nodes += term_nodes
                if not (gain - prices[term]) / term_nodes >= lowest:
                    worst, lowest, worst_rise = i, (gain - prices[term]) / term_nodes, rise
        if worst == 0 or (lowest >= 0 and nodes <= max_size):
            return
        _sweep(quadratic, size, worst)
        weights.is_leaving[quadratic.term_at[worst]] = True
        error += worst_rise if error else 0


@inlined
def squared_error_after(size: int, before: float, weights: Weights, quadratic: Quadratic) -> float:
    saved = 0.0
    for i in range(size):
        move = solution(i, size, weights, quadratic) - quadratic.before[i]
        saved += 2 * move * quadratic.gradient[i]
        for j in range(size):
            other = solution(j, size, weights, quadratic) - quadratic.before[j]
            saved -= move * quadratic.hessian[i, j] * other
    # The difference has only the digits of the float32 sums that it comes from.
    return max(before - saved, 1e-6 * before)
