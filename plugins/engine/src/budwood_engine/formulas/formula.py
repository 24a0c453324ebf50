"""A single expression, apart from any representation: what is printed, saved and predicted with."""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any

import attrs

from budwood import Function, Reduction, Symbol
from budwood_engine.formulas.reductions import SUM, reduced
from budwood_engine.primitives.functions import FUNCTIONS, is_built_in

PLAIN_NAME = r"[^\W\d]\w*"


@attrs.frozen
class Variable:
    """An input of a formula. A subclass may stand for a small expression, and count as one."""

    name: str

    @property
    def size(self) -> int:
        return 1

    @property
    def key(self) -> str:
        """What it is known by in a formula that was written for other rows of the same table."""
        return self.name

    def __str__(self) -> str:
        is_plain = re.fullmatch(PLAIN_NAME, self.name)
        return self.name if is_plain else f"`{self.name.replace('`', '``')}`"


@attrs.frozen(cache_hash=True)
class Vector:
    """A terminal whose components are scalar formulas. It prints once, under a name.

    The vectors of one formula are equally long. A formula whose value is a vector means its sum.
    """

    components: tuple[Formula, ...]

    def __str__(self) -> str:
        return f"[{', '.join(map(str, self.components))}]"


Operator = Function | Reduction | Symbol
type Leaf = Variable | float
type Token = Operator | Leaf | Vector


