"""A single expression, apart from any representation: what is printed, saved and predicted with."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import ClassVar, TypeAlias, TypeVar

import attrs

from budwood import Function, Reduction, Symbol
from budwood_engine.primitives import FUNCTIONS

T = TypeVar("T")

PLAIN_NAME = r"[^\W\d]\w*"


@attrs.frozen
class Variable:
    """An input of a formula. A subclass may stand for a small expression, and count as one."""

    name: str
    size: ClassVar[int] = 1

    def __str__(self) -> str:
        is_plain = re.fullmatch(PLAIN_NAME, self.name)
        return self.name if is_plain else f"`{self.name.replace('`', '``')}`"


Operator: TypeAlias = Function | Reduction | Symbol
Leaf: TypeAlias = Variable | float
Token: TypeAlias = Operator | Leaf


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
        """The number of operators, variables and constants."""
        return sum(token.size if isinstance(token, Variable) else 1 for token in self.tokens)

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(dict.fromkeys(token for token in self.tokens if isinstance(token, Variable)))

    def fold(self, leaf: Callable[[Leaf], T], combine: Callable[[Operator, list[T]], T]) -> T:
        """Reduce the formula from its leaves up, without recursion."""
        stack: list[T] = []
        for token in self.tokens:
            if isinstance(token, Operator):
                stack[-token.arity :] = [combine(token, stack[-token.arity :])]
            else:
                stack.append(leaf(token))
        return stack[0]

    def substitute(self, replacement: Callable[[Variable], Formula]) -> Formula:
        """The formula with each variable replaced."""
        parts = (replacement(t).tokens if isinstance(t, Variable) else (t,) for t in self.tokens)
        return Formula(tuple(token for part in parts for token in part))

    def affine(self, intercept: float, slope: float) -> Formula:
        """`slope * self + intercept`, without the parts that would do nothing."""
        if slope == 0:
            return Formula.of(intercept)
        scaled = self if slope == 1 else Formula.call("mul", slope, self)
        if intercept == 0:
            return scaled
        return Formula.call("add" if intercept > 0 else "sub", scaled, abs(intercept))

    def __str__(self) -> str:
        return self.fold(_print_leaf, _print_operator)[0]

    def __repr__(self) -> str:
        return f"Formula({str(self)!r})"


PRECEDENCE = {">": 1, "<": 1, "+": 2, "-": 2, "*": 3, "/": 3, "^": 5}
NEGATION = 4
_ATOM = 6

_Printed: TypeAlias = tuple[str, int]


def _print_leaf(leaf: Leaf) -> _Printed:
    if isinstance(leaf, Variable):
        return str(leaf), _ATOM
    text = repr(leaf).removesuffix(".0")
    return text, NEGATION if text.startswith("-") else _ATOM


def _print_operator(operator: Operator, arguments: list[_Printed]) -> _Printed:
    infix = operator.infix if isinstance(operator, Function) else ""
    if operator == FUNCTIONS["neg"]:
        # Without brackets, a number after the sign would be read back as one negative constant.
        is_number = arguments[0][0][0].isdigit()
        return "-" + _bracketed(arguments[0], _ATOM + is_number), NEGATION
    if infix not in PRECEDENCE:
        return f"{operator.name}({', '.join(text for text, _ in arguments)})", _ATOM
    level = PRECEDENCE[infix]
    left = _bracketed(arguments[0], level + (infix in "^<>"))
    right = _bracketed(arguments[1], level + 1)
    return (f"{left}^{right}" if infix == "^" else f"{left} {infix} {right}"), level


def _bracketed(printed: _Printed, least_level: int) -> str:
    text, level = printed
    return text if level >= least_level else f"({text})"
