"""Every sampler against its exact model, and what must hold for every scheme."""

import attrs
import numpy as np
import pytest
from scipy.stats import binomtest, chisquare

from budwood import BudwoodError, Ranking, Step, build, dense_ranks, evolve, installed
from budwood_tournament import Clustering, Standard, models, pressure
from budwood_tournament.laboratory import population_of_losses
from support import one_max, population_of

ALL = [o.item.name for o in installed().offers("selection") if o.package == "budwood-tournament"]
DISTINCT = ["no-replacement", "round-replacement", "fully-covered", "unbiased"]
MODELLED = [
    *(f"{name}:size={size}" for name in ("standard", *DISTINCT) for size in (1, 2, 3, 5)),
    *("probabilistic", "probabilistic:size=4,p=0.6", "probabilistic:size=3,weights=5,4,1"),
    *("fine-grained:size=2.4", "scheduled:size=1.5", "clustering:size=3"),
    *("clustering:size=3,by=genotype", "proportionate", "linear-ranking:pressure=1.5"),
]
POPULATIONS = {"ties": (4, 3, 2, 1), "no ties": (1,) * 10, "prime": (1, 7, 2, 9, 4)}
LEVEL = 1e-4


def select(scheme, losses, count, seed=0):
    population = population_of_losses(np.array(losses, float))
    ranks = dense_ranks(population.losses)
    return build("selection", scheme).select(population, ranks, count, Step(seed))


def goodness_of_fit(scheme, modelled, classes, count=30_000):
    """The p-value of each individual's wins, so that a bias among the tied shows too."""
    losses = np.arange(len(classes))[::-1].repeat(classes)
    wins = np.bincount(select(scheme, losses, count), minlength=len(losses))
    expected = count * modelled.model(np.array(classes), count).win_probability.repeat(classes)
    assert not wins[expected == 0].any()
    is_rare = (expected > 0) & (expected < 5)
    cells = [np.append(x[expected >= 5], x[is_rare].sum()) for x in (wins, expected)]
    return chisquare(*(x[cells[1] > 0] for x in cells)).pvalue


@pytest.mark.parametrize("classes", POPULATIONS.values(), ids=POPULATIONS)
@pytest.mark.parametrize("scheme", MODELLED)
def test_a_sampler_wins_as_its_model_says(scheme, classes):
    assert goodness_of_fit(scheme, build("selection", scheme), classes) > LEVEL


class TiesToTheLowestIndex(Standard):
    def select(self, population, ranks, count, step):
        return super().select(
            population, dense_ranks(ranks * 99 + np.arange(len(ranks))), count, step
        )


class SometimesOneShort(Standard):
    def entrants(self, individuals, count, step):
        entrants = super().entrants(individuals, count, step)
        entrants[0, ::5] = entrants[1, ::5]
        return entrants


@pytest.mark.parametrize(
    "biased", [TiesToTheLowestIndex(3), SometimesOneShort(3), "no-replacement:size=3"]
)
def test_a_biased_sampler_fails_the_same_test(biased):
    assert goodness_of_fit(biased, Standard(3), POPULATIONS["ties"]) < LEVEL


def agreement_over_generations(found, selected):
    """The least p-value of the classes' shares selected. Members are counted as one trial each."""
    trials = found.simulation.trials
    observed = np.rint(found.simulation.selected_at_least_once * trials).astype(int)
    return min(binomtest(k, trials, p).pvalue for k, p in zip(observed, selected, strict=True))


@pytest.mark.parametrize(
    ("scheme", "tournaments"),
    [
        *(("standard:size=3", 10), ("no-replacement:size=3", 10), ("fine-grained:size=2.4", 10)),
        *(("round-replacement:size=3", 10), ("round-replacement:size=2", 7)),
        *(("fully-covered:size=2", 10), ("unbiased:size=2", 10), ("unbiased:size=2", 14)),
    ],
)
@pytest.mark.parametrize("classes", ["ties", "no ties"])
def test_whole_generations_select_as_the_model_says(scheme, tournaments, classes):
    found = pressure(scheme, POPULATIONS[classes], tournaments, trials=1000)
    simulation = found.simulation
    assert agreement_over_generations(found, found.model.selected_at_least_once) > LEVEL
    assert (
        abs(simulation.loss_of_diversity - found.loss_of_diversity) < 4 * simulation.standard_error
    )
    assert simulation.never_sampled == pytest.approx(found.model.never_sampled, abs=0.012)


def test_rounds_are_told_apart_from_independent_tournaments():
    found = pressure("round-replacement:size=2", POPULATIONS["no ties"], trials=1000)
    independent = models.selected_at_least_once(found.win_probability, 10)
    assert agreement_over_generations(found, independent) < LEVEL


@pytest.mark.parametrize("name", DISTINCT)
def test_entrants_are_distinct_and_the_covering_schemes_cover(name):
    for individuals in (1, 2, 3, 7, 12, 30):
        for size in range(1, individuals + 1):
            scheme = build("selection", f"{name}:size={size}")
            entrants = scheme.entrants(individuals, 3 * individuals, Step(size))
            assert entrants.shape == (size, 3 * individuals)
            assert np.diff(np.sort(entrants, axis=0), axis=0).all()
            in_whole_rounds = name == "round-replacement" and individuals % size == 0
            if in_whole_rounds or name in ("fully-covered", "unbiased"):
                for batch in np.split(entrants, 3, axis=1):
                    assert np.bincount(batch.ravel()).tolist() == [size] * individuals


