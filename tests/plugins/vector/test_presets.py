import io
import pickle

import numpy as np
import polars as pl
import pytest

from budwood import Recipe, Run, Step, evolve
from budwood_tabular import FormulaClassifier, load_model, save_model
from budwood_tabular.tables.examples import Examples
from budwood_tabular.tables.problem import InMemory

PRESETS = ("gagne-baseline", "gagne-validation", "gagne-parsimony", "gagne-both")
QUICK = {"population": 150, "generations": 12}


def two_clouds(rows=240):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    return (rng.normal(size=(rows, 4)) + 1.5 * y[:, np.newaxis]) * [1, 10, 0.1, 100] + 7, y


def recipe_for(X, y, preset):
    columns = {f"x{index}": column for index, column in enumerate(X.T)}
    problem = InMemory(Examples(columns, "y", y.astype(float), (0, 1)))
    return Recipe(QUICK, problem=problem, preset=preset, seed=0)


def test_each_operator_makes_its_share_of_the_children():
    variation = recipe_for(*two_clouds(), "gagne-baseline").variation
    shares = np.bincount(variation.plan(200_000, Step(0)).operators) / 200_000
    assert shares[shares > 0] == pytest.approx([0.7, 0.05, 0.05, 0.05, 0.05, 0.1], abs=0.004)


@pytest.mark.parametrize("preset", PRESETS)
def test_validation_and_test_rows_reach_neither_fitness_nor_scaling_nor_exemplars(preset):
    X, y = two_clouds()
    X[::7, 2] = np.nan
    rows = np.arange(200)
    honest = evolve(recipe_for(X, y, preset), rows=rows)
    training = honest.run.training_rows
    assert len(training) == (200 if preset in ("gagne-baseline", "gagne-parsimony") else 134)

    def course(changed_rows):
        changed = X.copy()
        changed[changed_rows] = 1000 - 50 * changed[changed_rows]
        population = evolve(recipe_for(changed, y, preset), rows=rows).state.population
        return population.losses.tolist(), [population.text(index) for index in range(0, 150, 5)]

    unchanged = course([])
    assert course(np.setdiff1d(np.arange(240), training)) == unchanged
    assert course(training[:1]) != unchanged


def test_exemplars_are_training_rows_scaled_to_the_unit_range():
    X, y = two_clouds()
    run = Run(recipe_for(X, y, "gagne-both").replace(primitives="add,row,exemplar"), np.arange(200))
    seen = X[run.training_rows]
    scaled = 2 * (seen - seen.min(axis=0)) / np.ptp(seen, axis=0) - 1
    programs = run.space.create(50, Step(0))
    vectors = {v for index in range(50) for v in run.space.formula(programs, index).vectors}
    values = [[part.tokens[0] for part in vector.components] for vector in vectors]
    exemplars = np.array([each for each in values if isinstance(each[0], float)])
    assert len(exemplars) > 20
    assert np.abs(exemplars[:, np.newaxis] - scaled).max(axis=2).min(axis=1).max() < 1e-6


def test_a_cell_that_ties_with_an_exemplar_still_does_in_float64():
    X, y = two_clouds()
    X = X.round(1)
    cases = Run(recipe_for(X, y, "gagne-baseline")).space.training
    assert [cases.row(i) for i in range(240)] == ((X - cases.shifts) / cases.scales).tolist()


@pytest.mark.parametrize("preset", PRESETS)
def test_the_classifier_fits_and_is_saved_and_reloaded(preset, tmp_path):
    X, y = two_clouds()
    fitted = FormulaClassifier(preset=preset, random_state=0, **QUICK).fit(X[:160], y[:160])
    assert fitted.score(X[160:], y[160:]) > 0.8
    assert "X = [(x0 - " in fitted.formula_
    save_model(fitted.model_, tmp_path / "model.json")
    assert load_model(tmp_path / "model.json") == fitted.model_
    assert (pickle.loads(pickle.dumps(fitted)).predict(X) == fitted.predict(X)).all()


@pytest.mark.parametrize("preset", PRESETS)
def test_a_saved_model_predicts_as_the_search_scored_it(preset, budwood, tmp_path):
    X, y = two_clouds()
    odd = {"empty": [None, *X[1:, 0]], "flat": 1.0, "text": np.array(["a", "b", "c"])[y * 2 % 3]}
    table = pl.DataFrame({"X": X[:, 1], "E": X[:, 2], **odd, "class": np.where(y, "yes", "no")})
    table = table.with_columns(pl.col("text").shuffle(0))
    table.write_csv(data := tmp_path / "data.csv")
    flags = "--preset", preset, "--population", 150, "--generations", 12, "--seed", 0
    model = tmp_path / "model.json"
    budwood("fit", data, *flags, "--test-share", 0, "--out", model, "--json").json()
    predictions = pl.read_csv(io.StringIO(budwood("predict", model, data).out))["prediction"]
    result = evolve(Recipe.from_file(model))
    wrong = (predictions != table["class"]).to_numpy()
    assert wrong[result.run.training_rows].mean() == result.loss < 0.25


def test_more_than_two_classes_are_refused(budwood):
    refused = budwood("fit", "example:iris", "--preset", "gagne-both")
    assert (refused.status, "two classes" in refused.err) == (2, True)


@pytest.mark.parametrize("preset", PRESETS)
def test_no_training_row_leaves_in_a_model(preset):
    X = np.random.default_rng(0).integers(3, size=(150, 5)).astype(float)
    run = Run(recipe_for(X, (X.sum(axis=1) > 5) * 1.0, preset))
    programs = run.space.create(200, run.step("create"))
    vectors = {v for index in range(200) for v in run.space.formula(programs, index).vectors}
    constant = [v for v in vectors if not v.components[0].variables]
    values = np.array([[part.tokens[0] for part in v.components] for v in constant])
    assert len(values) > 50
    assert np.abs(values[:, np.newaxis] - (X - 1)).max(axis=2).min() > 0.02
