"""The initialisers that aim at a size, against enumeration and theory."""

from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare

from budwood import BudwoodError, Recipe, Step, build, build_primitives, evolve
from budwood_engine import Dataset, Variable
from budwood_trees.sized import ptc1_function_share

CASES = Dataset(tuple(map(Variable, "abc")), np.ones((3, 4)), np.arange(4.0))
SIZED = ("ptc1", "ptc2", "uniform")


def create(count, primitives, parameters):
    space = build("representation", f"trees:{parameters}").bind(build_primitives(primitives), CASES)
    return space, space.create(count, Step(0))


def shapes_of(space, programs):
    """How often each shape occurs, as its arities in prefix order."""
    return Counter(tuple(space.arities[tree["symbol"]].tolist()) for tree in programs)


@cache
def all_shapes(size, arities, depth):
    if size == 1 or depth == 0:
        return [(0,)] * (size == 1)
    return [
        sum(children, (arity,))
        for arity in arities
        for sizes in product(range(1, size), repeat=arity)
        if sum(sizes) == size - 1
        for children in product(*(all_shapes(part, arities, depth - 1) for part in sizes))
    ]


@pytest.mark.parametrize(
    ("primitives", "arities", "size", "depth"),
    [
        ("add,mul", (2,), 11, 17),
        ("add", (2,), 11, 3),
        ("add,mul,sub,neg", (1, 2), 7, 17),
        ("add,if", (2, 3), 8, 17),
        ("add,neg,sin,if", (1, 2, 3), 6, 17),
        ("if", (3,), 10, 17),
        ("if,neg", (1, 3), 6, 3),
    ],
)
def test_every_shape_of_a_size_is_equally_likely(primitives, arities, size, depth):
    parameters = f"initialiser=uniform,initial_sizes={size},max_depth={depth}"
    counts = shapes_of(*create(10_000, primitives, parameters))
    assert set(counts) == set(all_shapes(size, arities, depth))
    assert chisquare(list(counts.values())).pvalue > 1e-3


@pytest.mark.parametrize(
    ("primitives", "sizes"),
    [
        ("add", [1, 3, 5, 7]),
        ("if", [1, 4, 7]),
        ("add,if", [1, 3, 4, 5, 6, 7]),
        ("neg", range(1, 8)),
    ],
)
def test_uniform_shapes_take_every_size_that_a_tree_can_have(primitives, sizes):
    _, programs = create(500, primitives, "initialiser=uniform,initial_sizes=1,7")
    assert set(programs.lengths) == set(sizes)


def test_ptc2_gives_the_shapes_of_random_search_trees():
    counts = shapes_of(*create(12_000, "add", "initialiser=ptc2,initial_sizes=7"))
    balanced = counts.pop((2, 2, 0, 0, 2, 0, 0))
    assert chisquare([balanced, *counts.values()], [4000, 2000, 2000, 2000, 2000]).pvalue > 1e-3


@pytest.mark.parametrize(
    ("primitives", "target", "sizes"),
    [("add", 15, {15}), ("add", 14, {15}), ("add", 1, {1}), ("add,neg,if", 20, {20, 21, 22})],
)
def test_ptc2_overshoots_by_less_than_the_greatest_arity(primitives, target, sizes):
    _, programs = create(500, primitives, f"initialiser=ptc2,initial_sizes={target}")
    assert set(programs.lengths) == sizes


def test_sizes_follow_their_weights():
    _, programs = create(8000, "neg", "initialiser=ptc2,initial_sizes=2,4,size_weights=1,0,3")
    assert np.bincount(programs.lengths) / 8000 == pytest.approx([0, 0, 0.25, 0, 0.75], abs=0.015)


@pytest.mark.parametrize(("primitives", "mean_arity"), [("add", 2), ("add,neg,sin,if", 1.75)])
def test_ptc1_has_the_mean_size_asked_for(primitives, mean_arity):
    parameters = "initialiser=ptc1,initial_sizes=5,max_depth=5000,max_size=5000"
    sizes = create(100_000, primitives, parameters)[1].lengths
    assert sizes.mean() == pytest.approx(5, rel=0.025)
    assert np.mean(sizes == 1) == pytest.approx(1 - 0.8 / mean_arity, abs=0.005)
    assert ptc1_function_share(15, 2) == pytest.approx(7 / 15)


@pytest.mark.parametrize("initialiser", [*SIZED, "ramped"])
def test_primitives_follow_their_weights(initialiser):
    parameters = f"initialiser={initialiser},initial_weights=mul:3,constant:6"
    add, mul, variables, constants = np.bincount(
        create(5000, "add,mul", parameters)[1].nodes["symbol"]
    )
    assert (mul / add, constants / variables) == pytest.approx((3, 2), rel=0.06)


@pytest.mark.parametrize("initialiser", SIZED)
@pytest.mark.parametrize(("max_size", "max_depth"), [(1, 9), (2, 9), (12, 17), (500, 5)])
def test_trees_are_valid_and_within_the_limits(initialiser, max_size, max_depth):
    limits = f"max_size={max_size},max_depth={max_depth},initial_sizes=1,20"
    space, programs = create(100, "add,neg,if", f"initialiser={initialiser},{limits}")
    # Parsing checks both limits, and works the spans out afresh.
    again = space.parse(*(space.text(programs, index) for index in range(100)))
    assert np.array_equal(again.nodes, programs.nodes)


@pytest.mark.parametrize("initialiser", SIZED)
def test_a_run_can_start_from_each(initialiser):
    trees = f"trees:initialiser={initialiser}"
    history = evolve(Recipe(problem="quartic", representation=trees, generations=8, seed=0)).history
    assert history[-1]["best_loss"] < history[0]["best_loss"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ("initialiser=uniform,initial_sizes=10", "every size is odd"),
        ("initialiser=uniform,initial_sizes=31,max_depth=3", "31 nodes is within max_depth=3"),
        ("initial_sizes=9,3", "a rising pair"),
        ("initial_sizes=0", "a rising pair"),
        ("initial_sizes=1,3,size_weights=1,1", "must be 3 numbers"),
        ("initial_sizes=1,2,size_weights=0,0", "not all 0"),
        ("initial_weights=ad:2", "Did you mean 'add'"),
        ("initial_weights=add:0.5", "a whole number from 1"),
    ],
)
def test_what_cannot_be_made_is_refused(parameters, message):
    with pytest.raises(BudwoodError, match=message):
        create(10, "add", parameters)
