"""The census against a plain walk, and the rule's sizes against real first generations."""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import pytest

from budwood import BudwoodError, Inputs, Recipe, Run, Step
from budwood_supply import FRAGMENTS, Fragment
from budwood_supply.census import census
from budwood_supply.expression import expressed_schemas
from budwood_supply.fragments import mean_occurrences
from budwood_supply.survey import survey
from budwood_tabular import FormulaRegressor
from support import one_max

ARITHMETIC = {"problem": "formula:expression=x*y+z", "primitives": "add,sub,mul,div,sin,sqrt"}


def walked(space, programs, order):
    """For each fragment, how often each (program, instance) occurs."""
    found = defaultdict(Counter)
    trees, owners = space.term_trees(programs)
    for owner, tree in zip(owners, trees, strict=True):
        stack = []
        for symbol, _, value in reversed(tree.tolist()):
            primitive = space.primitives[symbol]
            is_variable = isinstance(primitive, Inputs)
            node = "F" if primitive.arity else "T", (symbol, value if is_variable else None)
            children = [stack.pop() for _ in range(primitive.arity)]
            stack.append(node)
            for count in range(order):
                for slots in combinations(range(len(children)), count):
                    kinds = "".join(c[0] if i in slots else "*" for i, c in enumerate(children))
                    instance = (node[1], *(children[slot][1] for slot in slots))
                    found[Fragment(node[0], kinds if slots else "")][owner, instance] += 1
    return found


def test_the_census_counts_what_a_walk_finds():
    space = Run(Recipe(ARITHMETIC, primitives="add,mul,neg,sin,if")).space
    programs = space.create(60, Step(0))
    tallies, expected = census(space, programs), walked(space, programs, 3)
    assert set(tallies) == set(expected)
    for fragment, tally in tallies.items():
        counts = expected[fragment]
        assert tally.occurrences.sum() == counts.total()
        assert tally.holders.sum() == len(counts)
        assert tally.present.sum() == len({instance for _, instance in counts})
    assert tallies[Fragment("F", "T*F")].instances.sum() == 1 * 4 * 5
    assert (tallies[Fragment("T")].is_complete, tallies[FRAGMENTS["e"]].is_complete) == (
        True,
        False,
    )


def test_a_census_of_lone_leaves():
    space = Run(Recipe(ARITHMETIC)).space
    tallies = census(space, space.parse("x", "x", "0.5"))
    assert {str(f): t.present.sum() for f, t in tallies.items() if t.present.any()} == {"T": 2}


@pytest.mark.parametrize("shapes", ["uniform", "ptc2", "full"])
def test_real_initialisers_make_the_fragments_that_theory_gives(shapes):
    trees = f"trees:initialiser={shapes},initial_sizes=15,initial_depths=3"
    space = Run(Recipe(problem="unitation", representation=trees)).space
    tallies = census(space, space.create(10_000, Step(0)))
    measured = [tallies[fragment].occurrences.sum() / 10_000 for fragment in FRAGMENTS.values()]
    expected = [mean_occurrences(fragment, 15, shapes) for fragment in FRAGMENTS.values()]
    assert measured == pytest.approx(expected, abs=0.04)


def complete_of_1000(space, size, order):
    step = Step(1)
    censuses = (census(space, space.create(size, step), order) for _ in range(1000))
    return sum(all(tally.is_complete for tally in tallies.values()) for tallies in censuses)


def sized(settings, rule="supply:risk=0.05"):
    run = Run(Recipe(settings, population=rule, seed=0))
    return run.space, run.recipe.population


@pytest.mark.parametrize(
    ("problem", "trees", "order", "blocks"),
    [
        ("unitation", "trees", 1, 16),
        ("unitation:pairs=4", "trees", 1, 4),
        ("deception", "trees", 4, 4),
        ("deception:blocks=2,order=3", "trees:initialiser=ptc1", 3, 2),
    ],
)
def test_order_populations_of_the_recommended_size_are_complete(problem, trees, order, blocks):
    space, size = sized({"problem": problem, "representation": trees})
    step = Step(1)

    def is_complete():
        schemas = expressed_schemas(space.create(size, step), order, blocks)
        return all(len(np.unique(block[block >= 0])) == 2**order for block in schemas.T)

    # The upper limit shows that the size is not simply generous.
    assert 930 <= sum(is_complete() for _ in range(1000)) <= 985


@pytest.mark.parametrize(
    ("settings", "order"),
    [
        ({}, 2),
        ({"primitives": "add,neg,if", "representation": ":initialiser=grow,unique=false"}, 2),
        ({"representation": ":initialiser=ptc2,initial_weights=add:4,unique=false"}, 2),
        ({"primitives": "add,mul,sin", "representation": ":initialiser=ptc1,unique=false"}, 3),
    ],
)
def test_arithmetic_populations_of_the_recommended_size_are_complete(settings, order):
    space, size = sized(ARITHMETIC | settings, f"supply:order={order}")
    assert 930 <= complete_of_1000(space, size, order) <= 990


def test_a_population_too_small_for_the_whole_ramp_is_complete_too():
    space, size = sized(ARITHMETIC, "supply:order=1")
    assert size < 10
    assert complete_of_1000(space, size, 1) >= 930


def test_on_full_trees_the_rule_gives_the_exact_size():
    trees = "trees:initialiser=full,initial_depths=4"
    assert sized({"problem": "deception", "representation": trees}, "supply:risk=0.2")[1] == 611


def test_what_never_occurs_is_reported_and_not_waited_for():
    space, size = sized(ARITHMETIC | {"representation": ":initialiser=full"}, "supply:order=3")
    found = survey(space, 3, 500, Step(0))
    assert [f.letter for f, stock in found.stocks.items() if stock.unseen] == ["f", "f'"]
    assert found.size(0.05, FRAGMENTS["f"]) is None
    assert size == pytest.approx(found.size(0.05), rel=0.1)


def test_an_estimator_on_hundreds_of_columns():
    X = np.random.default_rng(0).normal(size=(40, 300))
    model = FormulaRegressor(preset="classic", population="supply:risk=0.05", generations=1)
    size = model.set_params(random_state=0).fit(X, X[:, 0]).history_[0]["evaluations"]
    assert 2000 < size < 20_000


def test_the_default_order_gives_way_where_it_would_take_too_many(caplog):
    with caplog.at_level("INFO", "budwood"):
        assert sized(ARITHMETIC, "supply:most=30")[1] < 10
    assert "every primitive (fragments of 2 nodes would take" in caplog.text


def test_least_is_a_floor():
    assert sized(ARITHMETIC, "supply:least=5000")[1] == 5000


@pytest.mark.parametrize(
    ("settings", "rule", "message"),
    [
        ({"problem": "deception", "representation": ":initial_depths=1"}, "supply", "too small"),
        ({"problem": "unitation:pairs=3"}, "supply:order=4", "above the 3 pairs"),
        (ARITHMETIC, "supply:order=4", "1, 2 or 3"),
        (ARITHMETIC, "supply:order=2,most=30", "above most=30"),
        (ARITHMETIC, "supply:risk=1", "risk of 'supply' must be below 1"),
        (ARITHMETIC, "supply:least=9,most=8", "above most"),
    ],
)
def test_what_cannot_be_sized_is_refused(settings, rule, message):
    with pytest.raises(BudwoodError, match=message):
        sized(settings, rule)


def test_programs_that_are_not_trees_are_refused():
    with pytest.raises(BudwoodError, match="measured on trees"):
        Run(one_max(population="supply"))
