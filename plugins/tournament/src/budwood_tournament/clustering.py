"""Tournaments between clusters of like individuals."""

from typing import Literal

import attrs
import numpy as np

from budwood import (
    BudwoodError,
    Evaluator,
    Ints,
    Population,
    Recipe,
    Selection,
    Step,
    dense_ranks,
    parameter,
)
from budwood_tournament import models, sampling
from budwood_tournament.equivalence import EquivalenceScorer
from budwood_tournament.schemes import Model, Standard, size_parameter


@attrs.frozen
class Clustering(Selection):
    """Draw `size` clusters; a random member of the best wins. A crowd counts only once."""

    paper = "Xie, Zhang and Andreae 2006, 2007"

    size: int = size_parameter(help="Clusters in each tournament.")
    by: Literal["phenotype", "genotype", "fitness-cases"] = parameter(
        "phenotype",
        help="phenotype (equal rank), genotype (the same program), or fitness-cases (the same "
        "outputs on a few cases, with the fitness case-equivalence).",
    )

    def check(self, recipe: Recipe, evaluator: Evaluator) -> None:
        if self.by == "fitness-cases":
            _equivalence(evaluator)

    def select(self, population: Population, ranks: Ints, count: int, step: Step) -> Ints:
        # Always split by rank too, so that a cluster has one rank under any ranking.
        clusters = ranks
        if self.by != "phenotype":
            clusters = dense_ranks(ranks * len(ranks) + self._kinds(population, step))
        cluster_ranks = np.empty(clusters.max() + 1, np.intp)
        cluster_ranks[clusters] = ranks
        entrants = Standard(self.size).entrants(len(cluster_ranks), count, step)
        return sampling.members_of(clusters, sampling.winners(entrants, cluster_ranks), step.rng)

    def model(self, classes: Ints, tournaments: int) -> Model:
        """By genotype, for a population in which no two programs are the same."""
        if self.by == "genotype":
            return Standard(self.size).model(classes, tournaments)
        chances = models.clustering_win_probability(classes, self.size)
        return Model.of_independent(chances, tournaments)

    def _kinds(self, population: Population, step: Step) -> Ints:
        if self.by == "genotype":
            return dense_ranks(population.keys())
        kinds, effort = _equivalence(population.evaluator).clusters(population.programs, step)
        population.evaluator.work.effort += effort
        return kinds


def _equivalence(evaluator: Evaluator) -> EquivalenceScorer:
    if not isinstance(evaluator.scorer, EquivalenceScorer):
        raise BudwoodError(
            "clustering:by=fitness-cases works only in a run whose fitness is case-equivalence, "
            "which finds those clusters and scores one member of each."
        )
    return evaluator.scorer
