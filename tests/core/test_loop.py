import numpy as np
import pytest

from budwood import (
    BestOfRun,
    BudwoodError,
    Fitness,
    Observer,
    Offspring,
    Programs,
    Recipe,
    Scores,
    Selection,
    Sizing,
    build,
    evolve,
    pareto_front,
    stratified_sample,
)
from support import CountOnes, Flip, one_max, population_of


def without_seconds(history):
    return [{key: value for key, value in row.items() if key != "seconds"} for row in history]


def scoring(function, **fields):
    """A fitness whose `score` passes the true losses through a function."""

    class Altered(CountOnes):
        def score(self, programs, step):
            return Scores(function(self.rescore(programs, step).losses, step), **fields)

        def rescore(self, programs, step):
            return CountOnes().score(programs, step)

    class Wrapper(Fitness):
        def bind(self, space, cases, threads):
            return Altered()

    return Wrapper()


def test_a_bit_string_evolves_on_the_core_alone():
    result = evolve(one_max(generations=200, target_loss=-24))
    assert (result.program, result.stopped_by) == ("1" * 24, "target_loss")
    assert result.to_data()["score"] == 24


def test_the_seed_decides_everything():
    first, again, other = (evolve(one_max(seed=seed)).history for seed in (1, 1, 2))
    assert without_seconds(first) == without_seconds(again) != without_seconds(other)


def test_five_generations_and_five_more_equal_ten():
    halfway = evolve(one_max(generations=5))
    resumed = evolve(one_max(generations=10), start=halfway.checkpoint())
    unbroken = evolve(one_max(generations=10))
    assert without_seconds(resumed.history) == without_seconds(unbroken.history)
    assert resumed.program == unbroken.program
    assert len(halfway.history) == 5


def test_the_best_ever_is_returned_without_an_elite():
    result = evolve(one_max(population=3, variation=Flip(0.5), survival="generational:elites=0"))
    lowest = [row["lowest_loss"] for row in result.history]
    assert result.loss == min(lowest) < lowest[-1]


def test_an_elite_survives_a_mutation_that_always_fires():
    first = evolve(one_max(generations=1))
    second = evolve(one_max(generations=2, variation=Flip(1.0)))
    assert first.program in [second.state.population.text(i) for i in range(40)]


@pytest.mark.parametrize(
    ("budget", "generations"),
    [({"generations": 7}, 7), ({"max_evaluations": 100}, 3), ({"max_seconds": 1e-9}, 1)],
)
def test_each_budget_ends_a_run(budget, generations):
    result = evolve(one_max(**{"generations": None} | budget))
    assert (len(result.history), result.stopped_by) == (generations, *budget)
    assert result.history[-1]["evaluations"] == 40 + 39 * (generations - 1)
    assert result.history[-1]["effort"] == 24 * result.history[-1]["evaluations"]


def test_copies_are_not_scored_again_and_still_end_an_evaluation_budget():
    class Copy(Flip):
        def apply(self, plan, population, parents, step):
            return Offspring(population.programs.between(0, 0), parents)

    result = evolve(one_max(variation=Copy(), generations=None, max_evaluations=50))
    assert result.history[-1]["evaluations"] == 40


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_loss_that_is_not_finite_ranks_last(bad):
    result = evolve(one_max(fitness=scoring(lambda losses, _: np.where(losses < -14, bad, losses))))
    assert result.loss == -14
    assert not np.isnan(result.state.population.losses).any()


def test_an_estimate_is_never_reported_as_the_best():
    noisy = scoring(lambda losses, step: losses + step.rng.normal(0, 5, len(losses)), exact=False)
    result = evolve(one_max(fitness=noisy))
    assert result.loss == -result.program.count("1")


def test_coefficients_travel_with_their_individual():
    class Fitting(CountOnes):
        def score(self, programs, step):
            bits = programs.nodes.reshape(len(programs), -1)
            return Scores(super().score(programs, step).losses, bits.astype(float))

    class Fit(Fitness):
        def bind(self, space, cases, threads):
            return Fitting()

    state = evolve(one_max(fitness=Fit())).state
    for population in (state.population, state.archive.members):
        assert np.array_equal(population.coefficients.ravel(), population.programs.nodes)


