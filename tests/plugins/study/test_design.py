import re

import attrs
import numpy as np
import pytest

from budwood import BudwoodError, Observer, Problem, Recipe, evolve
from budwood_study import Report, Study
from plugins.study.probes import BITS, Rows, bits_study, figures_of

TINY = {"population": 20, "generations": 2}


def test_arms_share_seeds_unless_told_otherwise():
    def seeds(arm, **settings):
        return [run.seed for run in bits_study(**settings).run().cell("bits", f"rate={arm}")]

    assert seeds(0.04) == seeds(0.5)
    assert len({*seeds(0.5), *seeds(0.5, seed=1)}) == 12
    assert len({*seeds(0.04, shared_seeds=False), *seeds(0.5, shared_seeds=False)}) == 12


def test_another_problem_or_arm_changes_no_run():
    more = bits_study(
        problems={"new": Problem(), "bits": Problem()}, grid={"variation.rate": [0.1, 0.04, 0.5]}
    )
    found = figures_of(more.run())
    assert all(run in found for run in figures_of(bits_study().run()))


def test_folds_are_stratified_shared_and_kept_from_training():
    problem, tested = Rows(), []
    metrics = {"rows": lambda result, rows: tested.append(rows) or len(rows)}
    results = bits_study(problems=[problem], folds=3, repeats=2, metrics=metrics).run().check()
    assert results.values("rows", "rate=0.5", "rows").tolist() == [10] * 6
    assert np.array_equal(tested[::2], tested[1::2])
    first, second = np.reshape(tested[::2], (2, 30))
    assert sorted(first) == sorted(second) == list(range(30))
    assert not np.array_equal(first, second)
    assert {int((rows >= 23).sum()) for rows in tested} == {2, 3}
    tests = [(rows, training) for rows, training in problem.asked if rows != training]
    assert len(tests) == 12
    assert all(training == set(range(30)) - rows for rows, training in tests)


def test_a_stored_recipe_gives_the_same_run_again():
    run = Study(problems=["quartic"], recipe=TINY, repeats=1).run().runs[0]
    again = evolve(Recipe(run.recipe))
    assert (again.program, again.loss) == (run.program, run.metrics["loss"])


def test_settings_go_from_the_recipe_to_the_problem_the_arm_and_the_grid():
    study = Study(
        problems={"q": {"problem": "quartic", "population": 30, "generations": 3}},
        recipe={"population": 10, "generations": 2, "primitives": "add,constant"},
        arms={"a": {}, "b": {"generations": 4, "selection": "standard:size=9"}},
        grid={"selection": {"size": [2]}, "primitives.constant.low": [-7], "problem.rows": [5, 6]},
    )
    assert list(study.recipes) == ["q, rows=5", "q, rows=6"]
    assert list(study.recipes["q, rows=6"]) == ["a, size=2, low=-7", "b, size=2, low=-7"]
    a, b = study.recipes["q, rows=6"].values()
    assert (a.population, a.generations, b.generations, b.selection.size) == (30, 3, 4, 2)
    assert (b.primitives[1].low, b.problem.rows) == (-7, 6)
    assert a.problem is b.problem


def test_a_budget_of_evaluations_gives_curves_of_unequal_length():
    recipe = BITS | {"generations": None, "max_evaluations": 100}
    results = bits_study(recipe=recipe, grid={"population": [10, 50]}).run()
    assert {run.stopped_by for run in results.runs} == {"max_evaluations"}
    assert results.values("bits", "population=10", "generations").tolist() == [11] * 6
    assert results.curves("bits", "population=50", "evaluations")[0].tolist() == [50, 99, 148]


def test_a_run_that_ends_early_keeps_its_last_value():
    results = bits_study(recipe=BITS | {"target_loss": -19, "generations": 30}).run()
    assert len(set(results.values("bits", "rate=0.04", "generations"))) > 1
    curves = results.curves("bits", "rate=0.04", "best_loss")
    assert np.array_equal(curves[:, -1], results.values("bits", "rate=0.04", "loss"))


def test_whatever_an_observer_records_is_kept():
    @attrs.frozen
    class Notes(Observer):
        def observe(self, state, step):
            if step.generation:
                state.history[-1] |= {"one": np.int8(1), "ragged": np.arange(step.generation)}

    history = bits_study(recipe=BITS | {"observers": [Notes()]}).run().check().runs[0].history
    assert np.array_equal(history["one"], [np.nan, 1, 1, 1], equal_nan=True)
    assert history["ragged"].tolist() == [None, [0], [0, 1], [0, 1, 2]]


def test_a_maximised_score_is_shown_in_its_own_sign():
    recipe = BITS | {"generations": 25}
    results = bits_study(recipe=recipe, repeats=10, compare=["loss", "size"]).run()
    report = Report(results)
    score, size = report.comparisons
    assert (score.metric, score.verdict, size.verdict) == ("score", "worse", "no clear difference")
    assert score.low < score.difference < score.high < 0
    mean = report.summaries["bits", "rate=0.04"]["score"]["mean"]
    assert mean == -results.values("bits", "rate=0.04", "loss").mean() > 20


def test_unlike_losses_are_not_compared():
    grid = {"fitness.loss": ["squared", "absolute"]}
    report = Report(Study(problems=["quartic"], recipe=TINY, grid=grid, folds=5, repeats=1).run())
    assert report.comparisons[0].difference is report.overall[0].anova.p is None
    assert "losses are different measures" in str(report)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"problems": []}, "no problems"),
        ({"problems": "quartic"}, "must be a list"),
        ({"problems": ["quartic", "quartic"]}, "Two problems are called 'quartic'"),
        ({"problems": [3]}, "not 3"),
        ({"tables": ["absent.csv"]}, "absent.csv"),
        ({"repeats": 0}, "repeats must be a whole number of at least 1"),
        ({"repeats": 10**9}, "1,000,000 at most"),
        ({"folds": 1}, "folds must be"),
        ({"folds": 21}, "20 rows are too few for 21 folds"),
        ({"seed": -1}, "seed must be"),
        ({"baseline": "defalt"}, "Did you mean 'default'"),
        ({"compare": ["sise"]}, "Did you mean 'size'"),
        ({"compare": ["test_loss"]}, "with folds"),
        ({"metrics": {"loss": len}}, "has a 'loss' already"),
        ({"arms": {"a": 3}}, "The arm 'a' must be a table"),
        ({"arms": {"a": {"seed": 3}}}, "may not set the seed"),
        ({"arms": {"a": {"population": 1}}}, "a on quartic: A population of 1"),
        ({"grid": {"selection.size": 3}}, "needs a list"),
        ({"grid": {"selection.size": [2, 2]}}, "twice"),
        ({"grid": {"selection.size": [2.5]}}, "whole number"),
        ({"grid": {"selection.sise": [2]}}, "Did you mean 'size'"),
        ({"grid": {"selecton.size": [2]}}, "Did you mean 'selection'"),
        ({"grid": {"generations.size": [2]}}, "has no parameters"),
        ({"grid": {"population": range(2, 10**9)}}, "10,000 at most"),
        ({"grid": {"seed": [1, 2]}}, "may not set the seed"),
        ({"grid": {"problem": ["parity"]}}, "may not set the problem"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(settings, words, tmp_path):
    with pytest.raises(BudwoodError, match=re.escape(words)):
        Study(**{"problems": ["quartic"], "recipe": TINY} | settings).run(tmp_path / "out")
    assert not (tmp_path / "out").exists()
