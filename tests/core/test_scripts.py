import itertools
import json
import math

import numpy as np
import pytest

from budwood import BudwoodError, Checkpoint, Program, Recipe, Selection, Simulator, evolve
from budwood_study import Study
from support import BitStrings, Flip, one_max

BITS = {"representation": BitStrings(), "variation": Flip(), "population": 40, "seed": 0}
TREES = {"representation": "trees:max_size=15,initial_depths=1,3", "selection": "standard"}
TREES |= {"population": 60, "generations": 8, "seed": 0}


def better_of_two(ranks, count, rng):
    a, b = rng.integers(len(ranks), size=(2, count))
    return np.where(ranks[a] <= ranks[b], a, b)


class Classy(Selection):
    def select(self, population, ranks, count, step):
        return better_of_two(ranks, count, step.rng)


def minus_ones(program):
    return -int(program.nodes.sum())


@pytest.mark.parametrize("selection", [better_of_two, Classy, Classy()])
def test_a_selection_from_a_script_runs_as_a_packaged_one_does(selection):
    assert evolve(one_max(selection=selection)).program == evolve(one_max()).program


def test_a_simulator_needs_no_problem_and_its_run_can_be_stored_and_resumed(tmp_path):
    recipe = Recipe(BITS, selection=better_of_two, fitness=minus_ones, generations=10)
    half = evolve(recipe)
    stored = json.loads(json.dumps(half.to_data()))["recipe"]
    assert stored["fitness"] == {
        "name": "simulator",
        "function": "minus_ones",
        "inputs": [],
        "noisy": None,
    }
    half.checkpoint().save(tmp_path / "run")
    whole = evolve(recipe.replace(generations=20), start=Checkpoint.load(tmp_path / "run"))
    assert whole.program == evolve(one_max()).program


def test_a_simulator_calls_programs_that_compute_what_they_print():
    def sqrt(a):
        return math.sqrt(a) if a >= 0 else math.nan

    def simulate(program):
        printed = eval(str(program), {"x": 0.3, "v": -1.7, "sqrt": sqrt})
        assert program(0.3, -1.7) == pytest.approx(printed, nan_ok=True)
        return sum(abs(program(x, v) - (x - v)) for x in (1, 2) for v in (3, 5))

    fitness = Simulator(simulate, inputs="x,v")
    result = evolve(Recipe(TREES, fitness=fitness, primitives="sub,mul,sqrt,variables,constant"))
    assert Program.best_of(result.best)(10, 4) == pytest.approx(6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (BITS | {"fitness": lambda program: None}, "must return one number, not None"),
        (BITS | {"fitness": lambda program: program(1)}, "not formulas"),
        (BITS | {"fitness": minus_ones, "selection": lambda *_: [0]}, "must return 39 whole"),
        (TREES | {"fitness": Simulator(lambda p: p(1, 2), "x"), "primitives": "add"}, "are x, but"),
        (TREES | {"fitness": minus_ones, "problem": "parity"}, "brings its own cases"),
    ],
)
def test_mistakes_are_explained(settings, message):
    with pytest.raises(BudwoodError, match=message):
        evolve(Recipe({"selection": better_of_two}, settings))


def test_a_function_can_be_an_arm_of_a_study():
    arms = {"mine": {"selection": better_of_two}, "theirs": {"selection": "standard"}}
    recipe = {"population": 20, "generations": 3}
    results = Study(problems=["parity:bits=3"], recipe=recipe, arms=arms, repeats=2).run(jobs=1)
    assert sorted(run.recipe["selection"]["name"] for run in results.runs) == [
        *("function", "function", "standard", "standard")
    ]


def test_a_recipe_that_names_no_selection_gets_the_cores():
    result = evolve(Recipe(BITS, fitness=minus_ones, generations=30))
    assert (result.recipe.selection.name, result.program) == ("best-of-three", "1" * 24)


def test_a_noisy_simulator_keeps_no_lucky_score():
    calls = itertools.count()

    def once_lucky(program):
        return -1000 if next(calls) == 50 else minus_ones(program)

    result = evolve(Recipe(BITS, fitness=Simulator(once_lucky, noisy=True), generations=30))
    assert (result.loss, result.state.population.losses.min()) == (-24, -24)
