import itertools
import math

import mpmath
import numpy as np
import pytest

import budwood_study as study
from budwood_study import Results, StoredRun, paired_t_test, vargha_delaney_a, wilcoxon_test
from budwood_study.analysis import compare
from plugins.study.probes import Rows, bits_study

# Student's (1908) hours of sleep gained under two drugs, with the results that textbooks print.
FIRST = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
SECOND = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])

TESTS = [
    study.student_t_test,
    study.paired_t_test,
    study.wilcoxon_test,
    study.anova,
    study.equal_variance_test,
]


def test_the_t_tests_and_anova_give_the_textbook_values():
    paired, pooled = study.paired_t_test(FIRST, SECOND), study.student_t_test(FIRST, SECOND)
    assert (paired.statistic, paired.p) == pytest.approx((-4.0621, 0.002833), rel=1e-3)
    assert paired.interval == pytest.approx((-2.4599, -0.7001), rel=1e-3)
    assert (pooled.statistic, pooled.p) == pytest.approx((-1.8608, 0.07919), rel=1e-3)
    assert pooled.interval == pytest.approx((-3.3639, 0.2039), rel=1e-3)
    assert study.anova(FIRST, SECOND)[:2] == pytest.approx((1.8608**2, 0.07919), rel=1e-3)


def test_the_corrected_t_test_follows_its_formula():
    differences = FIRST - SECOND
    t = differences.mean() / math.sqrt((1 / 10 + 1 / 9) * differences.var(ddof=1))
    p = float(mpmath.betainc(4.5, 0.5, 0, 9 / (9 + t * t), regularized=True))
    assert study.corrected_resampled_t_test(FIRST, SECOND, 1 / 9)[:2] == pytest.approx((t, p))


def test_equal_variance_is_anova_of_distances_from_the_median():
    distances = [abs(sample - np.median(sample)) for sample in (FIRST, 5 * SECOND)]
    found = study.equal_variance_test(FIRST, 5 * SECOND)
    assert found.p == pytest.approx(study.anova(*distances).p)
    assert found.p < 0.05


def test_wilcoxon_matches_enumeration_and_ranks_an_infinite_loss_last():
    a = np.array([1.0, 2, -3, 4, 5, 6, math.inf, math.inf, 0])
    b = np.array([0.0, 0, 0, 0, 0, 0, 0, math.inf, 0])
    sums = [np.dot(signs, range(1, 8)) for signs in itertools.product((0, 1), repeat=7)]
    assert study.wilcoxon_test(a, b).p == pytest.approx(2 * np.mean(np.array(sums) <= 3))
    assert study.paired_t_test(a, b) == study.Outcome(note="some values are not finite")


def test_the_effect_size_counts_pairs():
    wins = [(a > b) + (a == b) / 2 for a in FIRST for b in SECOND]
    assert study.vargha_delaney_a(FIRST, SECOND) == pytest.approx(np.mean(wins))


def test_holm_steps_down_and_never_reorders():
    assert study.holm([0.04, None, 0.01, 0.03, 0.6]) == pytest.approx([0.09, None, 0.04, 0.09, 0.6])


@pytest.mark.parametrize("test", TESTS)
def test_awkward_samples(test):
    few = test(FIRST[:4], SECOND[:4])
    assert few.p is None
    assert "too few runs" in few.note
    assert test(np.ones(8), np.ones(8)).p == 1
    assert test(FIRST * 2.0**700, SECOND * 2.0**700).p == pytest.approx(test(FIRST, SECOND).p)


def simulated(template, losses):
    """Results with the design of `template`, and other losses."""
    runs = [
        StoredRun(*run.trial, 0, "", "", {"loss": loss}, {}, {}, {})
        for run, loss in zip(template.runs, losses, strict=True)
    ]
    return Results(template.design, runs, [])


def test_identical_arms_differ_in_one_study_of_twenty_however_many_there_are():
    arms = {"a": {}, "b": {}, "c": {}, "d": {}}
    template = bits_study(grid=None, arms=arms, repeats=15, shared_seeds=False).run()
    rng, studies = np.random.default_rng(0), 600
    found = [compare(simulated(template, rng.normal(size=60))) for _ in range(studies)]
    corrected = np.mean([any(c.verdict != "no clear difference" for c in one) for one in found])
    uncorrected = np.mean([any(c.p_t < 0.05 for c in one) for one in found])
    assert 0.02 < corrected < 0.05 + 2 * math.sqrt(0.05 * 0.95 / studies) < uncorrected
    shifted = simulated(template, rng.normal(size=60) + np.repeat([0, 0, 0, 2], 15))
    assert compare(shifted)[-1].verdict == "worse"


def test_folds_are_compared_with_the_correction():
    results = bits_study(problems=[Rows()], folds=5, repeats=2).run()
    pairs = results.pairs("rows", "rate=0.5", "rate=0.04", "test_loss")
    corrected = study.corrected_resampled_t_test(*pairs, 1 / 4)
    assert compare(results)[0].p_t == corrected.p > study.paired_t_test(*pairs).p


def test_arms_that_differ_only_by_rounding_tie():
    a = np.random.default_rng(0).uniform(1, 2, 30)
    b = a * (1 + 1e-12)
    assert (wilcoxon_test(a, b).p, paired_t_test(a, b).p, vargha_delaney_a(a, b)) == (1, 1, 0.5)
    assert wilcoxon_test(a, a * (1 + 1e-6)).p < 0.001
