"""Reads formulas such as `2*x + sin(y)` or `add(x, y)`, by Dijkstra's shunting yard."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import attrs

from budwood import BudwoodError, Primitive, unknown
from budwood_engine.formulas.formula import (
    NEGATION,
    PLAIN_NAME,
    PRECEDENCE,
    Formula,
    Operator,
    Token,
    Variable,
    Vector,
)
from budwood_engine.formulas.reductions import SUM
from budwood_engine.primitives.functions import FUNCTIONS

_WORD = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<call>{PLAIN_NAME})\s*\(
      | (?P<name>{PLAIN_NAME})
      | `(?P<quoted>(?:[^`]|``)*)`
      | (?P<sign>\*\*|\S)""",
    re.VERBOSE,
)

_BY_SIGN = {function.infix: function for function in FUNCTIONS.values()}

type VariableReader = Callable[[str, str, int], tuple[Variable, int]]
"""Given a name, the whole text and where the name ends: the variable, and where that ends."""


class _Word(NamedTuple):
    kind: str
    text: str
    position: int
    variable: Variable | None = None


@attrs.define
class _Pending:
    """An operator that awaits its right side or, at level 0, an open bracket."""

    operator: Operator | None
    level: int
    position: int
    arguments: int = 1


def parse_formula(
    text: str, primitives: Iterable[Primitive] = (), read_variable: VariableReader | None = None
) -> Formula:
    """Read a formula that uses built-in functions or `primitives`. Backticks quote odd names.

    Vectors are defined at the end: `sum(X * E) where X = [a, b], E = [1, 2]`.
    """
    operators: dict[str, Operator] = {**FUNCTIONS, SUM.name: SUM}
    operators |= {p.name: p for p in primitives if isinstance(p, Operator)}
    words = _words(text, read_variable)
    formula, last = _Parser(operators).read(words, until=("", "where"))
    if not last:
        return formula
    vectors = _definitions(words, operators)
    return Formula(tuple(vectors.get(token, token) for token in formula.tokens))


def _definitions(words: Iterator[_Word], operators: dict[str, Operator]) -> dict[Token, Vector]:
    vectors: dict[Token, Vector] = {}
    while True:
        name = next(words)
        if name.variable is None or name.variable in vectors:
            raise _unexpected(name, "the name of a new vector")
        _expect(words, "=")
        _expect(words, "[")
        components, last = [], ","
        while last == ",":
            component, last = _Parser(operators).read(words, until=(",", "]"))
            components.append(component)
        vectors[name.variable] = Vector(tuple(components))
        if len(components) != len(next(iter(vectors.values())).components):
            raise BudwoodError(f"In the formula, {name.text} is not as long as the first vector.")
        if not _expect(words, ",", ""):
            return vectors


def _expect(words: Iterator[_Word], *signs: str) -> str:
    word = next(words)
    if word.kind not in ("sign", "end") or word.text not in signs:
        raise _unexpected(word, repr(signs[0]))
    return word.text


def _words(text: str, read_variable: VariableReader | None) -> Iterator[_Word]:
    end = 0
    while match := _WORD.search(text, end):
        kind, end, variable = str(match.lastgroup), match.end(), None
        word = "^" if kind == "sign" and match[kind] == "**" else match[kind]
        if kind in ("name", "quoted"):
            name = word.replace("``", "`")
            variable, end = (
                read_variable(name, text, end) if read_variable else (Variable(name), end)
            )
        yield _Word(kind, word, match.start() + 1, variable)
    yield _Word("end", "", len(text) + 1)


class _Parser:
    """Each `read_` method takes one word, and says whether a value must come next."""

    def __init__(self, operators: dict[str, Operator]) -> None:
        self.operators = operators
        self.output: list[Token] = []
        self.pending: list[_Pending] = []
        self.negated_literal: _Pending | None = None

    def read(self, words: Iterator[_Word], until: tuple[str, ...]) -> tuple[Formula, str]:
        """One expression, and which of the words that may end it did. The end of the text is ""."""
        wants_value = True
        while True:
            word = next(words)
            if wants_value:
                wants_value = self.read_value(word)
                continue
            if word.text in until and word.kind != "quoted":
                self._release(1)
                if not self.pending:
                    return Formula(tuple(self.output)), word.text
            wants_value = self.read_connective(word)

    def read_value(self, word: _Word) -> bool:
        match word.kind, word.text:
            case "number", digits if math.isfinite(float(digits)):
                self.output.append(float(digits))
                self.negated_literal = self.pending[-1] if self.pending else None
                return False
            case "name", name if name in self.operators and not self.operators[name].arity:
                self.output.append(self.operators[name])
                return False
            case _ if word.variable:
                self.output.append(word.variable)
                return False
            case "call", name:
                if name not in self.operators:
                    raise unknown("function", name, self.operators)
                self.pending.append(_Pending(self.operators[name], 0, word.position))
            case "sign", "(":
                self.pending.append(_Pending(None, 0, word.position))
            case "sign", "-":
                self.pending.append(_Pending(FUNCTIONS["neg"], NEGATION, word.position))
            case _:
                raise _unexpected(word, "a value")
        return True

    def read_connective(self, word: _Word) -> bool:
        if word.kind == "sign" and word.text in PRECEDENCE:
            level = PRECEDENCE[word.text]
            self._release(level + (word.text == "^"))
            self.pending.append(_Pending(_BY_SIGN[word.text], level, word.position))
            return True
        self._release(1)
        bracket = self.pending[-1] if self.pending else None
        match word.kind, word.text:
            case "sign", "," if bracket and bracket.operator:
                bracket.arguments += 1
                return True
            case "sign", ")" if bracket:
                self._close(self.pending.pop())
                return False
        raise _unexpected(word, "an operator or ')'" if bracket else "an operator")

    def _release(self, least_level: int) -> None:
        while self.pending and self.pending[-1].level >= least_level:
            done, last = self.pending.pop(), self.output[-1]
            if done is self.negated_literal and done.level == NEGATION and isinstance(last, float):
                self.output[-1] = -last
            elif done.operator:
                self.output.append(done.operator)

    def _close(self, bracket: _Pending) -> None:
        if operator := bracket.operator:
            if bracket.arguments != operator.arity:
                raise BudwoodError(
                    f"At position {bracket.position} of the formula, {operator.name} is given "
                    f"{bracket.arguments} argument(s), but takes {operator.arity}."
                )
            self.output.append(operator)


def _unexpected(word: _Word, wanted: str) -> BudwoodError:
    found = "its end" if word.kind == "end" else repr(word.text)
    return BudwoodError(
        f"At position {word.position} of the formula, expected {wanted} but found {found}."
    )
