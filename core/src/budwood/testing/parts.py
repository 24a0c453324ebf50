"""The contracts of what a run is set up from: problems, programs, primitives and scores."""

import itertools
import math
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np

from budwood.arrays import Floats
from budwood.contracts import Preset
from budwood.losses import Loss
from budwood.primitives import Function, Primitive, RandomConstant, Reduction
from budwood.programs import Programs
from budwood.registry import installed
from budwood.run import Run
from budwood.specs import build, build_primitives
from budwood.step import Step
from budwood.testing import toy
from budwood.testing.common import Contract, component_of, untouched


class RepresentationContract(Contract):
    kind = "representation"

    def test_it_creates_exactly_the_programs_asked_for(self) -> None:
        space = Run(self.recipe()).space
        for count in (1, 2, 25):
            programs = space.create(count, Step(0))
            assert len(programs) == count
            assert (programs.offsets[0], programs.offsets[-1]) == (0, len(programs.nodes))

    def test_a_program_is_the_same_wherever_it_stands(self) -> None:
        space = Run(self.recipe()).space
        programs, order = space.create(12, Step(0)), np.arange(12)[::-1]
        moved = programs.take(order)
        assert [space.text(moved, i) for i in order] == [space.text(programs, i) for i in range(12)]
        assert space.sizes(moved).tolist() == space.sizes(programs)[order].tolist()

    def test_only_the_same_programs_share_a_key(self) -> None:
        space = Run(self.recipe()).space
        programs = space.create(12, Step(0))
        keys = space.keys(programs.join(programs)).tolist()
        assert keys[:12] == keys[12:]
        assert len({(keys[i], space.text(programs, i)) for i in range(12)}) == len(set(keys))

    def test_distances_run_from_zero_to_one(self) -> None:
        space = Run(self.recipe()).space
        left, right = space.create(12, Step(0)), space.create(12, Step(1))
        assert space.distances(left, left).tolist() == [0] * 12
        assert all(0 <= distance <= 1 for distance in space.distances(left, right))

    def test_it_leaves_its_inputs_untouched(self) -> None:
        space = Run(self.recipe()).space
        programs = space.create(12, Step(0))
        with untouched(programs.nodes, programs.offsets):
            space.text(programs, 0)
            space.sizes(programs)
            space.keys(programs)
            space.distances(programs, programs)


class FitnessContract(Contract):
    kind = "fitness"

    penalised = False
    """True if the training loss includes a penalty, as for size, which a test leaves out."""

    def _fresh(self) -> tuple[Run, Programs]:
        run = Run(self.recipe())
        return run, run.space.create(12, Step(0))

    def test_it_gives_a_loss_for_each_program(self) -> None:
        run, programs = self._fresh()
        for count in (1, 2, 12):
            scores = run.evaluator.scorer.score(programs.between(0, count), Step(0))
            assert scores.losses.shape == (count,)
            assert scores.coefficients is None or len(scores.coefficients) == count

    def test_an_exact_loss_does_not_depend_on_the_other_programs(self) -> None:
        run, programs = self._fresh()

        def losses(some: Programs) -> Floats:
            return run.evaluator.score(some, Step(0), exactly=True).losses

        alone = [losses(programs.between(index, index + 1))[0] for index in range(12)]
        np.testing.assert_allclose(alone, losses(programs), rtol=1e-4)

    def test_testing_on_the_training_cases_gives_the_training_loss(self) -> None:
        population = self.population()
        tested = population.evaluator.test(population, Step(0))
        # A penalty may raise the training loss above the test's, but never lower it.
        found = np.maximum(tested, population.losses) if self.penalised else tested
        np.testing.assert_allclose(found, population.losses, rtol=1e-3)

    def test_it_leaves_its_inputs_untouched(self) -> None:
        run, programs = self._fresh()
        with untouched(programs.nodes, programs.offsets):
            run.evaluator.scorer.score(programs, Step(0))


