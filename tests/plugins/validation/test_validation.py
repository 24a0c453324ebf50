import attrs
import numpy as np
import pytest

from budwood import (
    BudwoodError,
    Cases,
    Evaluator,
    Fitness,
    Observer,
    Problem,
    Recipe,
    Run,
    Scorer,
    Scores,
    State,
    Step,
    build,
    evolve,
)
from support import one_max

NOISY = "formula:expression=x^2+x,rows=60,noise=0.3"


@attrs.frozen(eq=False)
class Rows(Cases):
    rows: np.ndarray

    def __len__(self):
        return len(self.rows)


class Targets(Problem):
    """Ninety cases of two classes, each a string of bits to be like."""

    bits = np.random.default_rng(0).random((90, 24)) < 0.7

    def strata(self):
        return np.repeat([0, 1], [60, 30])

    def cases(self, rows, training, scaling):
        return Rows(rows)


def distances(programs, rows):
    return (programs.nodes.reshape(-1, 1, 24) != Targets.bits[rows]).mean(axis=(1, 2))


class Estimator(Scorer):
    """Estimates from five cases. Its coefficient says how many cases it was fitted on."""

    def __init__(self, rows):
        self.rows, self.tested = rows, []

    def score(self, programs, step):
        losses = distances(programs, step.rng.choice(self.rows, 5))
        return Scores(losses, np.full((len(programs), 1), 5.0), exact=False)

    def rescore(self, programs, step):
        return Scores(distances(programs, self.rows), np.full((len(programs), 1), len(self.rows)))

    def test(self, programs, coefficients, step):
        self.tested += coefficients.ravel().tolist()
        return distances(programs, self.rows)


class Estimated(Fitness):
    def bind(self, space, cases, threads):
        return Estimator(cases.rows)


class Keep(Observer):
    def __init__(self):
        self.populations = []

    def observe(self, state, step):
        self.populations.append(state.population)


def front_by_hand(population):
    points = set(zip(population.losses, population.sizes, strict=True))
    return {p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)}


def test_a_third_of_each_class_is_held_out_of_the_rows_given():
    rows = np.arange(15, 84)
    run = Run(one_max(problem=Targets(), fitness=Estimated(), best_of_run="validation"), rows)
    assert np.bincount(Targets().strata()[run.held_out_rows]).tolist() == [15, 8]
    assert sorted([*run.training_rows, *run.held_out_rows]) == rows.tolist()


@pytest.mark.parametrize(
    "settings",
    [
        {"problem": NOISY},
        {"problem": NOISY, "fitness": "outputs:linear_scaling=true"},
        {"problem": "multiplexer:address_bits=2"},
    ],
    ids=["regression", "coefficients", "boolean"],
)
def test_only_each_front_is_validated_and_its_best_is_returned(settings, monkeypatch):
    validated, test = [], Evaluator.test

    def spy(self, population, step):
        validated.append((population, test(self, population, step)))
        return validated[-1][1]

    monkeypatch.setattr(Evaluator, "test", spy)
    kept = Keep()
    sized = {"population": 80, "generations": 12, "target_loss": None, "seed": 1}
    result = evolve(Recipe(settings, sized, best_of_run="validation"), watchers=[kept])

    assert len(validated) == 12
    for population, (front, _) in zip(kept.populations, validated, strict=True):
        assert sorted(zip(front.losses, front.sizes, strict=True)) == sorted(
            front_by_hand(population)
        )
    best = min(
        pair for front, losses in validated for pair in zip(losses, front.sizes, strict=True)
    )
    assert (result.history[-1]["held_out_loss"], result.size) == best
    assert result.loss_on(result.run.held_out_rows) == best[0]
    assert result.loss_on(result.run.training_rows) == pytest.approx(result.loss, rel=1e-4)


def test_effort_counts_the_front_on_the_held_out_cases():
    kept = Keep()
    result = evolve(Recipe(problem=NOISY, generations=1, best_of_run="validation"), watchers=[kept])
    (population,) = kept.populations
    front_nodes = sum(size for _, size in front_by_hand(population))
    assert result.history[0]["effort"] == population.sizes.sum() * 40 + front_nodes * 20


def test_estimates_are_made_exact_before_they_are_validated():
    result = evolve(one_max(problem=Targets(), fitness=Estimated(), best_of_run="validation"))
    run, program = result.run, result.best.programs
    assert set(run.held_out.scorer.tested) == {60}
    assert result.loss == distances(program, run.training_rows)[0]
    assert result.history[-1]["held_out_loss"] == distances(program, run.held_out_rows)[0]


def test_a_program_undefined_in_training_does_not_win_on_the_held_out_cases():
    run = Run(Recipe(problem="formula:expression=x,rows=30", best_of_run="validation", seed=0))
    population = run.evaluator.score(run.space.parse("x", "x + x"), Step(0))
    undefined = attrs.evolve(population, losses=np.array([np.inf, 1.0]))
    archive = run.recipe.best_of_run.update(None, undefined, run.held_out, Step(0))
    assert archive.best.text(0) == "x + x"


def test_a_problem_with_nothing_to_hold_out_is_refused():
    with pytest.raises(BudwoodError, match="nothing to hold out"):
        evolve(one_max(best_of_run="validation"))


def stops_at(observer, held_out, training=None):
    history = []
    for generation, pair in enumerate(zip(held_out, training or held_out, strict=True)):
        history.append(dict(zip(("held_out_loss", "lowest_loss"), pair, strict=True)))
        if build("observer", observer).observe(State(None, None, history, {}), Step(0)):
            return generation
    return None


@pytest.mark.parametrize(
    ("options", "losses", "stop"),
    [
        ("patience=2", [5, 4, 4, 3, 3, 3, 2], 5),
        ("patience=2", [5, 4, 4, 3, 3, 2], None),
        ("patience=2,tolerance=0.1", [5, 4, 3.9, 3.8, 1], 3),
        ("patience=1,tolerance=0.1", [-10, -12, -12.5, -20], 2),
        ("patience=1", [np.inf, 1, 1], 2),
    ],
)
def test_a_stall_stops_the_run(options, losses, stop):
    assert stops_at(f"validation-stall:{options}", losses) == stop


@pytest.mark.parametrize(
    ("held_out", "training", "stop"),
    [
        ([4, 4, 4, 4, 4], [4, 3, 2, 2, 2], 3),
        ([4, 4, 4, 4, 4], [4, 3, 3, 3, 3], None),
        ([9, 8, 7, 6, 5], [1, 1, 1, 1, 1], None),
        ([-4, -4, -4, -4], [-5, -9, -9, -9], 2),
    ],
)
def test_a_lasting_gap_stops_the_run(held_out, training, stop):
    assert stops_at("validation-gap:gap=0.5,patience=2", held_out, training) == stop


@pytest.mark.parametrize("observer", ["validation-stall:patience=4", "validation-gap:gap=0.05"])
def test_stopping_from_the_command_line(observer, budwood):
    command = "run", "--problem", NOISY, "--generations", 200, "--observers", observer, "--seed", 0
    result = budwood(*command, "--best-of-run", "validation", "--json").json()
    assert result["stopped_by"] == observer.partition(":")[0]
    refused = budwood(*command)
    assert (refused.status, "needs held-out cases" in refused.err) == (2, True)
