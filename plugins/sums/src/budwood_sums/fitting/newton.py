"""Compiled fitting of weighted sums: a Newton step, on whose quadratic the terms are pruned.

A child starts from its parent's weights, so one step is enough, and what error is left is worked
off over the generations. The loss is measured after the step, never predicted.
"""

from typing import NamedTuple

import numpy as np

from budwood import Floats, Ints
from budwood_engine.jit import compiled, inlined
from budwood_sums.fitting.elimination import (
    Quadratic,
    eliminate,
    solution,
    solve,
    squared_error_after,
)
from budwood_sums.fitting.likelihood import (
    BY_KERNELS,
    SOFTMAX,
    SQUARED,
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
from budwood_sums.layout import Weights

_ROUNDS_FROM_NOTHING = 4
_HALVINGS = 20
_FEW_HALVINGS = 3
"""For a loss that may have a kink, at which no step gains, however short."""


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
    quadratic: Quadratic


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
    scratch.quadratic.before[0] = weights.intercepts[which]
    for term in range(weights.starts[which], weights.starts[which + 1]):
        column = terms.column_of[term]
        for earlier in range(1, size):
            weights.is_leaving[term] |= scratch.quadratic.column_at[earlier] == column
        if not weights.is_leaving[term]:
            scratch.quadratic.term_at[size], scratch.quadratic.column_at[size] = term, column
            scratch.quadratic.before[size] = weights.of_terms[term]
            size += 1
        elif weights.of_terms[term]:
            shift_slope(
                scratch.slope, scratch.curvature, terms.columns[column], weights.of_terms[term]
            )
            weights.of_terms[term] = 0
    return size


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
    error = 0.0
    if sample.method == SQUARED:
        # The quadratic is exact, so the terms that leave can simply be gone from the start.
        for term in range(weights.starts[which], weights.starts[which + 1]):
            weights.of_terms[term] *= not weights.is_leaving[term]
        _predict(scratch.state.scores[row], which, weights, terms)
    if sample.method != SOFTMAX:
        error = total_loss(scratch.state, sample, scratch.spare)
        ridge *= error / sample.total_weight
    linearise(scratch.state, row, sample, scratch.slope, scratch.curvature)
    size = _gather(which, weights, terms, scratch)
    normal_equations(
        scratch.quadratic.hessian,
        scratch.quadratic.gradient,
        terms.columns,
        scratch.quadratic.column_at[1:size],
        scratch.slope,
        scratch.curvature,
        scratch.spare,
    )
    solve(size, ridge, weights, scratch.quadratic)
    if sample.method == SQUARED:
        error = squared_error_after(size, error, weights, scratch.quadratic)
    if sample.method != SOFTMAX:
        error += sample.least_error * sample.total_weight
    eliminate(size, max_size, error, sample.total_weight, weights, terms.prices, scratch.quadratic)
    weights.intercepts[which] = solution(0, size, weights, scratch.quadratic)
    for i in range(1, size):
        weights.of_terms[scratch.quadratic.term_at[i]] = solution(
            i, size, weights, scratch.quadratic
        )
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
    if sample.method == BY_KERNELS:
        ridge *= 2 * to_beat / sample.total_weight  # From nats to the loss's own units.
    for halvings in range(_HALVINGS + 1):
        loss = total_loss(scratch.state, sample, scratch.spare)
        growth, has_dropped = 0.0, False
        for i in range(1, size):
            growth += (
                weights.of_terms[scratch.quadratic.term_at[i]] ** 2
                - scratch.quadratic.before[i] ** 2
            )
            has_dropped |= weights.is_leaving[scratch.quadratic.term_at[i]]
        has_gained = loss + ridge / 2 * growth <= to_beat * (1 + 1e-5)
        is_last = halvings == (_HALVINGS if sample.method == SOFTMAX else _FEW_HALVINGS)
        if has_gained or has_dropped or is_last or sample.method == SQUARED:
            break
        weights.intercepts[which] = (weights.intercepts[which] + scratch.quadratic.before[0]) / 2
        for i in range(1, size):
            term = scratch.quadratic.term_at[i]
            weights.of_terms[term] = (weights.of_terms[term] + scratch.quadratic.before[i]) / 2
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
    has_weights, is_exact = False, sample.method == SQUARED
    for row in range(sums):
        has_weights |= _to_standard_units(first + row, weights, terms)
        _predict(scratch.state.scores[row], first + row, weights, terms)
    rounds = rounds if has_weights or is_exact else max(rounds, _ROUNDS_FROM_NOTHING)
    loss = np.inf
    for _ in range(rounds):
        if sample.method == SOFTMAX:
            start_softmax(scratch.state, sample)
        if sample.method == BY_KERNELS or (sample.method == SOFTMAX and rounds > 1):
            loss = total_loss(scratch.state, sample, scratch.spare)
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
    by_row, wide = np.zeros((5, rows), np.float32), np.empty((4, len(sample.kernels.target)))
    by_sum = np.zeros((2, len(sample.targets), rows), np.float32)
    quadratic = Quadratic(
        np.empty((most, most)),
        np.empty(most),
        np.empty(most),
        np.empty((most, most + 1)),
        np.empty(most + 1),
        np.empty(most, np.intp),
        np.empty(most, np.intp),
    )
    state = State(by_sum[0], by_sum[1], by_row[3], by_row[4], wide)
    scratch = _Scratch(state, by_row[0], by_row[1], by_row[2], quadratic)
    losses, penalties = np.empty(programs), np.empty(programs)
    for index in range(programs):
        losses[index], penalties[index] = _fit_program(
            index * sums, sums, rounds, max_sizes[index], ridge, weights, terms, sample, scratch
        )
    return losses, penalties
