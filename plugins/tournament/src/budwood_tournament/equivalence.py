"""Fitness-case equivalence: programs that agree on a few cases share one evaluation."""

import attrs
import numpy as np

from budwood import (
    BudwoodError,
    Cases,
    Evaluator,
    Fitness,
    Ints,
    Population,
    Programs,
    Scorer,
    Scores,
    Space,
    Step,
    dense_ranks,
    parameter,
)
from budwood_tournament.wrapping import EstimatingScorer, offers


@attrs.frozen
class CaseEquivalence(Fitness):
    """Cluster programs by their outputs on a few cases, and score only the smallest of each."""

    paper = "Xie, Zhang and Andreae 2006"
    wraps = "fitness"

    fitness: Fitness = parameter(help="The fitness to estimate; by default the preset's.")
    patience: int = parameter(
        2, help="A cluster is final once this many cases in a row leave it whole.", at_least=1
    )

    def bind(self, space: Space, cases: Cases, threads: int) -> Scorer:
        scorer = EquivalenceScorer(self.fitness, space, cases, threads, self.patience)
        if not offers(scorer, "outputs"):
            raise BudwoodError(
                f"'case-equivalence' needs outputs by case, and {self.fitness.name!r} gives none."
            )
        return scorer


class EquivalenceScorer(EstimatingScorer):
    def __init__(
        self, fitness: Fitness, space: Space, cases: Cases, threads: int, patience: int
    ) -> None:
        super().__init__(fitness, space, cases, threads)
        self._patience = patience
        self._representatives: Population | None = None

    def score(self, programs: Programs, step: Step) -> Scores:
        clusters, probing = self.clusters(programs, step)
        by_size = np.lexsort((self._space.sizes(programs), clusters))
        chosen = by_size[clusters[by_size].searchsorted(np.arange(clusters.max() + 1))]
        evaluator = Evaluator(self._space, self._wrapped, self._cases)
        self._representatives = scored = evaluator.score(programs.take(chosen), step)

        # A representative stands as its fitness left it, which may be pruned or tuned.
        places = np.arange(len(programs))
        places[chosen] = len(programs) + np.arange(len(chosen))
        return Scores(
            scored.losses[clusters],
            scored.coefficients[clusters],
            programs.join(scored.programs).take(places),
            exact=False,
            effort=probing + evaluator.work.effort,
            evaluations=evaluator.work.evaluations,
        )

    def rescore(self, programs: Programs, step: Step) -> Scores:
        """A generation's best are mostly its representatives, who need no second evaluation."""
        if (known := self._representatives) is None or not known.exact:
            return self._wrapped.rescore(programs, step)
        keys = self._space.keys(known.programs.join(programs)).tolist()
        place_of = dict(zip(keys, range(len(known)), strict=False))
        places = np.array([place_of.get(key, -1) for key in keys[len(known) :]], np.intp)
        evaluator = Evaluator(self._space, self._wrapped, self._cases)
        if len(new := (places < 0).nonzero()[0]):
            places[new] = len(known) + np.arange(len(new))
            known = known.join(evaluator.score(programs.take(new), step, exactly=True))
        found = known.take(places)
        return Scores(
            found.losses, found.coefficients, found.programs, **attrs.asdict(evaluator.work)
        )

    def clusters(self, programs: Programs, step: Step) -> tuple[Ints, int]:
        """The cluster of each program, and the nodes × cases that it took to find them."""
        sizes, effort = self._space.sizes(programs), 0
        clusters, whole_for = np.zeros((2, len(programs)), np.intp)
        is_open = np.full(len(programs), len(programs) > 1)
        # Cases are run a few at a time: as many as it takes to settle a cluster after one split.
        order, batch = step.rng.permutation(len(self._cases)), self._patience + 1
        for start in range(0, len(order), batch):
            if not is_open.any():
                break
            rows, running = order[start : start + batch], is_open.nonzero()[0]
            outputs = np.zeros((len(programs), len(rows)))
            outputs[running] = self._on(rows).outputs(programs.take(running))
            effort += int(sizes[running].sum()) * len(rows)
            for output in outputs.T:
                # Not `dense_ranks`, for which no two NaNs are equal.
                kinds = np.unique(np.where(is_open, output, 0), return_inverse=True)[1]
                before = np.bincount(clusters)[clusters]
                clusters = dense_ranks(clusters * len(programs) + kinds)
                after = np.bincount(clusters)[clusters]
                whole_for = np.where(after == before, whole_for + 1, 0)
                is_open = (after > 1) & (whole_for < self._patience)
        return clusters, effort
