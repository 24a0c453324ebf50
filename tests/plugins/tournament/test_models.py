"""The models against published values, and against enumeration in exact arithmetic."""

import math
from fractions import Fraction
from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy.stats import binom

from budwood import BudwoodError
from budwood_tournament import models as m
from budwood_tournament import pressure

S = (4, 3, 2, 1)
DISTINCT = [1 / 120, 31 / 360, 49 / 240, 3 / 10]


def exact_loss(scheme, classes, tournaments=None):
    found = pressure(scheme, classes, tournaments, trials=2)
    assert "loss_of_diversity" in found.exact
    return found.loss_of_diversity


REFERENCE_VALUES = {
    "equation 1": (lambda: m.rank_win_probability(50, 7, 1), 0.1318744668),
    "equation 2": (lambda: m.class_win_probability(S, 3), [0.064, 0.279, 0.386, 0.271]),
    "equation 2, each": (lambda: m.win_probability(S, 3), [0.016, 0.093, 0.193, 0.271]),
    "equation 3": (lambda: m.expected_never_sampled(500, 2, 500), 67.53226122),
    "equation 4": (lambda: m.sampled_at_least_once(50, 4, 25), 0.8673804441),
    "equation 5": (
        lambda: m.selected_at_least_once(m.win_probability(S, 3), 10),
        [0.1489580182, 0.6232329883, 0.8828518736, 0.9576088417],
    ),
    "equation 6": (lambda: m.entry_probability(10, 3), 0.3),
    "equation 7, one tournament": (lambda: m.no_replacement_win_probability(S, 3), DISTINCT),
    "equation 7": (
        lambda: m.selected_at_least_once(m.no_replacement_win_probability(S, 3), 10),
        [0.0802767751, 0.5936184599, 0.8980889549, 0.9717524751],
    ),
    "equation 8": (lambda: m.round_replacement_win_probability(S, 3), DISTINCT),
    "rounds, selected": (
        lambda: m.round_replacement_selected_at_least_once(S, 3, 10),
        [0.08086445312, 0.6271624212, 0.9536940023, 0.9993],
    ),
    "rounds, never sampled": (lambda: m.round_replacement_never_sampled(10, 3, 10), 7e-4),
    "loss of diversity": (
        lambda: [
            exact_loss(f"{name}:size=2", [1] * 50)
            for name in ("standard", "no-replacement", "round-replacement", "unbiased")
        ],
        [0.4290445299, 0.4318495647, 33 / 98, 0.3366666667],
    ),
    "duplicates": (lambda: m.duplicate_probability(200, 7), 0.1007158655),
    "probabilistic": (
        lambda: m.probabilistic_win_probability(S, (0.75, 0.25)),
        [7 / 100, 21 / 200, 13 / 100, 29 / 200],
    ),
    "polynomial": (
        lambda: m.polynomial_ranking(10, (0.5, 0.4, 0.1)),
        [191 / 1250, -27 / 5000, -3 / 5000],
    ),
    "linear": (lambda: m.linear_ranking_probability([1] * 5, 1.5), [0.1, 0.15, 0.2, 0.25, 0.3]),
    "fine-grained": (
        lambda: m.fine_grained_win_probability(S, 2.4, 10),
        [19 / 625, 129 / 1250, 433 / 2500, 139 / 625],
    ),
    "clustering": (
        lambda: m.clustering_win_probability(S, 3),
        [1 / 256, 7 / 192, 19 / 128, 37 / 64],
    ),
    "proportionate": (lambda: m.proportionate_probability([0, 1, 3]), [4 / 7, 2 / 7, 1 / 7]),
    "intensity": (
        lambda: [m.normal_selection_intensity(size) for size in (2, 4, 7)],
        [0.5641895835, 1.029375373, 1.352178376],
    ),
    "takeover": (lambda: m.approximate_takeover_time(500, 4), 5.80072385),
    "backward chaining": (lambda: m.backward_chaining_saving(2), 0.20318787),
}


@pytest.mark.parametrize("name", REFERENCE_VALUES)
def test_reference_value(name):
    compute, expected = REFERENCE_VALUES[name]
    assert compute() == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    ("distribution", "size", "losses"),
    [
        ("uniform", 2, (0.4282, 0.4317, 0.3376, 0.4282)),
        ("uniform", 4, (0.5584, 0.5686, 0.5452, 0.5584)),
        ("uniform", 7, (0.6689, 0.6865, 0.6808, 0.6689)),
        ("reversed-quadratic", 2, (0.4320, 0.4321, 0.3332, 0.6851)),
        ("reversed-quadratic", 4, (0.5609, 0.5611, 0.5341, 0.8345)),
        ("reversed-quadratic", 7, (0.6705, 0.6708, 0.6619, 0.9134)),
        ("quadratic", 2, (0.4321, 0.4322, 0.3332, 0.3909)),
        ("quadratic", 4, (0.5606, 0.5608, 0.5337, 0.3847)),
        ("quadratic", 7, (0.6695, 0.6698, 0.6610, 0.4631)),
    ],
)
def test_loss_of_diversity_by_distribution(distribution, size, losses):
    classes = m.rank_distribution(distribution)
    schemes = ("standard", "no-replacement", "round-replacement", "clustering")
    found = [exact_loss(f"{name}:size={size}", classes) for name in schemes]
    assert found == pytest.approx(losses, abs=5e-5)


