import pytest

from budwood import Recipe, evolve, testing


class OnTheTrap:
    @property
    def settings(self):
        return {"problem": "trap"}


class TestBits(OnTheTrap, testing.RepresentationContract):
    component = "bits"


class TestCrossAndFlip(OnTheTrap, testing.VariationContract):
    component = "cross-and-flip"


class TestTraps(OnTheTrap, testing.FitnessContract):
    component = "traps"


class TestDuel(testing.SelectionContract):
    component = "duel"


@pytest.mark.parametrize("problem", ["one-max", "trap"])
def test_the_optimum_is_found(problem):
    assert evolve(Recipe(problem=problem, seed=1)).program == "1" * 40
