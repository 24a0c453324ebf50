"""Fitness on a fresh sample of the cases in each generation."""

import attrs
import numpy as np

from budwood import Cases, Fitness, Programs, Scorer, Scores, Space, Step, parameter
from budwood_tournament.wrapping import EstimatingScorer


@attrs.frozen
class DownSampled(Fitness):
    """Score each generation on a new random share of the cases."""

    paper = "Gathercole and Ross 1994; Hernandez et al. 2019"
    wraps = "fitness"

    fitness: Fitness = parameter(help="The fitness to estimate; by default the preset's.")
    share: float = parameter(0.1, help="The share of the cases in a sample.", above=0, at_most=1)

    def bind(self, space: Space, cases: Cases, threads: int) -> Scorer:
        sample = max(round(self.share * len(cases)), 1)
        if sample == len(cases):
            return self.fitness.bind(space, cases, threads)
        return SampleScorer(self.fitness, space, cases, threads, sample)


class SampleScorer(EstimatingScorer):
    def __init__(
        self, fitness: Fitness, space: Space, cases: Cases, threads: int, sample: int
    ) -> None:
        super().__init__(fitness, space, cases, threads)
        self.sample = sample

    def of_generation(self, seed: int, generation: int) -> Scorer:
        """The wrapped fitness on one generation's sample, which any step can draw again."""
        rng = Step(seed, "sample of cases", generation).rng
        return self._on(np.sort(rng.choice(len(self._cases), self.sample, replace=False)))

    def score(self, programs: Programs, step: Step) -> Scores:
        scores = self.of_generation(step.seed, step.generation).score(programs, step)
        effort = scores.effort or int(self._space.sizes(programs).sum()) * self.sample
        return attrs.evolve(scores, exact=False, effort=effort)
