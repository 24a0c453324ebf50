"""The evolution loop. It knows nothing of trees or tables."""

from collections.abc import Sequence

from budwood.arrays import Ints
from budwood.checkpoint import Checkpoint
from budwood.contracts import Observer
from budwood.recipe import Recipe
from budwood.result import Interrupted, Result
from budwood.run import Run
from budwood.state import Mating, State


def evolve(
    recipe: Recipe,
    *,
    rows: Ints | None = None,
    watchers: Sequence[Observer] = (),
    start: Checkpoint | None = None,
) -> Result:
    """Run a recipe, on all of its problem's rows or on `rows`, from scratch or from `start`.

    `watchers` are observers that are no part of the experiment, such as a progress bar.
    Ctrl-C raises `Interrupted`, which holds the result so far.
    """
    run = Run(recipe if start is None else start.split_as_stored(recipe), rows)
    observers = *recipe.observers, *watchers
    for observer in observers:
        observer.start(run)
    state = _first_generation(run) if start is None else start.resumed_by(run)
    reason = run.record(state, watchers) if start is None else run.finished(state)
    try:
        while reason is None:
            state = _next_generation(run, state)
            reason = run.record(state, watchers)
    except KeyboardInterrupt:
        raise Interrupted(Result(run, run.last_whole_generation(), Interrupted.REASON)) from None
    finally:
        for observer in observers:
            observer.finish(state)
    return Result(run, state, reason)


def _first_generation(run: Run) -> State:
    programs = run.space.create(run.recipe.population_size, run.step("create"))
    population = run.evaluator.score(programs, run.step("fitness"))
    archive = run.recipe.best_of_run.update(None, population, run.held_out, run.step("best"))
    return State(population, archive, run.history, run.memories)


def _next_generation(run: Run, state: State) -> State:
    recipe, step, population = run.recipe, run.step, state.population
    varying = step("variation")

    plan = recipe.variation.plan(recipe.survival.children_wanted(population), varying)
    ranks = recipe.ranking.rank(population, step("ranking"))
    chosen = recipe.selection.select(population, ranks, plan.parents, step("selection"))
    parents = run.checked_parents(chosen, plan.parents, len(population))
    offspring = recipe.variation.apply(plan, population, parents, varying)
    run.check_made_by(recipe.variation, offspring.programs)
    children = run.evaluator.score_offspring(offspring, population, step("fitness"))
    survivors = recipe.survival.survive(population, children, step("survival"))
    run.check_made_by(recipe.survival, survivors.programs)
    archive = recipe.best_of_run.update(state.archive, survivors, run.held_out, step("best"))

    mating = Mating(population, ranks, parents)
    return State(survivors, archive, run.history, run.memories, mating=mating)