def test_selection_is_called_once_a_generation_and_keeps_its_memory():
    class Counting(Selection):
        def select(self, population, ranks, count, step):
            step.memory.setdefault("calls", []).append((step.generation, step.progress, count))
            return np.zeros(count, int)

    calls = evolve(one_max(selection=Counting(), generations=3)).state.memories["selection"]
    assert calls == {"calls": [(1, 0.5, 39), (2, 1.0, 39)]}


@pytest.mark.parametrize("answer", [[0], [40] * 39, [-1] * 39, [0.0] * 39])
def test_a_selection_that_answers_wrongly_is_named(answer):
    class Faulty(Selection):
        def select(self, population, ranks, count, step):
            return answer

    with pytest.raises(BudwoodError, match="'faulty' must return 39 whole numbers"):
        evolve(one_max(selection=Faulty()))


def test_an_observer_records_and_stops():
    class Impatient(Observer):
        def observe(self, state, step):
            state.history[-1]["mated"] = state.mating is not None
            return "bored" if step.generation == 2 else None

    result = evolve(one_max(observers=[Impatient()]))
    assert result.stopped_by == "bored"
    assert [row["mated"] for row in result.history] == [False, True, True]


def test_a_sizing_rule_leaves_its_number_in_the_recipe():
    class Dozen(Sizing):
        def size(self, space, step):
            return 12

    result = evolve(one_max(population=Dozen()))
    assert result.recipe.population == len(result.state.population) == 12


def test_held_out_cases_reach_only_the_policy():
    lowest = build("best-of-run", "lowest-loss")

    class HalfOut(BestOfRun):
        def hold_out(self, strata, step):
            return np.arange(0, len(strata), 4)

        def update(self, archive, population, held_out, step):
            assert (len(held_out.cases), len(population.evaluator.cases)) == (5, 15)
            return lowest.update(archive, population, held_out, step)

    recipe = Recipe(problem="quartic", best_of_run=HalfOut(), generations=2)
    assert "held_out_loss" in evolve(recipe).history[-1]


def test_a_population_with_no_room_for_children_is_refused():
    with pytest.raises(BudwoodError, match="population of 1 with elites=1"):
        evolve(one_max(population=1))


def test_the_front_matches_its_definition():
    rng = np.random.default_rng(0)
    for _ in range(50):
        losses, sizes = rng.integers(6, size=30).astype(float), rng.integers(1, 8, size=30)
        points = set(zip(sizes, losses, strict=True))
        front = [
            p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)
        ]
        assert [(sizes[i], losses[i]) for i in pareto_front(losses, sizes)] == sorted(front)


def test_the_fittest_are_by_loss_then_size():
    assert population_of([2, 1, 1, np.inf, 1], [1, 9, 3, 1, 5]).fittest(4).tolist() == [2, 4, 1, 0]


def test_programs_take_and_join_like_lists():
    lists = [[1], [2, 3, 4], [5, 6]]
    programs = Programs.of(lists)
    mixed = programs.take(np.array([2, 2, 0])).join(programs.between(1, 3))
    assert [program.tolist() for program in mixed] == [[5, 6], [5, 6], [1], [2, 3, 4], [5, 6]]


def test_default_keys_and_distances():
    space = population_of([0]).evaluator.space
    left, right = Programs.of([[1, 2], [1, 2], [3]]), Programs.of([[1, 2], [1, 9, 9, 9], [4]])
    assert space.keys(left).tolist() == [0, 0, 1]
    assert space.distances(left, right).tolist() == [0, 0.75, 1]


def test_a_stratified_sample_takes_its_share_of_each_stratum_but_never_all():
    strata = np.repeat([0, 1, 2], [70, 29, 1])
    for share in (0.0, 0.2, 0.33, 0.99):
        taken = np.bincount(
            strata[stratified_sample(strata, share, np.random.default_rng(0))], minlength=3
        )
        assert np.all(np.abs(taken - share * np.array([70, 29, 1])) <= 1)
        assert np.all(taken < [70, 29, 1])


def test_an_objective_as_a_loss_or_as_a_negated_score_gives_the_same_program():
    zeros = scoring(lambda negated_ones, _: 24 + negated_ones)
    as_score, as_loss = (
        evolve(one_max(generations=6)),
        evolve(one_max(generations=6, fitness=zeros)),
    )
    assert (as_loss.program, as_loss.loss) == (as_score.program, 24 + as_score.loss)
