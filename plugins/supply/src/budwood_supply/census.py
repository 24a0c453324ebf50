"""Counting the fragments of real programs, with any primitives.

A *label* is a function, one variable, or a kind of terminal: all the values of a random constant
are one label, as is a vector of the inputs. Counts are kept for each primitive, so the variables
share theirs, and a table of a thousand columns costs no more than one of ten.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from budwood import BudwoodError, Inputs, Ints, Primitive, Programs, Space, Step
from budwood_engine import Variable
from budwood_supply.patterns import Fragment, fragments_up_to

_MOST_KEYS = 2**63


@runtime_checkable
class TreeShaped(Protocol):
    """A space whose programs are each one tree or several."""

    primitives: tuple[Primitive, ...]
    arities: Ints
    variables: tuple[Variable, ...]

    def create(self, count: int, step: Step) -> Programs: ...

    def term_trees(self, programs: Programs) -> tuple[Programs, Ints]: ...


def tree_shaped(space: Space) -> TreeShaped:
    if not isinstance(space, TreeShaped):
        raise BudwoodError(
            "Supply is measured on trees, and this representation's programs are not made of any. "
            "Give the population as a number, or choose the representation 'trees'."
        )
    return space


class Tally(NamedTuple):
    """One fragment's counts. Each has an entry for each choice of primitives for its nodes."""

    instances: Ints
    """How many instances the choice stands for: more than one if it includes the variables."""
    occurrences: Ints
    holders: Ints
    """Occurrences again, but with an instance counted once in each program that holds it."""
    present: Ints
    """How many of the instances occur at all."""

    @property
    def is_complete(self) -> bool:
        return bool((self.present == self.instances).all())


def census(space: Space, programs: Programs, order: int = 3) -> dict[Fragment, Tally]:
    """Count every fragment of up to `order` nodes in the programs. Occurrences may overlap."""
    counter = _Counter(tree_shaped(space), programs)
    by_slots: dict[tuple[int, ...], list[Fragment]] = {}
    fragments = fragments_up_to(order, counter.arities.tolist())
    for fragment in fragments:
        slots = tuple(slot for slot, child in enumerate(fragment.children) if child != "*")
        by_slots.setdefault(slots, []).append(fragment)
    tallies = dict(pair for slots in by_slots for pair in counter.tally(slots, by_slots[slots]))
    return {fragment: tallies[fragment] for fragment in fragments}


class _Counter:
    def __init__(self, space: TreeShaped, programs: Programs) -> None:
        trees, owners = space.term_trees(programs)
        is_each_input = np.array([isinstance(p, Inputs) and not p.vector for p in space.primitives])
        self.arities, self.programs = space.arities, len(programs)
        self.members = np.where(is_each_input, len(space.variables), 1)
        self.symbol_of_label = np.arange(len(self.members)).repeat(self.members)

        symbols = trees.nodes["symbol"].astype(np.intp)
        inputs = np.where(is_each_input[symbols], trees.nodes["value"], 0).astype(np.intp)
        self.labels = (self.members.cumsum() - self.members)[symbols] + inputs
        self.owners = owners.repeat(trees.lengths)
        self.children = self.arities[symbols]
        self.spans = trees.nodes["span"]

    def tally(
        self, slots: tuple[int, ...], fragments: Sequence[Fragment]
    ) -> Iterator[tuple[Fragment, Tally]]:
        """Count at once all the fragments that name a root and the children in these slots."""
        nodes = self._nodes(slots)
        shape = (len(self.symbol_of_label),) * len(nodes)
        if shape[0] ** len(nodes) * self.programs >= _MOST_KEYS:
            raise BudwoodError(f"{shape[0]:,} labels are too many for fragments of this order.")
        keys = reduce(lambda keys, part: keys * shape[0] + self.labels[part], nodes, 0)
        # One sort brings together each instance's occurrences, and within them each program's.
        owned = np.sort(keys * self.programs + self.owners[nodes[0]])
        ordered = owned // self.programs
        firsts = np.diff(ordered, prepend=-1).nonzero()[0]
        symbols = tuple(self.symbol_of_label[i] for i in np.unravel_index(ordered[firsts], shape))

        tables = np.zeros((3, *(len(self.members),) * len(nodes)), np.intp)
        np.add.at(tables[0], symbols, np.diff(firsts, append=len(owned)))
        np.add.at(tables[1], symbols, np.add.reduceat(np.diff(owned, prepend=-1) > 0, firsts))
        np.add.at(tables[2], symbols, 1)
        for fragment in fragments:
            choices = self._choices(fragment)
            instances = reduce(np.multiply.outer, (self.members[choice] for choice in choices))
            counts = (table[np.ix_(*choices)].ravel() for table in tables)
            yield fragment, Tally(instances.ravel(), *counts)

    def _nodes(self, slots: tuple[int, ...]) -> list[Ints]:
        """The positions of the nodes that have these slots, and of their children in each."""
        roots = (self.children > max(slots, default=-1)).nonzero()[0]
        children = [roots + 1]
        while len(children) <= max(slots, default=0):
            children.append(children[-1] + self.spans[children[-1]])
        return [roots, *(children[slot] for slot in slots)]

    def _choices(self, fragment: Fragment) -> list[Ints]:
        """The primitives that may stand at each named node of the fragment."""
        kinds = {"F": self.arities > 0, "T": self.arities == 0}
        root = self.arities == len(fragment.children) if fragment.children else kinds[fragment.root]
        named = (kinds[child] for child in fragment.children if child != "*")
        return [allowed.nonzero()[0] for allowed in (root, *named)]
