"""The sums that one run can hold."""

from itertools import pairwise

import numpy as np

from budwood import BudwoodError, Floats, Inputs, Ints, Primitive, Programs, Space, Step
from budwood_engine import Dataset, Formula, Graph
from budwood_engine.evaluation import Machine
from budwood_engine.jit import stream
from budwood_sums import layout
from budwood_sums.breeding.children import breed_sums
from budwood_sums.breeding.operators import ADD, LINEAR
from budwood_sums.breeding.terms import Material
from budwood_sums.breeding.wraps import wraps_for
from budwood_sums.layout import Weights
from budwood_sums.parsing import parse_sums
from budwood_trees import MOST_NODES, NODE, Trees, TreeSpace, check_layout, lower_subtrees

_ROWS_FOR_CONSTANTS = 256


class SumSpace(Space):
    """`max_size` bounds each sum as it prints, weights included."""

    def __init__(
        self,
        primitives: tuple[Primitive, ...],
        training: Dataset,
        max_size: int,
        max_term_size: int,
        start: str | None,
    ) -> None:
        self.sums = training.classes if training.classes > 2 else 1
        """The number of sums in a program."""
        self.trees = TreeSpace(Trees(MOST_NODES, MOST_NODES), primitives, training)
        self.primitives, self.arities = self.trees.primitives, self.trees.arities
        self.variables, self.training, self.max_size = self.trees.variables, training, max_size
        self._max_term_size = max_term_size
        self._wraps = wraps_for(self.primitives)
        symbols = [i for i, p in enumerate(self.primitives) if isinstance(p, Inputs)]
        if not symbols:
            raise BudwoodError("Sums need `variables` among the primitives.")
        self._variable_nodes = np.array(
            [(symbols[0], 1, i) for i in range(len(self.variables))], NODE
        )
        # A scale is absorbed by the constants around it, but a shift has to be written out.
        sizes = np.array([variable.size for variable in self.variables]) + 2 * (
            training.shifts != 0
        )
        self._printing = layout.Printing(symbols[0], sizes, self._wraps.constant)
        rows = np.random.default_rng(0).permutation(len(training))[:_ROWS_FOR_CONSTANTS]
        self._on_some_rows = Machine(self.primitives, list(training.take(rows).columns))
        self.start = None if start is None else self.parse(start)

    def create(self, count: int, step: Step) -> Programs:
        """Half are offered many variables, and half a few random terms."""
        empty = Programs.of([np.array([(layout.CHANGED_SUM, 1, 0)] * self.sums, NODE)])
        operators = np.where(np.arange(count) % 2, ADD, LINEAR)
        programs = self.bred(empty, operators, np.zeros(2 * count, np.intp), 4, step)
        if self.start is None:
            return programs
        given = -(-count // 4)
        starts = self.start.take(np.zeros(given, np.intp))
        return starts.join(programs.between(given, count))

    def parse(self, text: str) -> Programs:
        """The program with the terms of these formulas, a line a sum. Weights are left to fit."""
        formulas = parse_sums(text, self.primitives, self.training)
        if len(formulas) != self.sums:
            raise BudwoodError(f"start must give {self.sums} formula(s), not {len(formulas)}.")
        parts = []
        for terms in formulas:
            trees = [self.trees.encode(term) for term in terms]
            if any(len(tree) > self.max_size for tree in trees):
                raise BudwoodError(f"A term of start is larger than max_size, {self.max_size}.")
            headed = [np.insert(tree, 0, (layout.TERM, len(tree) + 1, 0)) for tree in trees]
            parts += [
                np.array([(layout.CHANGED_SUM, 1 + sum(map(len, headed)), 0)], NODE),
                *headed,
            ]
        return Programs.of([np.concatenate(parts)])

    def bred(
        self, programs: Programs, operators: Ints, parents: Ints, candidates: int, step: Step
    ) -> Programs:
        nodes = programs.join(Programs.of([self._variable_nodes])).nodes
        tape = self._on_some_rows.tape(lower_subtrees(nodes, self.arities))
        limit = self._max_term_size
        material = Material(
            nodes,
            len(self.variables),
            self._on_some_rows.outputs(tape),
            tape.result_of,
            self.arities,
            self._wraps,
            limit,
            np.empty(max(limit, self.max_size) + 16, NODE),
        )
        arguments = programs.offsets, operators, parents, self.sums, candidates, material
        return Programs(*breed_sums(*arguments, stream(step.rng)))

    def check(self, programs: Programs) -> None:
        nodes = programs.nodes
        check_layout(nodes, programs.offsets)
        symbols, spans = nodes["symbol"], nodes["span"].astype(np.intp)
        sums = np.flatnonzero(np.isin(symbols, (layout.SUM, layout.CHANGED_SUM)))
        is_term = np.isin(symbols, (layout.TERM, layout.LEAVING_TERM))
        # A sum runs to the next sum, and a term to the next heading of either kind.
        headings = np.union1d(sums, np.flatnonzero(is_term))
        lengths, is_term = np.diff(headings, append=len(nodes)), is_term[headings]
        if not (
            len(sums) == len(programs) * self.sums
            and (sums[:: self.sums] == programs.offsets[:-1]).all()
            and (spans[sums] == np.diff(sums, append=len(nodes))).all()
            and (lengths == np.where(is_term, spans[headings], 1)).all()
        ):
            raise BudwoodError("its headings do not match its sums and terms.")
        if (lengths > max(self.max_size, self._max_term_size) + 1).any():
            raise BudwoodError("a term is larger than max_size.")
        if is_term.any():
            offsets = np.append(0, (lengths[is_term] - 1).cumsum())
            self.trees.check(Programs(np.delete(nodes, headings), offsets))

    def sizes(self, programs: Programs) -> Ints:
        return layout.printed_sizes(programs.nodes, programs.offsets, self._printing)

    def terms(self, programs: Programs) -> tuple[Graph, Weights]:
        """The graph of all the programs' terms, with a root for each, and their weights."""
        trees, weights = self._take_apart(programs)
        return self.trees.lower(trees), weights

    def term_trees(self, programs: Programs) -> tuple[Programs, Ints]:
        """Every term as an ordinary tree, and the program that it belongs to."""
        trees, weights = self._take_apart(programs)
        return trees, np.arange(len(programs)).repeat(np.diff(weights.starts[:: self.sums]))

    def reweighted(self, programs: Programs, weights: Weights) -> Programs:
        """The programs with these weights, and without the terms that are leaving."""
        return Programs(*layout.reweighted(programs.nodes, len(programs), weights))

    def text(self, programs: Programs, index: int) -> str:
        return "; ".join(map(str, self.formulas(programs.between(index, index + 1))))

    def formulas(self, program: Programs) -> tuple[Formula, ...]:
        """The sums of one program, over the columns as the search sees them."""
        trees, weights = self._take_apart(program)

        def written(intercept: float, terms: range) -> Formula:
            total = Formula.of(intercept)
            for term in terms:
                weighted = Formula.call(
                    "mul", weights.of_terms[term], self.trees.formula(trees, term)
                )
                total = Formula.call("add", total, weighted)
            return total

        spans = (range(*ends) for ends in pairwise(weights.starts))
        return tuple(map(written, weights.intercepts, spans, strict=True))

    def keys(self, programs: Programs) -> Ints:
        seen: dict[frozenset[tuple[int, int]], int] = {}
        return np.array([seen.setdefault(s, len(seen)) for s in self._term_sets(programs)], np.intp)

    def distances(self, left: Programs, right: Programs) -> Floats:
        """The share of the two programs' terms that only one of them has."""
        sets = self._term_sets(left.join(right))
        pairs = zip(sets[: len(left)], sets[len(left) :], strict=True)
        return np.array([len(a ^ b) / max(len(a | b), 1) for a, b in pairs])

    def _term_sets(self, programs: Programs) -> list[frozenset[tuple[int, int]]]:
        graph, weights = self.terms(programs)
        sums = np.arange(len(weights.intercepts)).repeat(np.diff(weights.starts)) % self.sums
        terms = list(zip(sums.tolist(), graph.roots.tolist(), strict=True))
        return [frozenset(terms[a:b]) for a, b in pairwise(weights.starts[:: self.sums].tolist())]

    def _take_apart(self, programs: Programs) -> tuple[Programs, Weights]:
        sums = len(programs) * self.sums
        nodes, offsets, weights = layout.take_apart(programs.nodes, sums, self._printing)
        return Programs(nodes, offsets), weights
