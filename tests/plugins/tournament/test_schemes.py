import numpy as np
import pytest
from scipy.stats import chisquare

from budwood import Step, dense_ranks
from budwood_tournament import Standard
from support import population_of


def test_standard_matches_the_exact_win_probabilities_with_ties():
    population = population_of([4, 4, 4, 4, 3, 3, 3, 2, 2, 1])
    exact = np.repeat([2 / 125, 93 / 1000, 193 / 1000, 271 / 1000], [4, 3, 2, 1])
    parents = Standard(3).select(population, dense_ranks(population.losses), 100_000, Step(0))
    assert chisquare(np.bincount(parents), exact * 100_000).pvalue > 0.001


@pytest.mark.parametrize("individuals", [1, 2, 3, 5, 7])
def test_a_tournament_may_be_larger_than_the_population(individuals):
    population = population_of(range(individuals))
    assert len(Standard(10).select(population, np.arange(individuals), 13, Step(0))) == 13
