"""Writes formulas in any language that is described by a template for each basic function."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import attrs

from budwood import BudwoodError
from budwood_engine import Formula, Leaf, Operator, Variable, parse_formula

SUM, PRODUCT, SIGNED, ATOM = 1, 2, 3, 4


class Template(NamedTuple):
    """How to write a function: `text.format(*arguments)`, which then binds at `level`.

    An argument is bracketed if it binds more loosely than its entry in `needs`.
    """

    text: str
    level: int = ATOM
    needs: tuple[int, ...] = (0, 0, 0)


ARITHMETIC = {
    "add": Template("{0} + {1}", SUM, (SUM, PRODUCT)),
    "sub": Template("{0} - {1}", SUM, (SUM, PRODUCT)),
    "mul": Template("{0} * {1}", PRODUCT, (PRODUCT, SIGNED)),
    "div": Template("{0} / {1}", PRODUCT, (PRODUCT, SIGNED)),
    "neg": Template("-{0}", SIGNED, (ATOM,)),
}

_DERIVED = {
    "square": "a * a",
    "lt": "b > a",
    "aq": "a / sqrt(1 + square(b))",
    "pdiv": "if(0.001 > abs(b), 1, a) / if(0.001 > abs(b), 1, b)",
    "saturate": "max(min(a, 1), -1)",
    "psqrt": "sqrt(abs(a))",
    "plog": "log(if(0.001 > abs(a), 1, abs(a)))",
    "and": "min(a, b) > 0",
    "or": "max(a, b) > 0",
    "not": "1 - (a > 0)",
    "nand": "not(and(a, b))",
    "nor": "not(or(a, b))",
    "xor": "abs((a > 0) - (b > 0))",
}
"""Functions that a language need not have a template for."""

_LONGEST_EXPRESSION = 1200
_DEEPEST_EXPRESSION = 12


class _Written(NamedTuple):
    text: str
    level: int
    depth: int = 0


@attrs.define
class Writer:
    """Long or deep subexpressions are set aside in `steps`, under names from `name_step`.

    So the text stays within every language's limits, and grows no faster than the formula.
    """

    language: str
    templates: Mapping[str, Template | str]
    variable: Callable[[Variable], str]
    name_step: Callable[[int], str]
    number: Callable[[float], str] = repr
    brackets: str = "({0})"
    steps: dict[str, str] = attrs.field(factory=dict, init=False)
    """The name of each expression that was set aside, in an order in which they can be computed."""

    def write(self, formula: Formula) -> str:
        return formula.fold(self._leaf, self._call).text

    def set_aside(self, text: str) -> str:
        return self.steps.setdefault(text, self.name_step(len(self.steps) + 1))

    def _leaf(self, leaf: Leaf) -> _Written:
        if isinstance(leaf, Variable):
            return _Written(self.variable(leaf), ATOM)
        text = self.number(leaf)
        return _Written(text, SIGNED if text.startswith("-") else ATOM)

    def _call(self, operator: Operator, arguments: list[_Written]) -> _Written:
        name = operator.name
        template = self.templates.get(name)
        if template is None and name in _DERIVED:
            given = dict(zip(map(Variable, "ab"), arguments, strict=False))
            return _definition(name).fold(lambda x: given.get(x) or self._leaf(x), self._call)  # type: ignore[arg-type]
        if template is None and "*" not in self.templates:
            raise BudwoodError(f"The primitive {operator.name!r} has no form in {self.language}.")
        if template is None:
            places = ", ".join(f"{{{index}}}" for index in range(operator.arity))
            template = (
                str(self.templates["*"]).replace("NAME", operator.name).replace("...", places)
            )
        text, level, needs = Template(template) if isinstance(template, str) else template
        texts = (
            argument.text if argument.level >= need else self.brackets.format(argument.text)
            for argument, need in zip(arguments, needs, strict=False)
        )
        depth = max(
            a.depth + (level == ATOM or a.level < n) for a, n in zip(arguments, needs, strict=False)
        )
        written = _Written(text.format(*texts), level, depth)
        if len(written.text) > _LONGEST_EXPRESSION or depth > _DEEPEST_EXPRESSION:
            return _Written(self.set_aside(written.text), ATOM)
        return written


@cache
def _definition(name: str) -> Formula:
    return parse_formula(_DERIVED[name])


def identifiers(variables: tuple[Variable, ...]) -> dict[Variable, str]:
    """A readable name for each variable that is no keyword or function in any language."""
    plain = (
        re.sub(r"[^A-Za-z0-9]+", "_", str(v).partition(" if ")[0]).strip("_") for v in variables
    )
    return {
        v: f"x{n}_{name[:40]}".rstrip("_")
        for n, (v, name) in enumerate(zip(variables, plain, strict=True), 1)
    }


def helpers_needed(helpers: Mapping[str, str], code: str) -> list[str]:
    """The definitions of the helper functions that the code calls."""
    return [source for name, source in helpers.items() if re.search(rf"(?<![\w.]){name}\(", code)]
