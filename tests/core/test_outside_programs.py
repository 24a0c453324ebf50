"""Compiled code is handed only programs that were checked: from checkpoints, and users'
operators."""

import attrs
import numpy as np
import pytest

from budwood import BudwoodError, Checkpoint, Offspring, Plan, Programs, Recipe, Variation, evolve
from budwood_trees import Subtree

SMALL = {"population": 20, "generations": 3, "target_loss": None, "seed": 0}
RECIPES = {
    "trees": {"problem": "quartic"},
    "linear": {"problem": "quartic", "representation": "linear"},
    "sums": {"problem": "table:data=example:iris"},
    "vectors": {"problem": "table:data=example:breast-cancer", "preset": "gagne-baseline"},
}


def damaged(programs, rng):
    """The programs with one number of their nodes or offsets changed."""
    nodes, offsets = programs.nodes.copy(), programs.offsets.copy()
    field = rng.choice([*nodes.dtype.names, "offsets"])
    numbers = offsets if field == "offsets" else nodes[field]
    place = tuple(rng.integers(numbers.shape))
    numbers[place] = np.array(rng.choice([-7, -3, -1, 0, 1, 2, 3, 40, 9000])).astype(numbers.dtype)
    return Programs(nodes, offsets)


@pytest.mark.parametrize("kind", RECIPES)
def test_an_edited_checkpoint_is_refused_or_runs(kind, tmp_path):
    recipe, rng, refused = Recipe(RECIPES[kind], SMALL), np.random.default_rng(0), 0
    sound = evolve(recipe).checkpoint()
    for _ in range(80):
        population = sound.state.population
        population = attrs.evolve(population, programs=damaged(population.programs, rng))
        edited = attrs.evolve(sound, state=attrs.evolve(sound.state, population=population))
        edited.save(tmp_path / "edited")
        try:
            assert evolve(
                recipe.replace(generations=6), start=Checkpoint.load(tmp_path / "edited")
            ).program
        except BudwoodError as error:
            refused += "The checkpoint gave a malformed program" in str(error)
    assert 20 < refused < 80


def test_scores_that_do_not_match_the_programs_are_damage(tmp_path):
    sound = evolve(Recipe(RECIPES["trees"], SMALL)).checkpoint()
    population = attrs.evolve(sound.state.population, losses=np.zeros(99))
    attrs.evolve(sound, state=attrs.evolve(sound.state, population=population)).save(tmp_path / "c")
    with pytest.raises(BudwoodError, match="scores do not match"):
        Checkpoint.load(tmp_path / "c")


def cut_short(programs):
    return Programs.of(program[: max(len(program) - 1, 1)] for program in programs)


class Cutting(Variation):
    def plan(self, children, step):
        return Plan(np.zeros(children, np.intp), children)

    def apply(self, plan, population, parents, step):
        return Offspring(cut_short(population.programs.take(parents)))


class CuttingSubtree(Subtree):
    def apply(self, *arguments):
        offspring = super().apply(*arguments)
        return attrs.evolve(offspring, programs=cut_short(offspring.programs))


@pytest.mark.parametrize("variation", [Cutting(), CuttingSubtree()])
def test_a_variation_that_makes_malformed_trees_is_named(variation):
    with pytest.raises(
        BudwoodError, match=f"{variation.name}' gave a malformed program: a node's span"
    ):
        evolve(Recipe(RECIPES["trees"], SMALL, variation=variation))
