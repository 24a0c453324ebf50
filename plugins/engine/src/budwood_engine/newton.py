"""Compiled fitting of weighted sums: a Newton step, and backward elimination on its quadratic.

A child starts from its parent's weights, so one step is enough, and what error is left is worked
off over the generations. The loss is measured after the step, never predicted.
"""

from typing import NamedTuple

import numpy as np

from budwood import Floats, Ints
from budwood_engine.additive import NODES_TO_ATTACH_A_TERM, Weights
from budwood_engine.jit import compiled, inlined
from budwood_engine.likelihood import (
    Narrow,
    Sample,
    State,
    add_multiple,
    fill,
    linearise,
    normal_equations,
    shift_slope,
    start_softmax,
    total_loss,
    update_softmax,
)

LEAST_VARIANCE = 1e-12
"""Of a standardised target, what is left below this is float32 rounding."""

_COLLINEAR = 2e-5
_ROUNDS_FROM_NOTHING = 4
_HALVINGS = 20


class Terms(NamedTuple):
    """The distinct terms as standardised columns, and for each term its column and its price."""

    columns: Narrow
    means: Floats
    deviations: Floats
    column_of: Ints
    prices: Floats


class _Scratch(NamedTuple):
    state: State
    slope: Narrow
    curvature: Narrow
    spare: Narrow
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
def _sweep(scratch: _Scratch, size: int, pivot: int) -> None:
    """Goodnight's sweep, which is its own inverse: it takes an unknown into the fit, or out of it.

    For those that are in, the last column holds the solution and the rest the inverse matrix.
    """
    system, leading = scratch.system, scratch.leading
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
def _predict(score: Narrow, which: int, weights: Weights, terms: Terms) -> None:
    fill(score, weights.intercepts[which])
    for term in range(weights.starts[which], weights.starts[which + 1]):
        if weights.of_terms[term]:
            add_multiple(score, terms.columns[terms.column_of[term]], weights.of_terms[term])


@inlined
def _move(which: int, row: int, weights: Weights, terms: Terms, state: State) -> None:
    """Bring the state up to the new weights of sum `which`."""
    _predict(state.scores[row], which, weights, terms)
    if len(state.scores) > 1:
        update_softmax(state, row)


@inlined
def _gather(which: int, weights: Weights, terms: Terms, scratch: _Scratch) -> int:
    """List a sum's unknowns, the intercept first, and take out the terms that leave or repeat."""
    size = 1
    scratch.before[0] = weights.intercepts[which]
    for term in range(weights.starts[which], weights.starts[which + 1]):
        column = terms.column_of[term]
        for earlier in range(1, size):
            weights.is_leaving[term] |= scratch.column_at[earlier] == column
        if not weights.is_leaving[term]:
            scratch.term_at[size], scratch.column_at[size] = term, column
            scratch.before[size] = weights.of_terms[term]
            size += 1
        elif weights.of_terms[term]:
            shift_slope(
                scratch.slope, scratch.curvature, terms.columns[column], weights.of_terms[term]
            )
            weights.of_terms[term] = 0
    return size


@inlined
def _solve(size: int, ridge: float, weights: Weights, scratch: _Scratch) -> None:
    """Sweep in each unknown that the earlier ones do not already explain."""
    system, hessian = scratch.system, scratch.hessian
    for i in range(size):
        system[i, size] = scratch.gradient[i]
        for j in range(size):
            system[i, j] = hessian[i, j]
            system[i, size] += hessian[i, j] * scratch.before[j]
        system[i, i] += ridge if i else 0
    for i in range(size):
        if i == 0 or system[i, i] > _COLLINEAR * hessian[i, i]:
            _sweep(scratch, size, i)
        else:
            weights.is_leaving[scratch.term_at[i]] = True


@inlined
def _solution(i: int, size: int, weights: Weights, scratch: _Scratch) -> float:
    is_in = i == 0 or not weights.is_leaving[scratch.term_at[i]]
    return scratch.system[i, size] if is_in else 0.0