class ProblemContract(Contract):
    kind = "problem"

    def test_it_gives_the_cases_asked_for(self) -> None:
        problem = self.built()
        rows = np.arange(len(problem.strata()))
        for some in (rows, rows[::2]):
            cases = problem.cases(some, rows, "none")
            assert (len(cases), len(cases.take(rows[:1]))) == (len(some), 1)


class PresetContract(Contract):
    """`settings` must name a problem that suits the preset."""

    kind = "preset"

    def built(self) -> Preset:
        preset: Preset = installed().find("preset", self.component)
        return preset


class SizingContract(Contract):
    kind = "population"

    def test_it_gives_a_whole_number_above_zero(self) -> None:
        space = Run(self.recipe(population=24)).space
        size = self.built().size(space, Step(0))
        assert isinstance(size, Integral)
        assert int(size) > 0


class PrimitiveContract:
    """For a primitive or a set of them, as plain Python: no engine is needed."""

    component: Any

    def built(self) -> tuple[Primitive, ...]:
        return build_primitives(component_of(self))

    def _functions(self) -> Iterator[Function]:
        for primitive in self.built():
            if isinstance(primitive, Function):
                yield primitive
            elif isinstance(primitive, Reduction):
                parts = primitive.each, primitive.fold, primitive.finish
                yield from (Function(part, primitive.name) for part in parts if part)

    def test_functions_give_the_same_number_each_time(self) -> None:
        for function in self._functions():
            for arguments in itertools.product((-2.5, 0.0, 0.5, 1.0, 1e30), repeat=function.arity):
                first, second = _value(function, arguments), _value(function, arguments)
                assert isinstance(first, Real), f"At {arguments} it gave {first!r}."
                np.testing.assert_equal(first, second)

    def test_functions_pass_on_nan(self) -> None:
        for function in self._functions():
            value = _value(function, (math.nan,) * function.arity)
            assert math.isnan(value), "An undefined argument must not become a number."

    def test_constants_are_finite_and_follow_the_seed(self) -> None:
        training = toy.Places(np.arange(30))
        for primitive in self.built():
            if isinstance(primitive, RandomConstant):
                first, second = (primitive.draw(9, training, Step(0).rng) for _ in range(2))
                assert np.isfinite(first).tolist() == [True] * 9
                assert first.tolist() == second.tolist()


class LossContract:
    """For a loss, as plain Python: no engine is needed."""

    component: Any

    def built(self) -> Loss:
        loss: Loss = build("loss", component_of(self))
        return loss.suited_to(np.array([0.0, 1.0] if loss.for_classes else [0.5, 3.0]), lambda: 1.0)

    def test_a_right_prediction_costs_least(self) -> None:
        loss = self.built()
        # A class is never predicted for certain, so there the right score is only a large one.
        target, right = (1.0, 9.0) if loss.for_classes else (3.0, loss.link.score_of(3.0))
        assert all(loss.value(right, target) <= loss.value(right + s, target) for s in (-9.5, -0.5))
        assert loss.for_classes or loss.value(right, target) <= loss.value(right + 0.5, target)

    def test_a_stated_slope_is_that_of_the_value(self) -> None:
        loss, step = self.built(), 1e-6
        if type(loss).slope is Loss.slope:
            return
        for score in (-1.3, 0.4, 2.6):
            rise = loss.value(score + step, 1.0) - loss.value(score - step, 1.0)
            # Where the value is flat, as a count of errors is, a slope can only point the way.
            assert not rise or math.isclose(loss.slope(score, 1.0), rise / step / 2, rel_tol=1e-5)
            assert loss.curvature(score, 1.0) > 0


def _value(function: Function, arguments: tuple[float, ...]) -> Any:
    """Where Python raises, compiled code gives a number that is not finite."""
    try:
        return function.apply(*arguments)
    except ArithmeticError, ValueError:
        return math.nan
