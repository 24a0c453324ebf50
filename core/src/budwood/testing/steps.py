"""The contracts of the steps of the loop."""

import attrs
import numpy as np

from budwood.archive import Archive
from budwood.arrays import Ints
from budwood.contracts import Observer
from budwood.defaults import dense_ranks
from budwood.loop import evolve
from budwood.population import Offspring, Population
from budwood.run import Run
from budwood.step import Step
from budwood.testing.common import Contract, arrays_of, assert_indices, untouched


class SelectionContract(Contract):
    kind = "selection"

    def _select(self, population: Population, count: int) -> Ints:
        ranks = dense_ranks(population.losses)
        parents: Ints = self.built().select(population, ranks, count, Step(0))
        assert np.shape(parents) == (count,), f"It was asked for {count} parents."
        assert_indices(parents, len(population))
        return parents

    def test_it_gives_exactly_the_parents_asked_for(self) -> None:
        population = self.population()
        for count in (1, 2, len(population), 3 * len(population) + 1):
            self._select(population, count)

    def test_it_leaves_its_inputs_untouched(self) -> None:
        population = self.population()
        ranks = dense_ranks(population.losses)
        with untouched(ranks, *arrays_of(population)):
            self.built().select(population, ranks, len(population), Step(0))

    def test_it_does_not_favour_losses_that_are_not_finite(self) -> None:
        self._select(self.population(undefined=1), 10)
        population = self.population(undefined=0.5)
        is_undefined = np.isinf(population.losses)
        # Blind choice passes: the margin is six of its standard errors.
        assert is_undefined[self._select(population, 1000)].mean() < is_undefined.mean() + 0.1


class RankingContract(Contract):
    kind = "ranking"

    def test_ranks_start_at_zero_and_have_no_gaps(self) -> None:
        for undefined in (0, 0.5, 1):
            population = self.population(undefined)
            ranks = self.built().rank(population, Step(0))
            assert ranks.shape == (len(population),)
            assert_indices(ranks, len(np.unique(ranks)))

    def test_it_leaves_its_inputs_untouched(self) -> None:
        population = self.population()
        with untouched(*arrays_of(population)):
            self.built().rank(population, Step(0))

    def test_losses_that_are_not_finite_rank_last(self) -> None:
        population = self.population(undefined=0.25)
        ranks, is_undefined = self.built().rank(population, Step(0)), np.isinf(population.losses)
        assert ranks[is_undefined].min() > ranks[~is_undefined].max()


class VariationContract(Contract):
    kind = "variation"

    def _breed(self, population: Population, children: int) -> Offspring:
        variation, step = self.built(), Step(0)
        plan = variation.plan(children, step)
        parents = np.arange(plan.parents) % len(population)
        offspring: Offspring = variation.apply(plan, population, parents, step)
        return offspring

    def test_it_makes_exactly_the_children_asked_for(self) -> None:
        population = self.population(undefined=0.25)
        for children in (1, 2, 25):
            offspring = self._breed(population, children)
            assert len(offspring.programs) + len(offspring.copies) == children
            assert_indices(offspring.copies, len(population))

    def test_children_are_stored_as_their_parents_are(self) -> None:
        population = self.population()
        programs = self._breed(population, 25).programs
        assert programs.nodes.dtype == population.programs.nodes.dtype
        assert (programs.offsets[0], programs.offsets[-1]) == (0, len(programs.nodes))

    def test_it_leaves_its_inputs_untouched(self) -> None:
        population = self.population()
        with untouched(*arrays_of(population)):
            self._breed(population, 25)


class SurvivalContract(Contract):
    kind = "survival"

    def _children(self, population: Population) -> Population:
        wanted = self.built().children_wanted(population)
        return self.population().take(np.arange(wanted)[::-1] % len(population))

    def test_the_population_keeps_its_size(self) -> None:
        for undefined in (0, 0.5, 1):
            population = self.population(undefined)
            survivors = self.built().survive(population, self._children(population), Step(0))
            assert len(survivors) == len(population)

    def test_survivors_keep_their_own_losses(self) -> None:
        population = self.population()
        survivors = self.built().survive(population, self._children(population), Step(0))
        assert _scored(survivors) <= _scored(population)

    def test_it_leaves_its_inputs_untouched(self) -> None:
        population = self.population()
        children = self._children(population)
        with untouched(*arrays_of(population), *arrays_of(children)):
            self.built().survive(population, children, Step(0))


class BestOfRunContract(Contract):
    kind = "best_of_run"

    def _update(self, archive: Archive | None, population: Population) -> Archive:
        held_out = Run(self.recipe()).held_out
        updated: Archive = self.built().update(archive, population, held_out, Step(0))
        return updated

    def test_it_holds_out_each_case_at_most_once(self) -> None:
        strata = self.recipe().problem.strata()
        held_out = self.built().hold_out(strata, Step(0))
        assert_indices(held_out, len(strata))
        assert len(np.unique(held_out)) == len(held_out) < len(strata)

    def test_it_chooses_a_program_that_it_saw(self) -> None:
        for undefined in (0, 1):
            population = self.population(undefined)
            archive = self._update(None, population)
            assert 0 <= archive.chosen < len(archive.members) == len(archive.losses)
            assert _scored(archive.members) <= _scored(population)

    def test_it_never_gives_up_a_finite_loss_for_one_that_is_not(self) -> None:
        archive = self._update(None, self.population(undefined=0.5))
        archive = self._update(archive, self.population(undefined=1))
        assert np.isfinite(archive.best.losses[0])

    def test_it_reports_exact_losses_only(self) -> None:
        population = self.population()
        estimated = attrs.evolve(population, losses=population.losses - 1, exact=False)
        best = self._update(None, estimated).best
        assert _scored(best) <= _scored(population), "Call population.rescored(step)."

    def test_it_leaves_its_inputs_untouched(self) -> None:
        population = self.population()
        with untouched(*arrays_of(population)):
            self._update(None, population)


class ObserverContract(Contract):
    kind = "observers"

    def built(self) -> Observer:
        return self.recipe().observers[-1]

    def test_it_does_not_change_the_search(self) -> None:
        watched = evolve(self.recipe()).state
        alone = evolve(self.recipe(observers=(), generations=watched.generations)).state
        assert _scored(watched.population) == _scored(alone.population)


def _scored(population: Population) -> set[tuple[str, float]]:
    return {(population.text(index), loss) for index, loss in enumerate(population.losses)}
