"""Lexicase, the fitness wrappers, restricted replacement and the observer."""

from collections import Counter
from itertools import permutations

import attrs
import numpy as np
import pytest
from scipy.stats import chisquare

from budwood import (
    BudwoodError,
    Cases,
    Evaluator,
    Fitness,
    Programs,
    Recipe,
    Scorer,
    Scores,
    Step,
    evolve,
)
from budwood_tournament import (
    CaseEquivalence,
    DownSampled,
    EpsilonLexicase,
    Restricted,
    Standard,
    pressure,
)
from support import Bits, CountOnes, one_max


@attrs.frozen(eq=False)
class Columns(Cases):
    kept: np.ndarray

    def __len__(self):
        return len(self.kept)

    def take(self, rows):
        return Columns(self.kept[rows])


@attrs.frozen(eq=False)
class Listed(Fitness):
    """A program's first node names its row of `errors`. It notes each evaluation that it makes."""

    errors: np.ndarray
    scored: list = attrs.field(factory=list)

    def bind(self, space, cases, threads):
        return ListedScorer(self, cases.kept)

    def population(self, wrapper=lambda fitness: fitness, sizes=None, generation=0):
        cases = Columns(np.arange(self.errors.shape[1]))
        sizes = sizes or [1] * len(self.errors)
        programs = Programs.of([row] * size for row, size in enumerate(sizes))
        evaluator = Evaluator(Bits(), wrapper(self).bind(Bits(), cases, 1), cases)
        return evaluator.score(programs, Step(0, generation=generation))


@attrs.frozen(eq=False)
class ListedScorer(Scorer):
    fitness: Listed
    cases: np.ndarray

    def score(self, programs, step):
        self.fitness.scored.append(([program[0] for program in programs], self.cases.tolist()))
        return Scores(self.outputs(programs).mean(axis=1))

    def outputs(self, programs):
        return self.fitness.errors[[program[0] for program in programs]][:, self.cases]

    def case_errors(self, programs, coefficients):
        return self.outputs(programs)


def lexicase_chances(errors, epsilon):
    deviations = np.median(np.abs(errors - np.median(errors, axis=0)), axis=0)
    chances, orders = np.zeros(len(errors)), list(permutations(range(errors.shape[1])))
    for order in orders:
        pool = np.arange(len(errors))
        for case in order:
            tolerance = deviations[case] if epsilon is None else epsilon
            pool = pool[errors[pool, case] <= errors[pool, case].min() + tolerance]
        chances[pool] += 1 / len(pool) / len(orders)
    return chances


@pytest.mark.parametrize("epsilon", [None, 0, 2.5])
@pytest.mark.parametrize("seed", range(3))
def test_lexicase_against_every_order_of_the_cases(epsilon, seed):
    rng = np.random.default_rng(seed)
    trade_offs = rng.permuted(np.tile([0.0, 2, 4, 6], (12, 1)), axis=1) + rng.integers(
        3, size=(12, 4)
    )
    errors = trade_offs[rng.integers(12, size=18)]
    parents = EpsilonLexicase(epsilon).select(Listed(errors).population(), None, 20_000, Step(0))
    wins, chances = np.bincount(parents, minlength=18), lexicase_chances(errors, epsilon)
    assert not wins[chances == 0].any()
    assert (chances > 0).sum() > 1
    assert chisquare(wins[chances > 0], 20_000 * chances[chances > 0]).pvalue > 1e-4


def test_lexicase_passes_over_a_specialist_that_fails_elsewhere():
    population = Listed(np.array([[0, np.nan], [5, 5]])).population()
    assert set(EpsilonLexicase().select(population, None, 50, Step(0))) == {1}


def test_down_sampled_lexicase_judges_by_the_sample_that_scored_the_population():
    fitness = Listed(1 - np.eye(20))
    population = fitness.population(lambda inner: DownSampled(inner, 0.2), generation=3)
    parents = EpsilonLexicase(0).select(population, None, 200, Step(0, generation=4))
    assert set(parents) == set(fitness.scored[0][1])


def test_each_generation_has_a_sample_of_its_own():
    fitness = Listed(np.random.default_rng(0).random((6, 50)))
    for generation in range(2):
        population = fitness.population(DownSampled, generation=generation)
        sample = fitness.scored[-1][1]
        assert len(set(sample)) == 5
        assert population.losses == pytest.approx(fitness.errors[:, sample].mean(axis=1))
        assert (population.exact, population.evaluator.work.effort) == (False, 6 * 5)
    assert fitness.scored[0][1] != sample
    assert population.rescored(Step(0)).losses == pytest.approx(fitness.errors.mean(axis=1))


def test_only_the_smallest_of_each_cluster_is_evaluated():
    behaviours = np.vstack((np.arange(90.0).reshape(3, 30), np.full(30, np.nan)))
    fitness = Listed(behaviours[[0, 1, 0, 1, 0, 2, 3, 3]])
    population = fitness.population(CaseEquivalence, sizes=[3, 1, 2, 4, 5, 6, 1, 1])
    ((evaluated, cases),) = fitness.scored
    assert (sorted(evaluated), len(cases)) == ([1, 2, 5, 6], 30)
    assert population.losses.tolist() == [14.5, 44.5, 14.5, 44.5, 14.5, 74.5, np.inf, np.inf]
    work = population.evaluator.work
    assert (work.evaluations, work.effort) == (4, 23 * 3 + 10 * 30)

    exact = population.take(np.array([5, 0, 1])).rescored(Step(0))
    assert (exact.losses.tolist(), exact.sizes.tolist()) == ([74.5, 14.5, 44.5], [6, 3, 1])
    assert (fitness.scored[-1][0], work.evaluations) == ([0], 5)  # the others were representatives