@attrs.frozen(repr=False, cache_hash=True)
class Formula:
    """Tokens in postfix order. Being flat, it prints, compares and pickles at any depth."""

    tokens: tuple[Token, ...]

    @staticmethod
    def of(value: Formula | Leaf) -> Formula:
        if isinstance(value, Formula):
            return value
        return Formula((value if isinstance(value, Variable) else float(value),))

    @staticmethod
    def call(operator: Operator | str, *arguments: Formula | Leaf) -> Formula:
        """An operator, or the built-in function of that name, applied to arguments."""
        root = FUNCTIONS[operator] if isinstance(operator, str) else operator
        operands: tuple[Token, ...] = sum((Formula.of(a).tokens for a in arguments), ())
        return Formula((*operands, root))

    @property
    def size(self) -> int:
        """The number of operators, variables and constants. A vector's components count once."""
        own = sum(token.size if isinstance(token, Variable) else 1 for token in self.tokens)
        return own + sum(part.size for vector in self.vectors for part in vector.components)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        formulas = (self, *(part for vector in self.vectors for part in vector.components))
        return tuple({t: None for each in formulas for t in each.tokens if isinstance(t, Variable)})

    @property
    def operands(self) -> tuple[Formula, ...]:
        """The arguments of the outermost operator, if there is one."""
        starts: list[int] = []
        for position, token in enumerate(self.tokens[:-1]):
            arity = token.arity if isinstance(token, Operator) else 0
            starts[len(starts) - arity :] = [starts[-arity] if arity else position]
        ends = pairwise([*starts, len(self.tokens) - 1])
        return tuple(Formula(self.tokens[start:stop]) for start, stop in ends)

    @property
    def operators(self) -> tuple[Operator, ...]:
        formulas = (self, *(part for vector in self.vectors for part in vector.components))
        return tuple({t: None for each in formulas for t in each.tokens if isinstance(t, Operator)})

    @cached_property
    def vectors(self) -> tuple[Vector, ...]:
        return tuple({token: None for token in self.tokens if type(token) is Vector})

    def fold[T](self, leaf: Callable[[Leaf], T], combine: Callable[[Operator, list[T]], T]) -> T:
        """Reduce the formula from its leaves up, without recursion.

        The callbacks meet only scalars: a function of vectors is combined once for each component,
        and a reduction as the functions that it is made of. A scalar that is repeated against a
        vector is passed many times, so text built this way can grow by that factor at each level.
        """
        components = {v: [part.fold(leaf, combine) for part in v.components] for v in self.vectors}

        def call(operator: Operator, arguments: list[list[T]]) -> list[T]:
            if isinstance(operator, Reduction):
                return [reduced(operator, arguments[0], leaf, combine)]
            length = max(map(len, arguments), default=1)
            repeated = (argument * (length // len(argument)) for argument in arguments)
            return [combine(operator, list(each)) for each in zip(*repeated, strict=True)]

        def terminal(token: Leaf | Vector) -> list[T]:
            return components[token] if isinstance(token, Vector) else [leaf(token)]

        if not components and not any(type(token) is Reduction for token in self.tokens):
            return self._walk(leaf, combine)
        return reduced(SUM, self._walk(terminal, call), leaf, combine)

    def summed(self) -> Formula:
        """The formula with the sum written out that makes its value a scalar, if it needs one."""
        is_vector = self._walk(
            lambda token: isinstance(token, Vector),
            lambda operator, arguments: any(arguments) and not isinstance(operator, Reduction),
        )
        return Formula.call(SUM, self) if is_vector else self

    def substitute(self, replacement: Callable[[Variable], Formula]) -> Formula:
        """The formula with each variable replaced."""
        return self._rewrite(lambda t: replacement(t).tokens if isinstance(t, Variable) else (t,))

    def with_operators(self, replacement: Callable[[Operator], Operator]) -> Formula:
        """The formula with each operator replaced."""
        return self._rewrite(lambda t: (replacement(t) if isinstance(t, Operator) else t,))

    def with_constants(self, replacement: Callable[[float], float]) -> Formula:
        """The formula with each constant replaced."""
        return self._rewrite(lambda t: (replacement(t) if isinstance(t, float) else t,))

    def affine(self, intercept: float, slope: float) -> Formula:
        """`slope * self + intercept`, without the parts that would do nothing."""
        if slope == 0:
            return Formula.of(intercept)
        scaled = self if slope == 1 else Formula.call("mul", slope, self)
        if intercept == 0:
            return scaled
        return Formula.call("add" if intercept > 0 else "sub", scaled, abs(intercept))

    def __str__(self) -> str:
        names = _names(self.vectors, {variable.name for variable in self.variables})
        text, _ = self._walk(
            lambda t: (names[t], _ATOM) if isinstance(t, Vector) else _print_leaf(t),
            _print_operator,
        )
        definitions = ", ".join(f"{name} = {vector}" for vector, name in names.items())
        return f"{text} where {definitions}" if names else text

    def __repr__(self) -> str:
        return f"Formula({str(self)!r})"

    def _walk[T](
        self, terminal: Callable[[Any], T], combine: Callable[[Operator, list[T]], T]
    ) -> T:
        stack: list[T] = []
        for token in self.tokens:
            if isinstance(token, Operator):
                first = len(stack) - token.arity
                stack[first:] = [combine(token, stack[first:])]
            else:
                stack.append(terminal(token))
        return stack[0]

    def _rewrite(self, rule: Callable[[Token], tuple[Token, ...]]) -> Formula:
        new = {v: Vector(tuple(part._rewrite(rule) for part in v.components)) for v in self.vectors}
        parts = ((new[t],) if isinstance(t, Vector) else rule(t) for t in self.tokens)
        return Formula(tuple(token for part in parts for token in part))


ARGUMENTS = Variable("a"), Variable("b"), Variable("c")
"""What a formula that describes a function calls that function's arguments."""

PRECEDENCE = {">": 1, "<": 1, "+": 2, "-": 2, "*": 3, "/": 3, "^": 5}
NEGATION = 4
_ATOM = 6

type _Printed = tuple[str, int]


def _names(vectors: tuple[Vector, ...], taken: set[str]) -> dict[Vector, str]:
    """X for a vector that reads variables and E for the others, numbered if there are several."""
    reading = [v for v in vectors if any(part.variables for part in v.components)]
    names = {}
    for letter, group in (("X", reading), ("E", [v for v in vectors if v not in reading])):
        for number, vector in enumerate(group, 1):
            name = f"{letter}{number}" if len(group) > 1 else letter
            while name in taken:
                name += "_"
            names[vector] = name
    return names


def _print_leaf(leaf: Leaf) -> _Printed:
    if isinstance(leaf, Variable):
        return str(leaf), _ATOM
    text = repr(leaf).removesuffix(".0")
    return text, NEGATION if text.startswith("-") else _ATOM


def _print_operator(operator: Operator, arguments: list[_Printed]) -> _Printed:
    infix = operator.infix if isinstance(operator, Function) and is_built_in(operator) else ""
    if operator == FUNCTIONS["neg"]:
        # Without brackets, a number after the sign would be read back as one negative constant.
        is_number = arguments[0][0][0].isdigit()
        return "-" + _bracketed(arguments[0], _ATOM + is_number), NEGATION
    if not arguments:
        return operator.name, _ATOM
    if infix not in PRECEDENCE:
        return f"{operator.name}({', '.join(text for text, _ in arguments)})", _ATOM
    level = PRECEDENCE[infix]
    left = _bracketed(arguments[0], level + (infix in "^<>"))
    right = _bracketed(arguments[1], level + 1)
    return (f"{left}^{right}" if infix == "^" else f"{left} {infix} {right}"), level


def _bracketed(printed: _Printed, least_level: int) -> str:
    text, level = printed
    return text if level >= least_level else f"({text})"
