"""What a component of any kind must do, and the means to try it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood.checkpoint import Checkpoint
from budwood.component import Component, parameters_of, summary_of
from budwood.contracts import Observer
from budwood.errors import BudwoodError
from budwood.loop import evolve
from budwood.population import Population
from budwood.recipe import Recipe
from budwood.registry import installed
from budwood.result import Result
from budwood.run import Run
from budwood.specs import convert, to_data
from budwood.state import State
from budwood.step import Step
from budwood.testing import toy

_SMALL = {"population": 24, "generations": 6, "target_loss": None, "seed": 0, "threads": 1}


class Contract:
    """The tests that all components share."""

    kind: ClassVar[str]
    """The recipe's setting that holds the component."""

    component: Any
    """What to test, as a recipe would take it: a name with parameters, an object or a function."""

    settings: Mapping[str, Any] = {}
    """Other settings of the recipe, such as a problem that the component needs."""

    def recipe(self, **changes: Any) -> Recipe:
        """A small recipe with the component in it."""
        base = {} if self.kind == "problem" or "problem" in self.settings else toy.SETTINGS
        return Recipe(base, _SMALL, self.settings, {self.kind: component_of(self)}, changes)

    def built(self) -> Any:
        """The component as an object."""
        return getattr(self.recipe(), self.kind)

    def population(self, undefined: float = 0.0) -> Population:
        """A first generation, in which this share of the individuals has no finite loss."""
        run = Run(self.recipe())
        programs = run.space.create(run.recipe.population_size, run.step("create"))
        scored = run.evaluator.score(programs, run.step("fitness"), exactly=True)
        is_undefined = np.arange(len(scored)) < undefined * len(scored)
        return attrs.evolve(scored, losses=np.where(is_undefined, np.inf, scored.losses))

    def test_it_is_described(self) -> None:
        built = self.built()
        assert getattr(built, "summary", None) or summary_of(built), "Give it a docstring."

    def test_its_parameters_survive_as_json(self) -> None:
        built = self.built()
        for key, field in (
            parameters_of(type(built)).items() if isinstance(built, Component) else ()
        ):
            value = getattr(built, key)
            if not (isinstance(value, Component) or callable(value)):
                stored = json.loads(json.dumps(to_data(value), default=repr))
                again = convert(stored, field.type, key, installed())
                assert again == value, f"A stored recipe would not bring back {key}."

    def test_the_same_seed_gives_the_same_run(self) -> None:
        recipe = self.recipe()
        first, second = _outcome(evolve(recipe)), _outcome(evolve(recipe.replace(threads=2)))
        assert first == second, "Draw from step.rng alone, and keep state in step.memory alone."

    def test_a_run_resumes_from_a_checkpoint(self, tmp_path: Path) -> None:
        recipe, path = self.recipe(), tmp_path / "checkpoint.npz"
        evolve(recipe, watchers=[_StopHalfWay()]).checkpoint().save(path)
        resumed, whole = evolve(recipe, start=Checkpoint.load(path)), evolve(recipe)
        assert _outcome(resumed) == _outcome(whole), "step.memory holds arrays and JSON only."

    def test_tiny_populations_work_or_are_refused_at_the_start(self) -> None:
        for size in (1, 2, 3, 5, 7):
            no_elites = {"survival": "generational:elites=0"} if self.kind != "survival" else {}
            recipe = self.recipe(population=size, **no_elites)
            try:
                Run(recipe)
            except BudwoodError:
                continue
            assert len(evolve(recipe).state.population) == size


class _StopHalfWay(Observer):
    def observe(self, state: State, step: Step) -> str | None:
        return "half way" if state.generations == 3 else None


def component_of(contract: Any) -> Any:
    """A plain function in a class's body is the component itself, and no method."""
    component = contract.component
    return component.__func__ if getattr(component, "__self__", None) is contract else component


def _outcome(result: Result) -> tuple[Any, ...]:
    last = result.state.population
    history = [repr(record | {"seconds": 0}) for record in result.history]
    return result.program, history, [last.text(index) for index in range(len(last))]


def arrays_of(population: Population) -> list[NDArray[Any]]:
    programs = population.programs
    scores = population.losses, population.sizes, population.coefficients
    return [programs.nodes, programs.offsets, *scores]


@contextmanager
def untouched(*arrays: NDArray[Any]) -> Iterator[None]:
    """Fail if the block writes to any of these arrays."""
    before = [array.tobytes() for array in arrays]
    yield
    is_same = before == [array.tobytes() for array in arrays]
    assert is_same, "It wrote to an array that it was given. Work on a copy."


def assert_indices(indices: Any, among: int) -> None:
    assert np.asarray(indices).dtype.kind in "iu", "Indices must be whole numbers."
    assert all(0 <= index < among for index in indices), f"Indices must be from 0 to {among - 1}."