def test_patience_decides_how_long_a_difference_is_looked_for():
    errors = np.zeros((2, 200))
    errors[1, 77] = 200
    hasty, patient = (
        Listed(errors).population(lambda inner, cases=cases: CaseEquivalence(inner, cases))
        for cases in (2, 200)
    )
    assert (hasty.losses.tolist(), patient.losses.tolist()) == ([0, 0], [0, 1])
    assert hasty.rescored(Step(0)).losses.tolist() == [0, 1]


def regression(**settings):
    given = {"population": 200, "generations": 8, "target_loss": None, "seed": 1, "threads": 1}
    return Recipe(given, problem="quartic:rows=200", **settings)


ESTIMATING = [
    {"fitness": "case-equivalence", "selection": "clustering:by=fitness-cases"},
    {"fitness": "down-sampled", "selection": "epsilon-lexicase"},
    {"fitness": "down-sampled:fitness=(outputs:linear_scaling=true)", "survival": "restricted"},
]


@pytest.mark.parametrize("settings", ESTIMATING, ids=lambda settings: settings["fitness"])
def test_a_run_on_estimates_reports_an_exact_loss_and_resumes(settings):
    recipe = regression(**settings)
    result = evolve(recipe)
    assert result.loss == pytest.approx(result.loss_on(np.arange(200)), rel=1e-4)
    assert result.loss < result.history[0]["best_loss"]
    assert Recipe(recipe.to_data()) == recipe
    resumed = evolve(recipe, start=evolve(recipe.replace(generations=4)).checkpoint())
    assert resumed.state.population.losses.tolist() == result.state.population.losses.tolist()


@pytest.mark.parametrize("problem", ["parity:bits=6", "multiplexer"])
def test_case_equivalence_saves_work_where_many_programs_agree(problem):
    plain = Recipe(problem=problem, selection="clustering", population=300, generations=15, seed=1)
    full, saving = (evolve(r).history[-1] for r in (plain, plain.replace(**ESTIMATING[0])))
    assert saving["evaluations"] < 0.7 * full["evaluations"]
    assert saving["effort"] < full["effort"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"selection": "epsilon-lexicase"}, "errors by case"),
        ({"selection": "clustering:by=fitness-cases"}, "case-equivalence"),
        ({"fitness": CaseEquivalence(one_max().fitness)}, "outputs by case"),
    ],
)
def test_a_pairing_that_cannot_work_is_refused_before_the_run(settings, cause):
    with pytest.raises(BudwoodError, match=cause):
        evolve(one_max(generations=1, **settings))


def bits(*texts):
    programs = Programs.of([list(map(int, text)) for text in texts])
    return Evaluator(Bits(), CountOnes(), Cases()).score(programs, Step(0))


@pytest.mark.parametrize(
    ("children", "survivors"),
    [
        (["110001", "000001"], ["110001", "000111"]),  # fitter than its nearest, and less fit
        (["001011"], ["110000", "000111"]),  # only as fit
        (["110001", "111001", "001111"], ["111001", "001111"]),  # two claim one place
    ],
)
def test_a_child_replaces_only_its_nearest_and_only_if_fitter(children, survivors):
    after = Restricted().survive(bits("110000", "000111"), bits(*children), Step(0))
    assert [after.text(index) for index in range(2)] == survivors


def test_equally_near_individuals_are_replaced_equally_often():
    before, child = bits("100", "010", "001"), bits("111")
    taken = Counter(
        Restricted().survive(before, child, Step(s)).losses.argmin() for s in range(300)
    )
    assert chisquare([taken[place] for place in range(3)]).pvalue > 1e-4


class FarFromHalf(CountOnes):
    def score(self, programs, step):
        return Scores(-np.abs(super().score(programs, step).losses + 12))


class TwoPeaks(Fitness):
    def bind(self, space, cases, threads):
        return FarFromHalf()


def test_restricted_replacement_climbs_both_peaks_where_generations_keep_one():
    peaks = {}
    for survival, size in (("restricted", 1), ("generational", 5)):
        recipe = one_max(fitness=TwoPeaks(), survival=survival, selection=Standard(size))
        result = evolve(recipe.replace(generations=60))
        assert (np.diff([record["lowest_loss"] for record in result.history]) <= 0).all()
        ones = np.array([program.sum() for program in result.state.population.programs])
        peaks[survival] = int(ones.min() <= 3) + int(ones.max() >= 21)
    assert peaks == {"restricted": 2, "generational": 1}


def test_the_observer_measures_what_was_really_selected():
    recipe = one_max(selection="standard:size=2", population=300, observers="selection-pressure")
    result = evolve(recipe)
    first, *later = result.history
    population, _, parents = result.state.mating
    gain = (population.losses.mean() - population.losses[parents].mean()) / population.losses.std()
    assert first["loss_of_diversity"] is None
    assert later[-1]["loss_of_diversity"] == pytest.approx(1 - len(set(parents)) / 300)
    assert later[-1]["selection_intensity"] == pytest.approx(gain)
    assert later[-1]["distinct_ranks"] == len(set(population.losses))
    # The better of two lies at two thirds on average.
    assert np.mean([r["parent_quantile"] for r in later]) == pytest.approx(2 / 3, abs=0.02)
    expected = pressure("standard:size=2", [1] * 300, 299, trials=2).loss_of_diversity
    assert np.mean([r["loss_of_diversity"] for r in later]) == pytest.approx(expected, abs=0.02)
