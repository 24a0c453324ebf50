"""Plain functions as components, for a script or a notebook that has no package to offer them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood.arrays import Ints
from budwood.bound import Scorer, Scores, Space
from budwood.cases import Cases, Scaling
from budwood.component import Component
from budwood.contracts import Fitness, Problem, Selection
from budwood.errors import BudwoodError
from budwood.losses import Loss
from budwood.population import Population
from budwood.programs import Programs
from budwood.step import Step

_SIMULATIONS_TO_JUDGE_BY = 8


def adapted(kind: str, spec: Any) -> Any:
    """A plain function as a component of this kind. Anything else passes through."""
    adapter = {"selection": FunctionSelection, "fitness": Simulator, "loss": FunctionLoss}.get(kind)
    is_plain_function = callable(spec) and not isinstance(spec, type | Component)
    return adapter(spec) if adapter and is_plain_function else spec


def name_of(function: object) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _names(names: Any) -> tuple[str, ...]:
    return tuple(names.replace(",", " ").split() if isinstance(names, str) else names)


@attrs.frozen
class FunctionSelection(Selection):
    """A function `(ranks, count, rng)` that returns the indices of `count` parents."""

    name = "function"

    function: Callable[[Ints, int, Any], Any]

    def select(self, population: Population, ranks: Ints, count: int, step: Step) -> Ints:
        return np.asarray(self.function(ranks, count, step.rng))


@attrs.frozen
class FunctionLoss(Loss):
    """A function `(prediction, target)` of one row.

    For two classes it is given the probability of the second, and a target of 1 for that or else 0.
    """

    name = "function"

    function: Callable[[float, float], float]

    @property
    def measure(self) -> str:
        return f"mean {name_of(self.function).strip('<>')}"

    def value(self, score: float, target: float) -> float:
        return self.function(score, target)


@attrs.frozen
class Simulator(Fitness):
    """A function that takes one `Program` and returns its loss. It needs no problem.

    `inputs` names the variables that programs may read, if the recipe has no problem to name them.
    If the function is `noisy`, no score is kept: whatever survives is simulated again, and the best
    of the run is judged afresh in each generation, by the mean of several simulations.
    """

    function: Callable[..., float]
    inputs: tuple[str, ...] = attrs.field(default=(), converter=_names)
    noisy: bool | None = None

    def bind(self, space: Space, cases: Cases, threads: int) -> Scorer:
        if len(cases) > 1:
            # It never sees the cases, so its training loss would pass for a held-out one.
            raise BudwoodError(
                f"The simulator {name_of(self.function)!r} brings its own cases. Name no problem, "
                "and give the variables as Simulator(function, inputs=...)."
            )
        return _EachProgram(self.function, space, bool(self.noisy))


class Program:
    """One program, as a simulator gets it: print it, read its `nodes`, or call it if it computes.

    A call takes a number for each input, in order, and gives NaN where the program is undefined.
    """

    def __init__(self, space: Space, programs: Programs, index: int = 0) -> None:
        self._space = space
        self._programs, self._index = programs, index

    @classmethod
    def best_of(cls, population: Population) -> Program:
        """The individual of lowest loss, as in `Program.best_of(result.best)`."""
        return cls(population.evaluator.space, population.programs, int(population.fittest(1)[0]))

    @property
    def nodes(self) -> NDArray[Any]:
        """A copy of the program as its representation stores it: for a bit string, the bits."""
        return self._programs[self._index].copy()

    def __str__(self) -> str:
        return self._space.text(self._programs, self._index)

    def __call__(self, *inputs: float) -> float:
        return self._function(*inputs)

    @cached_property
    def _function(self) -> Callable[..., float]:
        return self._space.function(self._programs, self._index)


class _EachProgram(Scorer):
    def __init__(self, function: Callable[[Program], float], space: Space, is_noisy: bool) -> None:
        self._function, self._space, self.is_noisy = function, space, is_noisy

    def score(self, programs: Programs, step: Step) -> Scores:
        each = (Program(self._space, programs, index) for index in range(len(programs)))
        return Scores(
            np.array([self._loss(program) for program in each], np.float64), exact=not self.is_noisy
        )

    def rescore(self, programs: Programs, step: Step) -> Scores:
        if not self.is_noisy:
            return self.score(programs, step)
        losses = [self.score(programs, step).losses for _ in range(_SIMULATIONS_TO_JUDGE_BY)]
        return Scores(np.mean(losses, axis=0), exact=False, evaluations=np.size(losses))

    def _loss(self, program: Program) -> float:
        loss = self._function(program)
        try:
            return float(loss)
        except TypeError, ValueError:
            raise BudwoodError(
                f"The simulator {name_of(self._function)!r} must return one number, not {loss!r}."
            ) from None


@attrs.frozen
class NoData(Problem):
    """The problem of a recipe whose fitness needs none: only the names of the inputs."""

    inputs: tuple[str, ...] = ()

    def cases(self, rows: Ints, training: Ints, scaling: Scaling) -> Cases:
        return _NamedInputs(self.inputs)


@attrs.frozen
class _NamedInputs(Cases):
    _inputs: tuple[str, ...]

    @property
    def inputs(self) -> tuple[str, ...]:
        return self._inputs
