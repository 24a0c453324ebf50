"""Choosing parents: every scheme beside DEAP's `selTournament`, and how the time grows."""

import math
import random
from types import SimpleNamespace

import numpy as np
from deap import base, tools

from benchmarks.components import USUAL
from benchmarks.measuring import header, row, timed
from budwood import Recipe, Step, build, dense_ranks, evolve
from budwood_tournament.laboratory import population_of_losses

SIZE = 5
SCHEMES = (
    *(f"{name}:size={SIZE}" for name in ("standard", "no-replacement", "round-replacement")),
    *(f"{name}:size={SIZE}" for name in ("fully-covered", "unbiased", "probabilistic")),
    *("round-replacement:size=7", "fully-covered:size=7", "unbiased:size=2"),
    *("fine-grained:size=5.5", "scheduled:size=5.5", "clustering", "clustering:by=genotype"),
    *("proportionate", "linear-ranking"),
)
MILLION = 1_000_000


class Loss(base.Fitness):
    weights = (-1.0,)


class Individual:
    __slots__ = ("fitness",)

    def __init__(self, loss):
        self.fitness = Loss((loss,))


def losses(individuals):
    return np.random.default_rng(0).random(individuals)


def least_time(function, repeats):
    return min(timed(function)[0] for _ in range(repeats))


def deap(individuals, parents, repeats):
    random.seed(0)
    population = [Individual(loss) for loss in losses(individuals).tolist()]
    return least_time(lambda: tools.selTournament(population, parents, SIZE), repeats)


def budwood(scheme, individuals, parents, repeats):
    """Seconds for the selection alone, and with the ranking before it."""
    selection, population = build("selection", scheme), population_of_losses(losses(individuals))
    ranks, step = dense_ranks(population.losses), Step(0)
    alone = least_time(lambda: selection.select(population, ranks, parents, step), repeats)
    return alone, alone + least_time(lambda: dense_ranks(population.losses), repeats)


def lexicase(parents=1800, peer_parents=30):
    """On an evolved population. DEAP chooses each parent on its own, so fewer cost it nothing."""
    population = evolve(Recipe(USUAL, selection="epsilon-lexicase")).state.population
    selection, ranks = build("selection", "epsilon-lexicase"), dense_ranks(population.losses)
    ours = least_time(lambda: selection.select(population, ranks, parents, Step(0)), 3) / parents

    class Errors(base.Fitness):
        weights = (-1.0,) * len(population.evaluator.cases)

    errors = population.case_errors()[np.isfinite(population.losses)]
    individuals = [SimpleNamespace(fitness=Errors(each)) for each in errors.tolist()]
    random.seed(0)
    theirs = timed(tools.selAutomaticEpsilonLexicase, individuals, peer_parents)[0] / peer_parents
    header("Epsilon-lexicase, 1,000 × 1,000 cases", "budwood", "DEAP", "DEAP's multiple")
    row("µs a parent", ours * 1e6, theirs * 1e6, theirs / ours)


def main():
    lexicase()
    print()
    peer, small_peer = deap(MILLION, MILLION, 2), deap(1000, 1900, 20)
    large = {scheme: budwood(scheme, MILLION, MILLION, 3) for scheme in SCHEMES}
    standard = large[SCHEMES[0]][0]
    header(
        *("Scheme", "1,900 of 1,000, µs", "A million, ms", "Times standard", "DEAP's multiple"),
        *("With ranking, ms", "DEAP's multiple"),
    )
    row("DEAP selTournament", small_peer * 1e6, peer * 1e3, peer / standard, 1, peer * 1e3, 1)
    for scheme, (alone, ranked) in large.items():
        small = budwood(scheme, 1000, 1900, 200)[0]
        ratios = alone / standard, peer / alone
        row(scheme, small * 1e6, alone * 1e3, *ratios, ranked * 1e3, peer / ranked)

    print()
    sizes = (1000, 10_000, 100_000, MILLION, 4 * MILLION)
    header("With ranking, ns / (N log₂ N)", *(f"N = {size:,}" for size in sizes))
    for scheme in (*SCHEMES[:6], "fine-grained:size=5.5", "clustering"):
        times = (budwood(scheme, n, n, max(200_000 // n, 2))[1] / (n * math.log2(n)) for n in sizes)
        row(scheme, *(seconds * 1e9 for seconds in times))
