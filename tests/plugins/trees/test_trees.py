import numpy as np
import pytest

from budwood import BudwoodError, Evaluator, Step, build_primitives, evolve
from budwood_engine import Dataset, Outputs, Variable
from budwood_trees import Subtree, Trees
from support import one_max

CASES = Dataset(tuple(map(Variable, "abc")), np.ones((3, 4)), np.arange(4.0))
OPERATORS = ("crossover", "regrow", "swap", "shrink", "hoist", "constant", "reproduction")


def space_of(primitives="add,mul,neg,if", **parameters):
    return Trees(**parameters).bind(build_primitives(primitives), CASES)


def leaf_depths(tree, arities):
    """Each leaf's depth, checking every span on the way."""

    def walk(position, depth):
        end, depths = position + 1, []
        for _ in range(arities[tree["symbol"][position]]):
            end, below = walk(end, depth + 1)
            depths += below
        assert tree["span"][position] == end - position
        return end, depths or [depth]

    end, depths = walk(0, 0)
    assert end == len(tree)
    return depths


def children_of(space, programs, operator, count, seed=0, **parameters):
    variation = Subtree(**{name: float(name == operator) for name in OPERATORS}, **parameters)
    step = Step(seed)
    population = Evaluator(space, Outputs().bind(space, CASES, 1), CASES).score(programs, step)
    plan = variation.plan(count, step)
    offspring = variation.apply(plan, population, np.arange(plan.parents) % len(programs), step)
    return offspring.programs.join(programs.take(offspring.copies))


def texts(space, programs):
    return {space.text(programs, index) for index in range(len(programs))}


def test_full_grow_and_ramped():
    def shapes(initialiser):
        space = space_of("add,mul", initialiser=initialiser, initial_depths=(2, 5))
        return [leaf_depths(tree, space.arities) for tree in space.create(400, Step(0))]

    assert sorted(map(len, shapes("full"))) == [n for n in (4, 8, 16, 32) for _ in range(100)]
    assert all(min(depths) >= 1 and max(depths) <= 5 for depths in shapes("grow"))
    assert sum(len(depths) == 32 for depths in shapes("ramped")) == 50


def test_grow_has_the_mean_size_that_theory_gives():
    expected = 1.0
    for _ in range(3):
        expected = 1 + 0.4 * 2 * expected
    space = space_of("add", initialiser="grow", initial_depths=(4,), function_share=0.4)
    assert space.create(40_000, Step(0)).lengths.mean() == pytest.approx(1 + 2 * expected, rel=0.01)


def test_duplicates_can_be_drawn_again():
    def distinct(unique):
        space = space_of("add,mul,variables", unique=unique, initial_depths=(3, 4))
        return len(texts(space, space.create(100, Step(0))))

    assert distinct(False) < distinct(True) == 100


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize(("max_size", "max_depth"), [(1, 9), (2, 9), (12, 17), (500, 4), (9, 0)])
def test_children_are_valid_and_within_the_limits(operator, max_size, max_depth):
    space = space_of(max_size=max_size, max_depth=max_depth)
    programs = space.create(100, Step(0))
    for seed in range(4):
        before = programs.nodes.copy()
        parents, programs = programs, children_of(space, programs, operator, 100, seed)
        assert np.array_equal(parents.nodes, before)
        depths = [max(leaf_depths(tree, space.arities)) for tree in programs]
        assert depths == space.depths(programs).tolist()
        assert (len(programs), max(depths) <= max_depth) == (100, True)
        assert programs.lengths.max() <= max_size


@pytest.mark.parametrize(
    ("operator", "parents", "children"),
    [
        ("crossover", ["a + b", "-c"], {"-c", "c", "-c + b", "c + b", "a + -c", "a + c"}),
        ("shrink", ["a + b * c"], {"a", "b * c", "a + b", "a + c"}),
        ("hoist", ["a + b * c"], {"a", "b * c", "b", "c"}),
        ("swap", ["a + a"], {"a + a", "a * a", "b + a", "c + a", "a + b", "a + c"}),
        ("constant", ["a + b"], {"a + b"}),
    ],
)
def test_an_operator_makes_exactly_the_children_it_should(operator, parents, children):
    space = space_of("add,mul,neg,variables")
    assert texts(space, children_of(space, space.parse(*parents), operator, 5000)) == children


def test_both_children_may_be_required_to_fit():
    space = space_of("add,neg,variables", max_size=3)
    made = children_of(space, space.parse("-a", "b + c"), "crossover", 500, both_fit=True)
    assert texts(space, made) - {"-a"} == {"b + c", "-b", "-c"}
    unchecked = children_of(space, space.parse("-a", "b + c"), "crossover", 500)
    assert "b" in texts(space, unchecked)


@pytest.mark.parametrize(("jitter", "mean", "deviation"), [(0.0, 0, 3**-0.5), (0.1, 5, 0.5)])
def test_a_constant_is_drawn_afresh_or_jittered(jitter, mean, deviation):
    space = space_of()
    values = children_of(space, space.parse("a + 5"), "constant", 4000, jitter=jitter).nodes[
        "value"
    ]
    assert (values[2::3].mean(), values[2::3].std()) == pytest.approx((mean, deviation), abs=0.04)


def test_operators_get_their_shares():
    plan = Subtree(
        crossover=6, regrow=2, swap=2, shrink=0, hoist=0, constant=0, reproduction=0
    ).plan(50_000, Step(0))
    assert np.bincount(plan.operators) / 50_000 == pytest.approx([0.6, 0.2, 0.2], abs=0.01)
    assert plan.parents == 50_000 + np.sum(plan.operators == 0)


def test_printing_and_parsing_round_trip():
    space = space_of()
    programs = space.create(200, Step(0))
    assert np.array_equal(
        space.parse(*(space.text(programs, i) for i in range(200))).nodes, programs.nodes
    )


def test_a_chain_5000_deep():
    space, text = space_of(max_size=20_000, max_depth=5000), "a" + " + b" * 5000
    chain = space.parse(text)
    assert (space.text(chain, 0), space.depths(chain).item()) == (text, 5000)
    assert Outputs().bind(space, CASES, 1).outputs(chain)[0, 0] == 5001
    with pytest.raises(BudwoodError, match="max_depth is 17"):
        space_of(max_size=20_000).parse(text)


def test_keys_and_distances():
    space = space_of()
    left, right = space.parse("a + b", "a + b", "a + b"), space.parse("a + b", "a + b * c", "c")
    assert space.distances(left, right).tolist() == [0, 0.6, 1]
    assert (len(set(space.keys(left))), len(set(space.keys(right)))) == (1, 3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"variation": "subtree"}, "works on trees"), ({"fitness": "outputs"}, "cannot run")],
)
def test_a_pairing_that_cannot_work_is_refused(settings, message):
    with pytest.raises(BudwoodError, match=message):
        evolve(one_max(**settings))
