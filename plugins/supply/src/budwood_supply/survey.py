"""Population sizes from what a real initialiser makes, where the paper assumes uniform draws.

If a program holds instance i with probability p_i, then n programs lack some instance with
probability at most Σ (1 − p_i)^n. That needs no assumption about arities, shapes or overlaps. Each
p_i is measured, and taken two standard errors below its estimate.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from budwood import Floats, Ints, Programs, Space, Step
from budwood_supply.census import census, tree_shaped
from budwood_supply.coverage import least_draws
from budwood_supply.patterns import Fragment
from budwood_supply.schemas import exact_schema_expressed

LARGEST_SAMPLED_POPULATION = 500

_ENOUGH_HOLDERS = 2500
"""Sampling stops when the rarest choice of primitives has been seen this often: an error of 2%."""

_ENOUGH_PROGRAMS = 20_000
_MOST_NODES = 2_000_000
_MOST_POPULATIONS = 4000
_NODES_AT_ONCE = 100_000
_PROGRAMS_AT_ONCE = 5000


class Stock(NamedTuple):
    """How one fragment is supplied. The arrays have an entry for each choice of primitives seen."""

    instances: int
    """κ, the instances that the primitives allow."""
    occurrences: float
    """φ, the mean number in a program."""
    seen: Ints
    """The instances that each choice stands for."""
    chances: Floats
    """The chance, on the safe side, that a program holds a given one of them."""

    @property
    def unseen(self) -> int:
        return self.instances - int(self.seen.sum())


class Survey(NamedTuple):
    """The fragments in a sample of first generations."""

    programs: int
    mean_size: float
    stocks: dict[Fragment, Stock]

    def size(self, risk: float, *fragments: Fragment) -> int | None:
        """The least population that holds all that was seen of these fragments, or of every one."""
        stocks = [self.stocks[fragment] for fragment in fragments or self.stocks]
        seen = np.concatenate([stock.seen for stock in stocks])
        if not len(seen):
            return None
        decay = np.log1p(-np.concatenate([stock.chances for stock in stocks]))
        enough = math.ceil(math.log(risk / seen.sum()) / decay.max())
        return bisect_left(range(enough), True, key=lambda n: seen @ np.exp(n * decay) <= risk)


def survey(space: Space, order: int, population: int, step: Step) -> Survey:
    """Count the fragments of up to `order` nodes in first generations of this size."""
    programs = nodes = 0
    counts: dict[Fragment, Ints] = {}
    for sample in _first_generations(space, population, step):
        tallies = census(space, sample, order)
        for fragment, tally in tallies.items():
            counts[fragment] = counts.get(fragment, 0) + np.stack(
                (tally.occurrences, tally.holders)
            )
        programs += len(sample)
        nodes += len(tree_shaped(space).term_trees(sample)[0].nodes)
        if all(holders.min() >= _ENOUGH_HOLDERS for _, holders in counts.values()):
            break

    def stock(instances: Ints, occurrences: Ints, holders: Ints) -> Stock:
        seen = instances[holders > 0]
        # The square root of a count has a standard error of a half.
        at_least = np.maximum(np.sqrt(holders[holders > 0]) - 1, 0.5) ** 2
        mean = float(occurrences.sum() / programs)
        return Stock(int(instances.sum()), mean, seen, at_least / seen / programs)

    stocks = {f: stock(tally.instances, *counts[f]) for f, tally in tallies.items()}
    return Survey(programs, nodes / programs, stocks)


def size_for_fragments(space: Space, order: int, risk: float, step: Step) -> int | None:
    """The population that holds every instance that the initialiser makes, up to `order` nodes."""
    return _settled(lambda population: survey(space, order, population, step).size(risk))


def size_for_schemas(space: Space, order: int, blocks: int, risk: float, step: Step) -> int | None:
    """The population that expresses every schema of so many partitions of an ORDER problem."""
    terminals = len(tree_shaped(space).variables)

    def needed(population: int) -> int | None:
        sizes = _leaves(space, population, step)
        distinct, which = np.unique(sizes, return_inverse=True)
        chances = np.array([exact_schema_expressed(terminals, n, order) for n in distinct.tolist()])
        mean, error = chances[which].mean(), chances[which].std() / math.sqrt(len(sizes))
        return least_draws(1 << order, float(max(mean - 2 * error, mean / 4)), risk / blocks)

    return _settled(needed)


def _settled(needed: Callable[[int], int | None]) -> int | None:
    """A size that suffices by a sample of populations that are no larger than it.

    What an initialiser makes depends on how much it is asked for: a small ramp lacks the deep
    trees, and a large population without duplicates runs out of the shallow ones.
    """
    size = needed(LARGEST_SAMPLED_POPULATION)
    while size is not None and size < LARGEST_SAMPLED_POPULATION:
        wanted = needed(size)
        if wanted is not None and wanted <= 1.05 * size:
            return max(size, wanted)
        size = min(wanted or 2 * size, math.ceil(1.25 * size))
    return size


def _leaves(space: Space, population: int, step: Step) -> Ints:
    """The number of leaves of each program in a sample of first generations."""
    found = np.empty(0, np.intp)
    for sample in _first_generations(space, population, step):
        trees, owners = tree_shaped(space).term_trees(sample)
        of_leaves = owners.repeat(trees.lengths)[trees.nodes["span"] == 1]
        found = np.append(found, np.bincount(of_leaves, minlength=len(sample)))
        if len(found) >= _ENOUGH_PROGRAMS:
            break
    return found


def _first_generations(space: Space, population: int, step: Step) -> Iterator[Programs]:
    """Whole first generations, several joined at a time, until the budget is spent."""
    nodes = populations = 0
    while nodes < _MOST_NODES and populations < _MOST_POPULATIONS:
        sample = space.create(population, step)
        while len(sample.nodes) < _NODES_AT_ONCE and len(sample) < _PROGRAMS_AT_ONCE:
            sample = sample.join(space.create(population, step))
        nodes, populations = nodes + len(sample.nodes), populations + len(sample) // population
        yield sample