@pytest.mark.parametrize(
    ("size", "never_sampled", "never_selected"),
    [
        (2, (0.132620, 0.048296, 0.017588), (0.429045, 0.314118, 0.243450)),
        (4, (0.017588, 0.002333, 0.000309), (0.558961, 0.489806, 0.445403)),
        (7, (0.000849, 0.000025, 0.000001), (0.669323, 0.625980, 0.596853)),
    ],
)
def test_gathercoles_expectations(size, never_sampled, never_selected):
    found = [pressure(f"standard:size={size}", [1] * 50, y, trials=2) for y in (50, 75, 100)]
    assert [f.never_sampled for f in found] == pytest.approx(never_sampled, abs=5e-7)
    assert [f.loss_of_diversity for f in found] == pytest.approx(never_selected, abs=5e-7)


@pytest.mark.parametrize(
    ("size", "chances", "least"),
    [
        (2, (0.0200, 0.0100, 0.0050, 0.0020), [10, 20, 100]),
        (4, (0.1156, 0.0589, 0.0297, 0.0120), [59, 119, 599]),
        (7, (0.3556, 0.1932, 0.1007, 0.0413), [202, 412, 2092]),
    ],
)
def test_duplicates(size, chances, least):
    found = [m.duplicate_probability(individuals, size) for individuals in (50, 100, 200, 500)]
    assert found == pytest.approx(chances, abs=5e-5)
    assert [m.least_population_without_duplicates(size, c) for c in (0.9, 0.95, 0.99)] == least
    assert m.duplicate_probability(size - 1, size) == 1


@pytest.mark.parametrize(
    ("size", "probability", "generations", "approximation", "continuous_loss", "saving"),
    [
        (2, 0.7988, 9.63, 8.85, 0.25, 0.203),
        (4, 0.9806, 5.11, 4.42, 0.472, 0.0198),
        (7, 0.9991, 3.83, 3.15, 0.620, 0.00092),
    ],
)
def test_measures_of_pressure(
    size, probability, generations, approximation, continuous_loss, saving
):
    assert m.finite_takeover(100, size).probability == pytest.approx(probability, abs=5e-5)
    assert m.finite_takeover(100, size).generations == pytest.approx(generations, abs=5e-3)
    assert m.approximate_takeover_time(100, size) == pytest.approx(approximation, abs=5e-3)
    assert (1 - 1 / 100) ** size ** m.takeover_time(100, size) == pytest.approx(1 / 100)
    assert m.continuous_loss_of_diversity(size) == pytest.approx(continuous_loss, abs=5e-4)
    assert m.backward_chaining_saving(size) == pytest.approx(saving, rel=5e-3)
    exact = m.normal_selection_intensity(size)
    assert m.approximate_selection_intensity(size) == pytest.approx(exact, rel=0.022)


def test_backward_chaining_with_crossover_and_over_few_generations():
    assert m.backward_chaining_saving(2, 0.9, children=2) == pytest.approx(0.145, abs=5e-4)
    assert m.backward_chaining_saving(2, 0.9, children=1) == pytest.approx(0.025, abs=5e-4)
    assert m.backward_chaining_saving(2, generations=2) == pytest.approx(math.exp(-2) / 2)


def test_rounds_cover_evenly_only_if_the_size_divides_the_population():
    assert m.round_replacement_times_sampled(50, 4, 50)[4] == pytest.approx(0.736, abs=5e-4)
    assert m.round_replacement_times_sampled(50, 5, 50)[5] == 1
    whole_rounds = m.round_replacement_times_sampled(50, 4, 120)
    assert whole_rounds == pytest.approx(binom.pmf(range(12), 10, 0.96))


def test_duplicates_seldom_change_the_winner():
    gaps = m.win_probability([1] * 200, 7) - m.no_replacement_win_probability([1] * 200, 7)
    assert np.abs(gaps).sum() / 2 == pytest.approx(0.006, abs=5e-4)


def test_frequency_surface_and_intensity():
    chances = m.win_probability((1, 1), 2)
    assert m.selection_frequency(chances, 8) == pytest.approx([2, 6])
    surface = m.selection_probability_surface(chances, range(3))
    assert surface == pytest.approx(np.array([[0, 0], [1 / 4, 3 / 4], [7 / 16, 15 / 16]]))
    assert m.selection_intensity([1e200, 0, np.inf], [*chances, 1]) == pytest.approx(0.5)
    assert m.selection_intensity([1, 0], [0, 1], members=[4, 1]) == pytest.approx(2)
    assert math.isnan(m.selection_intensity([3, 3], [1, 1]))


