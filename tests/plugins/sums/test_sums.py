import numpy as np
import pytest

from budwood import BudwoodError, Recipe, Run, evolve, installed

PROBLEM = "formula:expression=x*y+sin(3*z),noise=0.1,rows=120"
SMALL = {"problem": PROBLEM, "preset": "formula", "population": 40, "generations": 6, "seed": 0}


@pytest.mark.parametrize("problem", [PROBLEM, "table:data=example:iris"])
@pytest.mark.parametrize(
    "primitives", ["add,mul,variables", "arithmetic,sin,if", "min,log,gt,tanh"]
)
def test_children_are_well_formed_and_within_the_limits(problem, primitives):
    limits = {"max_size": 30, "max_term_size": 6}
    cheap = {"fitness": {"node_price": 1, "tail_price": 0}}  # so that every child keeps a term
    recipe = Recipe(SMALL, cheap, problem=problem, primitives=primitives, representation=limits)
    result = evolve(recipe)
    space, population = result.run.space, result.state.population
    trees, owners = space.term_trees(population.programs)
    assert (trees.lengths.max() <= 6, len(set(owners))) == (True, 40)
    for index, tree in enumerate(trees):
        assert np.array_equal(space.trees.encode(space.trees.formula(trees, index)), tree)
    for index, size in enumerate(population.sizes):
        sizes = [f.size for f in space.formulas(population.programs.between(index, index + 1))]
        assert (sum(sizes), max(sizes) <= 30) == (size, True)


def test_keys_and_distances_go_by_the_set_of_terms():
    space = Run(Recipe(SMALL)).space
    first, same, other = map(space.parse, ["x + 2 * y * z", "2 * y * z - 5 * x + 1", "x + z"])
    assert space.keys(first.join(same).join(other)).tolist() == [0, 0, 1]
    assert space.distances(first.join(first), same.join(other)).tolist() == [0, 2 / 3]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (kind, name)
        for kind in ("selection", "ranking", "best-of-run", "survival")
        for name in installed().names(kind)
    ]
    + [
        ("fitness", name)
        for name in installed().names("fitness")
        if installed().find("fitness", name).wraps
    ],
)
def test_any_component_can_be_swapped_in(kind, name):
    result = evolve(Recipe(SMALL, {kind: name}))
    assert result.loss_on(np.arange(120)) < 0.3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"representation": "trees"}, "needs the representation 'sums'"),
        ({"fitness": "outputs"}, "cannot run"),
        ({"variation": "subtree"}, "works on trees"),
        ({"problem": "parity"}, "needs numeric inputs"),
        ({"primitives": "add,constant"}, "need `variables`"),
    ],
)
def test_a_pairing_that_cannot_work_is_refused(settings, message):
    with pytest.raises(BudwoodError, match=message):
        evolve(Recipe(SMALL, settings))