def test_rounds_sample_as_often_as_the_model_says():
    scheme = build("selection", "round-replacement:size=4")
    times = [np.sum(scheme.entrants(10, 7, Step(seed)) == 0) for seed in range(2000)]
    expected = 2000 * models.round_replacement_times_sampled(10, 4, 7)
    assert chisquare(np.bincount(times), expected).pvalue > LEVEL


def test_a_seed_gives_these_parents_on_any_processor():
    # The oracle is the definition: draw, and take the first of the best.
    losses = np.arange(300) % 7
    drawn = Step(0).rng.integers(300, size=(5, 400)).T
    assert select("standard", losses, 400).tolist() == [min(t, key=losses.item) for t in drawn]


def test_a_whole_mean_size_is_the_standard_scheme():
    assert (
        select("fine-grained:size=3", range(20), 50) == select(Standard(3), range(20), 50)
    ).all()


def test_a_schedule_raises_the_pressure_over_a_run():
    scheme = build("selection", "scheduled:size=2,final_size=6")
    sizes = [len(scheme.entrants(9, 9, Step(0, progress=done))) for done in (0, 0.5, 1)]
    assert sizes == [2, 4, 6]
    with pytest.raises(BudwoodError, match="generations or max_evaluations"):
        evolve(one_max(selection=scheme, generations=None, max_seconds=1))


def test_copies_of_one_program_enter_as_one_genotype():
    population = population_of([0, 1, 1]).take(np.array([0, 0, 0, 1, 2, 2]))
    ranks = dense_ranks(population.losses)
    wins = np.bincount(Clustering(2, "genotype").select(population, ranks, 27_000, Step(0)))
    assert chisquare(wins, [5000, 5000, 5000, 6000, 3000, 3000]).pvalue > LEVEL


@pytest.mark.parametrize(
    ("losses", "shares"),
    [
        ([1, 9], [5 / 6, 1 / 6]),
        ([0, 0], [0.5, 0.5]),
        ([-3, -1, 0], [0.75, 0.25, 0]),
        ([-1, 1], [0.75, 0.25]),
        ([-1e308, -1e308, np.inf], [0.5, 0.5, 0]),
        ([-1e308, 1e308], [1, 0]),
    ],
)
def test_proportionate_favours_the_lower_loss(losses, shares):
    wins = np.bincount(select("proportionate", losses, 10_000), minlength=len(losses))
    assert wins / 10_000 == pytest.approx(shares, abs=0.02)


@pytest.mark.parametrize("name", ALL)
class TestEveryScheme:
    @pytest.mark.parametrize("individuals", [1, 2, 3, 5, 7])
    def test_gives_the_parents_asked_for_or_refuses_early(self, name, individuals):
        if name in DISTINCT and individuals < 5:
            with pytest.raises(BudwoodError, match=f"size=5 .* population of {individuals}"):
                evolve(one_max(selection=name, population=individuals, generations=1))
            name = f"{name}:size={individuals}"
        for count in (0, 1, 2, individuals, 13):
            for losses in (range(individuals), [0] * individuals, [np.nan] * individuals):
                parents = select(name, losses, count)
                assert (parents.shape, parents.dtype.kind) == ((count,), "i")
                assert set(parents) <= set(range(individuals))

    def test_ranks_a_loss_that_is_not_finite_last(self, name):
        wins = np.bincount(
            select(name, [np.nan, 0, np.inf, 0, -np.inf, 0, 0, 0], 4000), minlength=8
        )
        assert wins[[0, 2, 4]].max() < 0.7 * wins[[1, 3, 5, 6, 7]].min()

    def test_repeats_under_a_seed(self, name):
        first, again, other = (select(name, np.arange(40) % 9, 99, seed) for seed in (1, 1, 2))
        assert first.tolist() == again.tolist() != other.tolist()

    def test_gives_parents_in_random_order(self, name):
        losses = np.arange(600) // 3
        order = np.corrcoef(np.arange(600), losses[select(name, losses, 600)])[0, 1]
        assert abs(order) < 0.17


@attrs.frozen
class FewestOnes(Ranking):
    def rank(self, population, step):
        return dense_ranks(-population.losses)


@pytest.mark.parametrize("name", sorted(set(ALL) - {"proportionate", "epsilon-lexicase"}))
def test_a_scheme_follows_the_ranking_on_any_representation(name):
    recipe = one_max(selection=name, survival="generational:elites=0")
    up, down = (evolve(r).state.population for r in (recipe, recipe.replace(ranking=FewestOnes())))
    assert -up.losses.mean() > 16 > 8 > -down.losses.mean()


@pytest.mark.parametrize(
    ("scheme", "cause"),
    [
        *(
            (f"{name}:size=0", "size")
            for name in ("standard", "clustering", "scheduled", *DISTINCT)
        ),
        ("fine-grained:size=0.5", "size"),
        ("standard:size=2.5", "whole number"),
        ("probabilistic:p=-0.1", "p of 'probabilistic'"),
        ("probabilistic:weights=1,-1", "weights"),
        ("probabilistic:weights=0,0", "weights"),
        ("probabilistic:weights=3,2,1", "size=2"),
        ("linear-ranking:pressure=3", "pressure"),
        ("clustering:by=genotyp", "genotype"),
        ("standard:size=1000000", "entrants"),
    ],
)
def test_a_bad_parameter_is_named(scheme, cause):
    with pytest.raises(BudwoodError, match=cause):
        select(scheme, [1, 2, 3], 1000)