def enumerated(classes, tournaments, weights):
    """The chance of one member of each class, when place i of a tournament wins with weights[i]."""
    fitness, wins = np.arange(len(classes)).repeat(classes), np.zeros(len(classes))
    for entrants in tournaments:
        for weight, value in zip(
            weights, sorted(fitness[list(entrants)], reverse=True), strict=False
        ):
            wins[value] += weight
    return wins / wins.sum() / classes


@pytest.mark.parametrize("classes", [(1, 1, 1, 1, 1), (2, 1, 3), (1, 4), (5,)])
@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_win_probabilities_against_every_possible_tournament(classes, size):
    everyone = range(sum(classes))
    drawn, weights = list(product(everyone, repeat=size)), np.arange(1, size + 1) ** 2.0
    distinct = enumerated(classes, combinations(everyone, size), [1])
    assert m.win_probability(classes, size) == pytest.approx(enumerated(classes, drawn, [1]))
    assert m.no_replacement_win_probability(classes, size) == pytest.approx(distinct)
    assert m.round_replacement_win_probability(classes, size) == pytest.approx(distinct)
    probabilistic = m.probabilistic_win_probability(classes, weights / weights.sum())
    assert probabilistic == pytest.approx(enumerated(classes, drawn, weights))


def test_the_polynomial_ranking_is_the_probabilistic_tournament():
    weights = (0.4, 0.3, 0.0, 0.2, 0.1)
    by_rank = np.polynomial.Polynomial(m.polynomial_ranking(9, weights))(np.arange(9, 0, -1))
    assert by_rank == pytest.approx(m.probabilistic_win_probability([1] * 9, weights))


@pytest.mark.parametrize("classes", [(1, 1), (2, 1), (1, 1, 1, 1), (2, 2, 1)])
def test_unbiased_pairs_against_every_derangement_and_cut(classes):
    fitness = np.arange(len(classes)).repeat(classes)
    everyone = range(len(fitness))
    derangements = [p for p in permutations(everyone) if all(p[i] != i for i in everyone)]
    loses = (1 + np.sign(fitness - fitness[:, None])) / 2
    for count in range(1, len(fitness) + 1):
        misses = [
            [
                math.prod(loses[one, i + rival[i] - one] for i in held if one in (i, rival[i]))
                for one in np.cumsum(classes) - 1
            ]
            for rival, held in product(derangements, combinations(everyone, count))
        ]
        found = m.unbiased_selected_at_least_once(classes, count)
        assert found == pytest.approx(1 - np.mean(misses, axis=0))


def test_the_models_keep_their_digits_at_a_million():
    n, size = 1_000_000, 7
    untied, places = np.ones(n, int), (1, 7, 8, 1000, n // 2, n - 1, n)
    standard = [Fraction(j**size - (j - 1) ** size, n**size) for j in places]
    distinct = [Fraction(math.comb(j - 1, size - 1), math.comb(n, size)) for j in places]
    for chances, exact in (
        (m.win_probability(untied, size), standard),
        (m.probabilistic_win_probability(untied, [1] + [0] * 6), standard),
        (m.no_replacement_win_probability(untied, size), distinct),
        (m.round_replacement_win_probability(untied, size), distinct),
    ):
        at_places = chances[np.array(places) - 1]
        assert at_places == pytest.approx(list(map(float, exact)), rel=1e-10, abs=0)
        assert chances.sum() == pytest.approx(1, rel=1e-10)
    assert m.selected_at_least_once(1e-42, n) == pytest.approx(1e-36, rel=1e-12, abs=0)
    assert m.expected_never_sampled(n, size, n) == pytest.approx(n * math.exp(-size), rel=1e-5)
    unbiased = m.unbiased_selected_at_least_once(untied, n)
    assert m.loss_of_diversity(untied, unbiased) == pytest.approx(1 / 3 + 1 / (6 * n), rel=1e-10)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: m.win_probability([], 2), "classes"),
        (lambda: m.win_probability([3, 0], 2), "classes"),
        (lambda: m.win_probability([1.5], 2), "classes"),
        (lambda: m.win_probability(S, 0), "size"),
        (lambda: m.no_replacement_win_probability(S, 11), "size=11"),
        (lambda: m.rank_win_probability(5, 2, 6), "rank"),
        (lambda: m.selected_at_least_once([0.5], -1), "tournaments"),
        (lambda: m.approximate_takeover_time(100, 1), "size"),
        (lambda: m.finite_takeover(10**6, 2), "2,000"),
        (lambda: m.backward_chaining_saving(2, crossover=-0.1), "crossover"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(BudwoodError, match=cause):
        call()
