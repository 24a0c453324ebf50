import math
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from budwood import BudwoodError, Recipe, Step, build, evolve
from budwood_parsimony import direct_buckets, ratio_buckets
from support import one_max, population_of

RANKINGS = ("lexicographic", "direct-buckets", "ratio-buckets")
PROBLEMS = ("quartic", "multiplexer:address_bits=2")
LOSSES = -np.array([1.0, 2, 3, 3, 4, 5, 6, 7, 8, 9])
INDIVIDUALS = st.lists(st.tuples(st.integers(-6, 6), st.integers(1, 9)), min_size=1, max_size=30)


def ranks_of(ranking, losses, sizes):
    return build("ranking", ranking).rank(population_of(losses, sizes), Step(0)).tolist()


def buckets_by_hand(losses, capacity):
    waiting, bucket_of = sorted(losses, reverse=True), {}
    while waiting:
        best = waiting[: capacity(len(waiting))][-1]
        bucket_of |= dict.fromkeys((x for x in waiting if x >= best), len(set(bucket_of.values())))
        waiting = [x for x in waiting if x < best]
    return [bucket_of[loss] for loss in losses]


def ranks_by_hand(keys):
    return [sorted(set(keys)).index(key) for key in keys]


def test_the_buckets_of_a_worked_example():
    assert direct_buckets(LOSSES, 4).tolist() == [0, 0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert ratio_buckets(LOSSES, 2).tolist() == [0, 0, 0, 0, 0, 1, 1, 1, 2, 3]


def test_lexicographic_tournaments_of_two_select_as_enumeration_says():
    population = population_of([-1, -2, -2, -2], [3, 9, 5, 5])
    ranks = build("ranking", "lexicographic").rank(population, Step(0))
    winners = build("selection", "standard:size=2").select(population, ranks, 200_000, Step(0))
    assert np.bincount(winners) / 200_000 == pytest.approx(np.array([1, 3, 6, 6]) / 16, abs=0.005)


@given(INDIVIDUALS, st.integers(1, 40), st.sampled_from([2, 2.5, 3, 50]))
def test_rankings_agree_with_plain_sorting(individuals, count, ratio):
    losses, sizes = zip(*individuals, strict=True)
    assert ranks_of("lexicographic", losses, sizes) == ranks_by_hand(individuals)
    for ranking, capacity in (
        (f"direct-buckets:buckets={count}", lambda _: math.ceil(len(losses) / count)),
        (f"ratio-buckets:ratio={ratio}", lambda remaining: math.ceil(remaining / ratio)),
    ):
        keys = [
            (-b, size) for b, size in zip(buckets_by_hand(losses, capacity), sizes, strict=True)
        ]
        assert ranks_of(ranking, losses, sizes) == ranks_by_hand(keys)


@pytest.mark.parametrize("ranking", [*RANKINGS, "direct-buckets:buckets=1"])
def test_a_loss_that_is_not_finite_ranks_last_however_small_the_program(ranking):
    ranks = ranks_of(ranking, [np.inf, 3, 2, 1], [1, 9, 9, 9])
    assert ranks[0] > max(ranks[1:])
    assert ranks_of(ranking, [np.inf, np.inf], [2, 1]) == [1, 0]


@pytest.mark.parametrize("spec", ["direct-buckets:buckets=0", "ratio-buckets:ratio=1"])
def test_parameters_out_of_range_are_refused(spec):
    with pytest.raises(BudwoodError, match="must be at least"):
        build("ranking", spec)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_in_a_real_run_size_breaks_the_ties(problem):
    recipe = Recipe(
        problem=problem, ranking="lexicographic", generations=3, target_loss=None, seed=0
    )
    population, ranks, _ = evolve(recipe).state.mating
    assert ranks.tolist() == ranks_by_hand([*zip(population.losses, population.sizes, strict=True)])
    assert ranks.max() + 1 > len(set(population.losses))


@cache
def mean_size(problem, ranking):
    settings = {"population": 200, "generations": 40, "target_loss": None, "ranking": ranking}
    runs = (evolve(Recipe(settings, problem=problem, seed=seed)) for seed in range(60))
    return np.mean([run.history[-1]["mean_size"] for run in runs])


# In regression so few losses tie that lexicographic ranking does not shrink the programs.
@pytest.mark.parametrize(
    ("problem", "ranking"), [*product(PROBLEMS, RANKINGS[1:]), (PROBLEMS[1], "lexicographic")]
)
def test_programs_end_smaller_than_without_parsimony(problem, ranking):
    assert mean_size(problem, ranking) < 0.8 * mean_size(problem, "loss")


@pytest.mark.parametrize("ranking", RANKINGS)
def test_any_representation_will_do(ranking):
    assert evolve(one_max(ranking=ranking)).loss <= -21
