"""Linear programs with the rest of the framework."""

import numpy as np
import pytest

from budwood import BudwoodError, Recipe, evolve, installed
from budwood_tabular import FormulaClassifier, FormulaRegressor

NUMERIC = {"problem": "formula:expression=x*y+z,rows=120", "preset": "linear"}
BOOLEAN = {"problem": "multiplexer:address_bits=2", "representation": "linear"}
SMALL = {"population": 100, "generations": 10, "seed": 0}
NO_OPERATOR = "instructions:crossover=0,insert=0,delete=0,change=0,constant=0,reproduction=0"

COMPONENTS = [
    (kind, name)
    for kind in ("selection", "ranking", "best-of-run", "survival", "fitness")
    for name in installed().names(kind)
    if kind != "fitness" or installed().find(kind, name).wraps
]


@pytest.mark.parametrize("problem", [NUMERIC, BOOLEAN], ids=["numeric", "boolean"])
@pytest.mark.parametrize(("kind", "name"), COMPONENTS)
def test_any_component_can_be_swapped_in(problem, kind, name):
    result = evolve(Recipe(problem, SMALL, {kind: name}))
    rows, constant_loss = (120, 0.4) if problem is NUMERIC else (64, 32)
    assert len(result.history) > 1 or result.loss == 0
    assert result.loss_on(np.arange(rows)) < 0.8 * constant_loss


@pytest.mark.parametrize("problem", [NUMERIC, BOOLEAN], ids=["numeric", "boolean"])
def test_easy_problems_are_solved(problem):
    assert evolve(Recipe(problem, seed=0, generations=100, target_loss=0)).loss == 0


def test_the_seed_alone_decides_the_run():
    def last_generation(**settings):
        return evolve(Recipe(BOOLEAN, SMALL, settings)).state.population.programs.nodes.tobytes()

    assert last_generation(threads=1) == last_generation(threads=2) != last_generation(seed=1)


def test_a_resumed_run_is_the_uninterrupted_one(budwood, tmp_path):
    run = "run", "--problem", "parity", "--representation", "linear", "--seed", 0, "--json"
    saved = tmp_path / "run.checkpoint"
    budwood(*run, "--generations", 3, "--checkpoint", saved).json()
    resumed = budwood("run", "--resume", saved, "--generations", 9, "--json").json()
    assert resumed["program"] == budwood(*run, "--generations", 9).json()["program"]


def test_vector_primitives_give_a_model_that_predicts():
    x = np.random.default_rng(0).normal(size=(200, 4))
    y = x @ [1, -2, 0.5, 1] > 0
    model = FormulaClassifier(
        preset="linear", primitives="gagne", population=200, generations=20, random_state=0
    ).fit(x, y)
    assert " where " in model.formula_
    assert model.score(x, y) > 0.85


def test_the_estimators_pass_on_max_size():
    x = np.random.default_rng(0).normal(size=(200, 3))
    y = x[:, 0] * x[:, 1] + x[:, 2]
    free, small = (
        FormulaRegressor(preset="linear", generations=15, max_size=size, random_state=0).fit(x, y)
        for size in (None, 4)
    )
    assert small.score(x, y) < 0.9 < 0.999 < free.score(x, y)


def test_fit_finishes_when_every_instruction_doubles_the_formula(budwood, tmp_path):
    doubling = "linear:registers=1,register_share=0.97,initial_lengths=60,100"
    model = tmp_path / "model.json"
    fitted = budwood(
        *("fit", "example:diabetes", "--preset", "linear", "--representation", doubling),
        *("--max-size", 10_000, "--population", 50, "--generations", 5, "--seed", 0),
        *("--out", model),
    )
    assert fitted.status == 0, fitted.err
    assert model.stat().st_size < 1e6
    assert len(budwood("predict", model, "example:diabetes").out.splitlines()) == 443


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"representation": "trees", "variation": "instructions"}, "works on linear programs"),
        ({"variation": "subtree"}, "works on trees"),
        ({"primitives": "variables"}, "at least one function"),
        ({"primitives": "add,constant"}, "need inputs"),
        ({"representation": "linear:initial_lengths=5,2"}, "rising pair"),
        ({"representation": "linear:max_size=1000000"}, "at most 10,000"),
        ({"variation": NO_OPERATOR}, "above 0"),
    ],
)
def test_what_cannot_work_is_refused(settings, message):
    with pytest.raises(BudwoodError, match=message):
        evolve(Recipe(NUMERIC, SMALL, settings))
