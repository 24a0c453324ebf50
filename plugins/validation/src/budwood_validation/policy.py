"""Choosing the best of a run on cases that the search never sees."""

import attrs

from budwood import (
    Archive,
    BestOfRun,
    BudwoodError,
    Evaluator,
    Ints,
    Population,
    Step,
    parameter,
    pareto_front,
    stratified_sample,
)


@attrs.frozen
class Validation(BestOfRun):
    """The lowest loss on held-out cases, and then the smallest, among each generation's front.

    Only the programs that none beats in both training loss and size are scored on those cases, so
    few get the chance to fit them by luck.
    """

    paper = "Gagné et al. 2006"

    share: float = parameter(
        0.33, help="The share of the cases, and of each class, to hold out.", above=0, below=1
    )

    def hold_out(self, strata: Ints, step: Step) -> Ints:
        held_out = stratified_sample(strata, self.share, step.rng)
        if not len(held_out):
            raise BudwoodError(
                f"Validation has nothing to hold out: a share of {self.share:g} of "
                f"{len(strata):,} case(s) is none. Raise the share, or use lowest-loss."
            )
        return held_out

    def update(
        self,
        archive: Archive | None,
        population: Population,
        held_out: Evaluator | None,
        step: Step,
    ) -> Archive:
        assert held_out is not None
        # Estimates may nominate, but the front is of exact losses, with exact coefficients.
        front = _front(_front(population).rescored(step))
        losses = held_out.test(front, step)
        # A program that is undefined on a training case must not win by avoiding it here.
        losses[front.losses == float("inf")] = float("inf")
        return Archive.front(archive, front, losses)


def _front(population: Population) -> Population:
    return population.take(pareto_front(population.losses, population.sizes))