@inlined
def _eliminate(
    size: int,
    max_size: int,
    error: float,
    rows: float,
    weights: Weights,
    terms: Terms,
    scratch: _Scratch,
) -> None:
    """Drop the term that earns least for its nodes, until all pay their price and the sum fits.

    `error` is the sum of squared errors of a regression, or 0 for classes.
    """
    while True:
        worst, lowest, worst_rise, nodes = 0, np.inf, 0.0, 1
        for i in range(1, size):
            term = scratch.term_at[i]
            if not weights.is_leaving[term]:
                # Wald's statistic: twice the log-likelihood, or the squared error, that it saves.
                rise = scratch.system[i, size] ** 2 / scratch.system[i, i]
                gain = rows / 2 * np.log1p(rise / error) if error else rise / 2
                term_nodes = weights.sizes[term] + NODES_TO_ATTACH_A_TERM
                nodes += term_nodes
                if not (gain - terms.prices[term]) / term_nodes >= lowest:
                    worst, lowest, worst_rise = i, (gain - terms.prices[term]) / term_nodes, rise
        if worst == 0 or (lowest >= 0 and nodes <= max_size):
            return
        _sweep(scratch, size, worst)
        weights.is_leaving[scratch.term_at[worst]] = True
        error += worst_rise if error else 0


@inlined
def _squared_error_after(size: int, before: float, weights: Weights, scratch: _Scratch) -> float:
    saved = 0.0
    for i in range(size):
        move = _solution(i, size, weights, scratch) - scratch.before[i]
        saved += 2 * move * scratch.gradient[i]
        for j in range(size):
            other = _solution(j, size, weights, scratch) - scratch.before[j]
            saved -= move * scratch.hessian[i, j] * other
    # The difference has only the digits of the float32 sums that it comes from.
    return max(before - saved, 1e-6 * before)


@inlined
def _step(
    which: int,
    row: int,
    max_size: int,
    ridge: float,
    weights: Weights,
    terms: Terms,
    sample: Sample,
    scratch: _Scratch,
) -> int:
    """Refit and prune sum `which`, whose values are `scores[row]`. Count its unknowns."""
    is_regression, error = len(scratch.state.scores) == 1, 0.0
    if is_regression:
        # The quadratic is exact, so the terms that leave can simply be gone from the start.
        for term in range(weights.starts[which], weights.starts[which + 1]):
            weights.of_terms[term] *= not weights.is_leaving[term]
        _predict(scratch.state.scores[row], which, weights, terms)
        error = total_loss(scratch.state, sample, scratch.spare)
        ridge *= error / sample.total_weight
    linearise(scratch.state, row, sample, scratch.slope, scratch.curvature)
    size = _gather(which, weights, terms, scratch)
    normal_equations(
        scratch.hessian,
        scratch.gradient,
        terms.columns,
        scratch.column_at[1:size],
        scratch.slope,
        scratch.curvature,
        scratch.spare,
    )
    _solve(size, ridge, weights, scratch)
    if is_regression:
        error = _squared_error_after(size, error, weights, scratch)
        error += LEAST_VARIANCE * sample.total_weight
    _eliminate(size, max_size, error, sample.total_weight, weights, terms, scratch)
    weights.intercepts[which] = _solution(0, size, weights, scratch)
    for i in range(1, size):
        weights.of_terms[scratch.term_at[i]] = _solution(i, size, weights, scratch)
    _move(which, row, weights, terms, scratch.state)
    return size


@inlined
def _backtrack(
    which: int,
    row: int,
    size: int,
    to_beat: float,
    ridge: float,
    weights: Weights,
    terms: Terms,
    sample: Sample,
    scratch: _Scratch,
) -> float:
    """Halve the last step until it gains, unless it dropped a term. Return the loss."""
    loss = np.inf
    for _ in range(_HALVINGS):
        loss, growth, has_dropped = (
            total_loss(scratch.state, sample, scratch.spare),
            0.0,
            False,
        )
        for i in range(1, size):
            growth += weights.of_terms[scratch.term_at[i]] ** 2 - scratch.before[i] ** 2
            has_dropped |= weights.is_leaving[scratch.term_at[i]]
        if (
            has_dropped
            or len(scratch.state.scores) == 1
            or loss + ridge / 2 * growth <= to_beat * (1 + 1e-5)
        ):
            break
        weights.intercepts[which] = (weights.intercepts[which] + scratch.before[0]) / 2
        for i in range(1, size):
            term = scratch.term_at[i]
            weights.of_terms[term] = (weights.of_terms[term] + scratch.before[i]) / 2
        _move(which, row, weights, terms, scratch.state)
    return loss


