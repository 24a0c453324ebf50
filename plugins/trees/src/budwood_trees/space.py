"""The trees that one run can hold."""

from typing import Any

import numpy as np

from budwood import (
    BudwoodError,
    Cases,
    Floats,
    Inputs,
    Ints,
    Primitive,
    Programs,
    RandomConstant,
    Step,
    unknown,
)
from budwood_engine import Formula, Graph, GraphSpace, Leaf, Operator, Variable, parse_formula
from budwood_engine.jit import stream
from budwood_trees import growth, structure
from budwood_trees.nodes import NODE, Grammar, check_layout
from budwood_trees.shape import Shape
from budwood_trees.sized import sized_trees

_REDRAWS = 20
"""Rounds of drawing again for duplicates. Shallow trees may be too few for all to differ."""

_GREATEST_WEIGHT = 1000

_Prefix = list[tuple[int, int, float]]


class TreeSpace(GraphSpace):
    def __init__(self, trees: Shape, primitives: tuple[Primitive, ...], training: Cases) -> None:
        super().__init__(primitives, training)
        self.trees = trees
        self.arities = np.array([primitive.arity for primitive in self.primitives], np.intp)
        functions = self.arities.nonzero()[0].copy()
        terminals = self._terminals()
        if not len(functions) or not len(terminals):
            lacking = "terminal" if len(functions) else "function"
            raise BudwoodError(f"Trees need at least one {lacking} among the primitives.")
        self.constants = [p for p in self.primitives if isinstance(p, RandomConstant)]
        pool_of = [self.constants.index(p) if p in self.constants else -1 for p in self.primitives]
        even_share = len(functions) / (len(functions) + len(terminals))
        self._grammar = Grammar(
            self.arities,
            functions,
            terminals,
            np.array(pool_of, np.intp),
            np.empty((0, 0), np.float32),
            even_share if trees.function_share is None else float(trees.function_share),
            trees.max_size,
            trees.max_depth,
        )
        # Draws are uniform, so a primitive is given its weight by being listed that many times.
        weights = self._initial_weights()
        self._weighted: dict[str, Any] = {
            "functions": functions.repeat(weights[functions]),
            "terminals": terminals.repeat(weights[terminals["symbol"]]),
        }

    def grammar(self, constants: int, rng: np.random.Generator) -> Grammar:
        """The grammar, with this many fresh values of each random constant to draw from."""
        pools = [constant.draw(constants, self.training, rng) for constant in self.constants]
        return self._grammar._replace(pools=np.array(pools, np.float32).reshape(-1, constants))

    def create(self, count: int, step: Step) -> Programs:
        least, greatest = self.trees.initial_depths[0], self.trees.initial_depths[-1]
        shares, depths = np.divmod(np.arange(count), greatest - least + 1)
        depths = np.minimum(least + depths, self.trees.max_depth)
        is_full = {"full": shares >= 0, "grow": shares < 0, "ramped": shares % 2 == 0}

        def draw(which: Ints) -> Programs:
            grammar = self.grammar(8 * count, step.rng)._replace(**self._weighted)
            if (full := is_full.get(self.trees.initialiser)) is None:
                return sized_trees(self.trees, len(which), grammar, step.rng)
            return Programs(
                *growth.grow_trees(depths[which], full[which], grammar, stream(step.rng))
            )

        programs = draw(np.arange(count))
        for _ in range(_REDRAWS if self.trees.unique else 0):
            places = np.arange(count)
            repeats = np.delete(places, np.unique(self.keys(programs), return_index=True)[1])
            if not len(repeats):
                break
            places[repeats] = count + np.arange(len(repeats))
            programs = programs.join(draw(repeats)).take(places)
        return programs

    def check(self, programs: Programs) -> None:
        check_layout(programs.nodes, programs.offsets)
        symbols, spans = programs.nodes["symbol"], programs.nodes["span"].astype(np.intp)
        if not 0 <= symbols.min() <= symbols.max() < len(self.primitives):
            raise BudwoodError(f"a symbol is not from 0 to {len(self.primitives) - 1}.")
        # Step over each node's children. That must end where its span does, within its tree.
        arities, starts = self.arities[symbols], np.arange(len(symbols))
        ends, padded = starts + 1, np.append(spans, len(spans) + 1)
        for child in range(arities.max()):
            ends = ends + np.where(arities > child, padded[np.minimum(ends, len(spans))], 0)
        is_sound = (ends == starts + spans) & (
            ends <= programs.offsets[1:].repeat(programs.lengths)
        )
        if not (is_sound.all() and (spans[programs.offsets[:-1]] == programs.lengths).all()):
            raise BudwoodError("a node's span is not the size of its subtree.")
        self.check_terminals(symbols[arities == 0], programs.nodes["value"][arities == 0])

    def lower(self, programs: Programs) -> Graph:
        return structure.lower(programs.nodes, programs.offsets, self.arities)

    def term_trees(self, programs: Programs) -> tuple[Programs, Ints]:
        """Every tree in the programs, and the index of the program that each belongs to."""
        return programs, np.arange(len(programs))

    def depths(self, programs: Programs) -> Ints:
        return structure.heights(programs.nodes, programs.offsets)

    def distances(self, left: Programs, right: Programs) -> Floats:
        if len(left) != len(right):
            raise ValueError("Distances are between pairs, so both sides must be as many.")
        arrays = left.nodes, left.offsets, right.nodes, right.offsets
        return structure.overlay_distances(*arrays, self.arities)

    def parse(self, *texts: str) -> Programs:
        """The trees that print as these texts."""
        programs = Programs.of(self.encode(parse_formula(t, self.primitives)) for t in texts)
        if (depth := self.depths(programs).max()) > self.trees.max_depth:
            raise BudwoodError(f"The formula is {depth} deep; max_depth is {self.trees.max_depth}.")
        return programs

    def _terminals(self) -> structure.Nodes:
        def count(terminal: Primitive) -> int:
            is_each_input = isinstance(terminal, Inputs) and not terminal.vector
            return len(self.variables) if is_each_input else 1

        kinds = [(symbol, p) for symbol, p in enumerate(self.primitives) if not p.arity]
        return np.array([(symbol, 1, i) for symbol, p in kinds for i in range(count(p))], NODE)

    def _initial_weights(self) -> Ints:
        weights = dict.fromkeys((primitive.name for primitive in self.primitives), 1)
        for entry in self.trees.initial_weights:
            name, _, weight = entry.partition(":")
            if name not in weights:
                raise unknown("primitive in initial_weights", name, weights)
            if not (weight.isdecimal() and 1 <= float(weight) <= _GREATEST_WEIGHT):
                raise BudwoodError(
                    f"In initial_weights, {entry!r} should be a name and a whole number from 1 to "
                    f"{_GREATEST_WEIGHT:,}, such as {name}:3."
                )
            weights[name] = int(float(weight))
        return np.array([weights[primitive.name] for primitive in self.primitives], np.intp)

    def encode(self, formula: Formula) -> structure.Nodes:
        """The nodes of the tree that is this formula."""
        if formula.size > self.trees.max_size:
            limit = self.trees.max_size
            raise BudwoodError(f"The formula has {formula.size:,} nodes; max_size is {limit:,}.")
        names = {variable.name: index for index, variable in enumerate(self.variables)}

        def symbol_of(what: str, matches: list[bool]) -> int:
            if not any(matches):
                raise BudwoodError(f"The formula uses {what}, which the primitives do not include.")
            return matches.index(True)

        def leaf(token: Leaf) -> _Prefix:
            if not isinstance(token, Variable):
                is_constant = [isinstance(p, RandomConstant) for p in self.primitives]
                return [(symbol_of("a constant", is_constant), 1, token)]
            if token.name not in names:
                raise unknown("variable", token.name, names)
            # Several inputs may come from one column, and so share its name.
            index = self.variables.index(token) if token in self.variables else names[token.name]
            is_input = [isinstance(p, Inputs) for p in self.primitives]
            return [(symbol_of("a variable", is_input), 1, index)]

        def call(operator: Operator, arguments: list[_Prefix]) -> _Prefix:
            symbol = symbol_of(operator.name, [p == operator for p in self.primitives])
            return sum(arguments, [(symbol, 1 + sum(map(len, arguments)), 0.0)])

        return np.array(formula.fold(leaf, call), NODE)
