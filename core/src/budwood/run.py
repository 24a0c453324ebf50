"""The set-up and the bookkeeping around the loop."""

import copy
import os
import time
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from budwood import budget
from budwood.arrays import Ints
from budwood.cases import Cases
from budwood.component import Component
from budwood.contracts import Observer, Sizing
from budwood.errors import BudwoodError
from budwood.population import Evaluator, Work
from budwood.programs import Programs
from budwood.recipe import Recipe
from budwood.state import State
from budwood.step import Step


class Run:
    """A recipe made ready: its cases split, its components bound, and its pairings checked.

    `rows` limits it to some of the problem's rows, such as the training part of a fold.
    """

    def __init__(self, recipe: Recipe, rows: Ints | None = None) -> None:
        self.recipe = recipe
        self.threads = recipe.threads or usable_cores()
        self.work = Work()
        self.history: list[dict[str, Any]] = []
        self.memories: dict[str, dict[str, Any]] = {}

        self.training_rows, self.held_out_rows = self._split(rows)
        training = self._cases(self.training_rows)
        self.space = recipe.representation.bind(recipe.primitives, training)
        self.evaluator = self._evaluator(training, self.work)
        self.held_out = None
        if len(self.held_out_rows):
            self.held_out = self._evaluator(self._cases(self.held_out_rows), self.work)

        if isinstance(recipe.population, Sizing):
            size = recipe.population.size(self.space, self.step("sizing"))
            self.recipe = recipe.replace(population=size)
        for component in self.recipe.components:
            component.check(self.recipe, self.evaluator)
        self._started = time.perf_counter()

    def step(self, name: str) -> Step:
        """The context for one step of the generation now being made."""
        generation = len(self.history)
        progress = budget.share_used(self.recipe, generation, self.work.evaluations)
        memory = self.memories.setdefault(name, {})
        return Step(self.recipe.seed, name, generation, progress, memory)

    def evaluator_for(self, rows: Ints) -> Evaluator:
        """An evaluator on other rows of the problem, scaled as the training rows were."""
        return self._evaluator(self._cases(rows), Work())

    def checked_parents(self, chosen: Any, wanted: int, among: int) -> Ints:
        """A selection's answer, made safe for compiled code, which checks no index."""
        parents = np.asarray(chosen)
        is_shaped = parents.shape == (wanted,) and parents.dtype.kind in "iu"
        if not (is_shaped and 0 <= parents.min(initial=0) <= parents.max(initial=0) < among):
            raise BudwoodError(
                f"The selection {self.recipe.selection.name!r} must return {wanted} whole numbers "
                f"from 0 to {among - 1}, but returned {np.array2string(parents, threshold=6)}."
            )
        return np.ascontiguousarray(parents, np.intp)

    def check_made_by(self, component: Component, programs: Programs) -> None:
        if not component.is_trusted:
            self.evaluator.check(programs, f"The component {component.name!r}")

    def adopt(self, earlier: State) -> State:
        """Take over an earlier run's state, so as to go on from where it stopped."""
        for population in (earlier.population, earlier.archive.members):
            self.evaluator.check(population.programs, "The checkpoint")
        state, last = earlier.bound_to(self.evaluator), earlier.history[-1]
        self.history, self.memories = state.history, state.memories
        self.work.evaluations, self.work.effort = last["evaluations"], last["effort"]
        self._started -= last["seconds"]
        self._settle(state)
        return state

    def record(self, state: State, watchers: Sequence[Observer]) -> str | None:
        """Write a generation into the history and show it around. Return any reason to stop."""
        observers = self.recipe.observers
        steps = [self.step(f"observer {index}") for index in range(len(observers) + bool(watchers))]
        population, archive = state.population, state.archive
        self.history.append(
            {
                "generation": len(self.history),
                "best_loss": float(archive.members.losses[archive.chosen]),
                "best_size": int(archive.members.sizes[archive.chosen]),
                "lowest_loss": float(population.losses.min()),
                "mean_size": int(population.sizes.sum()) / len(population),
                "evaluations": self.work.evaluations,
                "effort": self.work.effort,
                "seconds": time.perf_counter() - self._started,
            }
        )
        if self.held_out is not None:
            self.history[-1]["held_out_loss"] = float(archive.losses[archive.chosen])
        reasons = [o.observe(state, step) for o, step in zip(observers, steps, strict=False)]
        state.stopped_by = next(filter(None, reasons), None)
        self._settle(state)
        reasons = [watcher.observe(state, steps[-1]) for watcher in watchers]
        return next(filter(None, reasons), None) or self.finished(state)

    def finished(self, state: State) -> str | None:
        return state.stopped_by or budget.exhausted(self.recipe, self.history[-1])

    def last_whole_generation(self) -> State:
        """The state as it was last recorded, whatever a broken-off generation has changed."""
        state, generations, memories = self._settled
        return attrs.evolve(state, history=self.history[:generations], memories=memories)

    def _settle(self, state: State) -> None:
        memories = {name: copy.deepcopy(memory) for name, memory in self.memories.items() if memory}
        self._settled = state, len(self.history), memories

    def _split(self, rows: Ints | None) -> tuple[Ints, Ints]:
        strata = self.recipe.problem.strata()
        rows = np.arange(len(strata)) if rows is None else np.asarray(rows)
        step = self.step("hold out")
        is_held_out = self.recipe.choose_rows(
            rows, lambda distinct: self.recipe.best_of_run.hold_out(strata[distinct], step)
        )
        if is_held_out.all():
            raise BudwoodError("No cases are left to train on.")
        return rows[~is_held_out], rows[is_held_out]

    def _cases(self, rows: Ints) -> Cases:
        return self.recipe.problem.cases(rows, self.training_rows, self.recipe.scaling)

    def _evaluator(self, cases: Cases, work: Work) -> Evaluator:
        scorer = self.recipe.fitness.bind(self.space, cases, self.threads)
        return Evaluator(self.space, scorer, cases, work)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