@inlined
def _to_standard_units(which: int, weights: Weights, terms: Terms) -> bool:
    """Restate a sum over the standardised columns. Return whether any term has a weight yet."""
    has_weights = False
    for term in range(weights.starts[which], weights.starts[which + 1]):
        column, weight = terms.column_of[term], weights.of_terms[term]
        if np.isnan(terms.deviations[column]):
            weights.is_leaving[term], weights.of_terms[term] = True, 0
        elif weight:
            has_weights = True
            weights.intercepts[which] += weight * terms.means[column]
            weights.of_terms[term] = weight * terms.deviations[column]
    return has_weights


@inlined
def _to_own_units(which: int, ridge: float, weights: Weights, terms: Terms) -> float:
    """Restate a sum over the terms as they are. Return its ridge and prices."""
    penalty = 0.0
    for term in range(weights.starts[which], weights.starts[which + 1]):
        if not weights.is_leaving[term]:
            column = terms.column_of[term]
            penalty += terms.prices[term] + ridge / 2 * weights.of_terms[term] ** 2
            weights.of_terms[term] /= terms.deviations[column]
            weights.intercepts[which] -= weights.of_terms[term] * terms.means[column]
    return penalty


@inlined
def _fit_program(
    first: int,
    sums: int,
    rounds: int,
    max_size: int,
    ridge: float,
    weights: Weights,
    terms: Terms,
    sample: Sample,
    scratch: _Scratch,
) -> tuple[float, float]:
    has_weights, is_regression = False, len(scratch.state.scores) == 1
    for row in range(sums):
        has_weights |= _to_standard_units(first + row, weights, terms)
        _predict(scratch.state.scores[row], first + row, weights, terms)
    rounds = rounds if has_weights or is_regression else max(rounds, _ROUNDS_FROM_NOTHING)
    loss = np.inf
    for _ in range(rounds):
        if not is_regression:
            start_softmax(scratch.state, sample)
            loss = total_loss(scratch.state, sample, scratch.spare) if rounds > 1 else loss
        earlier = loss
        for which in range(first, first + sums):
            if weights.is_changed[which]:
                row = which - first
                size = _step(which, row, max_size, ridge, weights, terms, sample, scratch)
                loss = _backtrack(which, row, size, loss, ridge, weights, terms, sample, scratch)
        if abs(loss - earlier) < 1e-5 * loss:
            break
    penalty = 0.0
    for row in range(sums):
        penalty += _to_own_units(first + row, ridge, weights, terms)
    if loss == np.inf:
        loss = total_loss(scratch.state, sample, scratch.spare)
    return loss, penalty


@compiled
def fit_weights(
    weights: Weights, terms: Terms, sample: Sample, ridge: float, max_sizes: Ints, rounds: int
) -> tuple[Floats, Floats]:
    """Refit the changed sums in place. Return each program's total loss and penalty."""
    programs, rows = len(max_sizes), len(sample.weights)
    sums, most = len(weights.intercepts) // programs, 1
    for which in range(programs * sums):
        most = max(most, weights.starts[which + 1] - weights.starts[which] + 1)
    by_row, square = np.zeros((5, rows), np.float32), np.empty((most, most))
    by_sum = np.zeros((2, len(sample.targets), rows), np.float32)
    scratch = _Scratch(
        State(by_sum[0], by_sum[1], by_row[3], by_row[4]),
        by_row[0],
        by_row[1],
        by_row[2],
        square,
        np.empty(most),
        np.empty(most),
        np.empty((most, most + 1)),
        np.empty(most + 1),
        np.empty(most, np.intp),
        np.empty(most, np.intp),
    )
    losses, penalties = np.empty(programs), np.empty(programs)
    for index in range(programs):
        losses[index], penalties[index] = _fit_program(
            index * sums, sums, rounds, max_sizes[index], ridge, weights, terms, sample, scratch
        )
    return losses, penalties
