"""Equations 7 to 20 and their exact forms, against reference values, rationals and enumeration."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from budwood import BudwoodError
from budwood_supply import schemas as s
from budwood_supply.coverage import cover, least_draws

RAMP = {2**height: 1 for height in range(2, 7)}


@pytest.mark.parametrize(
    ("formula", "arguments", "value"),
    [
        (s.terminal_expressed, (16, 8), 0.3281955421),
        (s.schema_expressed, (16, 8, 4), 0.01160194256),
        (s.exact_schema_expressed, (16, 8, 4), 0.008563488722),
        (s.exact_schema_expressed, (8, 4, 4), 3 / 512),
        (s.schema_absent, (16, 8, 4), 1 - 0.01160194256),
        (s.schema_absent, (32, 16, 4, 100), 1 - 0.6605257502),
        (s.schema_supplied, (32, 16, 4, 100), 0.6605257502),
        (s.schema_supplied_exponential, (32, 16, 4, 100), 0.7618500727),
        (s.exact_schema_supplied, (32, 16, 4, 100), 0.6097269883),
        (s.partition_success, (32, 16, 4, 400), 0.8074145908),
        (s.partition_success_exponential, (32, 16, 4, 400), 0.9498357885),
        (s.exact_partition_success, (32, 16, 4, 400), 0.685256287),
        (s.pair_success, (16, 4, 10), 0.8078837267),
        (s.partition_success, (16, 4, 1, 10), 0.8127868799),
        (s.exact_partition_success, (32, 16, 4, 20), 2.600652587e-16),
        (s.population_size, (32, 32, 4, 0.05), 158.5881999),
        (s.exact_population_size, (32, 16, 4, 0.05), 611),
        (s.safe_population_size, (32, 16, 4, 0.05), 614),
        (s.population_size_large_trees, (4, 10), 81.20278104),
        (s.exact_schema_expressed, (16, RAMP, 4), 0.03340817814),
        (s.exact_partition_success, (16, RAMP, 4, 200), 0.9822223455),
    ],
)
def test_reference_values(formula, arguments, value):
    assert formula(*arguments) == pytest.approx(value, rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("order", "terminals", "height", "ratio", "model", "exact"),
    [
        (1, 64, 2, 1.000, 18, 60),
        (1, 64, 4, 1.000, 14, 17),
        (1, 64, 8, 1.000, 8, 6),
        (4, 16, 2, 5.005, 1045, 15684),
        (4, 32, 3, 1.742, 1045, 6052),
        (4, 32, 4, 1.147, 403, 611),
        (4, 32, 5, 1.018, 159, 159),
        (4, 32, 6, 1.000, 100, 96),
    ],
)
def test_how_far_the_models_are_off(order, terminals, height, ratio, model, exact):
    trees = terminals, s.full_tree_leaves(height), order
    assert round(s.schema_expressed(*trees) / s.exact_schema_expressed(*trees), 3) == ratio
    assert math.ceil(s.population_size(*trees, 0.05)) == model
    assert s.exact_population_size(*trees, 0.05) == exact


def test_the_figures_quoted_with_the_errata():
    assert round(s.partition_success(16, 8, 4, 100), 4) == 0.0026
    assert round(s.exact_partition_success(16, 8, 4, 100), 5) == 0.00009
    assert round(s.exact_partition_success(32, 8, 4, 1045), 4) == 0.0006
    assert round(s.exact_partition_success(80, 2**20, 4, 82), 3) == 0.922
    assert s.partition_risk(32, 32, 4, s.population_size(32, 32, 4, 0.05)) == pytest.approx(0.05)


def schema_of(leaves, order):
    signs = {}
    for leaf in leaves:
        signs.setdefault(leaf // 2, leaf % 2)
    schema = tuple(signs.get(pair) for pair in range(order))
    return None if None in schema else schema


def enumerated(terminals, leaves_of_trees, order):
    """The chance of each set of schemas, over every labelling of every tree."""
    chances = {frozenset(): Fraction(1)}
    for leaves in leaves_of_trees:
        ways = Counter(schema_of(tree, order) for tree in product(range(terminals), repeat=leaves))
        grown = Counter()
        for (held, chance), (schema, count) in product(chances.items(), ways.items()):
            grown[(held | {schema}) - {None}] += chance * Fraction(count, terminals**leaves)
        chances = grown
    return chances


@pytest.mark.parametrize(
    ("terminals", "leaves", "order", "population"),
    [
        (2, 1, 1, 3),
        (6, 3, 1, 4),
        (4, 3, 2, 3),
        (4, 3, 2, 6),
        (6, 4, 2, 5),
        (6, 4, 3, 9),
        (8, 2, 3, 9),
    ],
)
def test_the_exact_forms_match_enumeration(terminals, leaves, order, population):
    chances = enumerated(terminals, [leaves] * population, order)
    best = sum(chance for held, chance in chances.items() if (0,) * order in held)
    whole = sum(chance for held, chance in chances.items() if len(held) == 2**order)
    setting = terminals, leaves, order, population
    assert s.exact_schema_supplied(*setting) == pytest.approx(best, rel=1e-12, abs=0)
    assert s.exact_partition_success(*setting) == pytest.approx(whole, rel=1e-12, abs=0)


def test_fixed_and_random_sizes_match_enumeration():
    def whole(sizes):
        return sum(chance for held, chance in enumerated(4, sizes, 2).items() if len(held) == 4)

    fixed = s.exact_partition_success_fixed(4, {1: 2, 2: 3, 3: 1, 4: 2}, 2)
    assert fixed == pytest.approx(whole([1, 1, 2, 2, 2, 3, 4, 4]), rel=1e-12)
    mixed = sum(whole(sizes) * 3 ** sizes.count(3) / 4**5 for sizes in product((2, 3), repeat=5))
    assert s.exact_partition_success(4, {2: 1, 3: 3}, 2, 5) == pytest.approx(mixed, rel=1e-12)


def test_equation_15_is_equation_16():
    p = s.terminal_expressed(16, 4)
    terms = ((2**i - 2) * math.comb(10, i) * p**i * (1 - 2 * p) ** (10 - i) for i in range(2, 11))
    assert s.pair_success(16, 4, 10) == pytest.approx(sum(terms), rel=1e-12)


@given(st.integers(1, 300), st.floats(1e-4, 1), st.integers(0, 1500))
def test_cover_matches_a_chain_that_never_subtracts(outcomes, share, draws):
    fresh = np.arange(outcomes, -1, -1) * (share / outcomes)
    held = np.eye(1, outcomes + 1)[0]
    for _ in range(draws):
        held = held * (1 - fresh) + np.roll(held * fresh, 1)
    found = cover(outcomes, share / outcomes, draws)
    assert found == pytest.approx(held[-1], rel=1e-9, abs=1e-290)


@pytest.mark.parametrize(("terminals", "leaves"), [(24, 12), (24, 4096), (64, 16)])
@pytest.mark.parametrize("risk", [1e-30, 0.05, 0.999])
def test_the_size_at_order_12_is_the_least(terminals, leaves, risk):
    chance = s.exact_schema_expressed(terminals, leaves, 12)
    size = s.exact_population_size(terminals, leaves, 12, risk)

    def incomplete(n):
        terms = (math.comb(4096, j) * (1 - j * mpmath.mpf(chance)) ** n for j in range(1, 80))
        return sum(term * (-1) ** index for index, term in enumerate(terms))

    with mpmath.workdps(80):
        assert incomplete(size) <= risk < incomplete(size - 1)


def test_edges_of_the_size():
    assert s.exact_population_size(16, 3, 4, 0.05) is s.safe_population_size(16, 3, 4, 0.05) is None
    assert (least_draws(2, 0.5, 0.5), least_draws(2, 0.5, 0.9), least_draws(1, 1, 0.1)) == (2, 2, 1)
    assert 1e150 < s.exact_population_size(1_000_000, 32, 32, 0.05) < 1e170


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        (s.schema_supplied, (15, 8, 4, 10), "must be even"),
        (s.exact_partition_success, (16, 8, 4, 0), "population must be at least 1"),
        (s.exact_schema_expressed, (16, {8: 0}, 4), "not all 0"),
        (s.population_size, (16, 8, 4, math.nan), "between 0 and 1"),
        (cover, (4, 0.3, 10), "cannot each have"),
    ],
)
def test_impossible_inputs_are_refused(formula, arguments, message):
    with pytest.raises(BudwoodError, match=message):
        formula(*arguments)
