"""Writes formulas in any language, by the forms that their functions carry."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import attrs

from budwood import BudwoodError, Function
from budwood_engine import Binding, Form, Formula, Leaf, Operator, Variable
lazy from budwood_engine import definition_of, through

_TITLES = {"python": "Python", "c": "C", "sql": "SQL", "excel": "Excel"}

_LONGEST_EXPRESSION = 1200
_DEEPEST_EXPRESSION = 12


class _Written(NamedTuple):
    text: str
    level: Binding
    depth: int = 0


@attrs.define
class Writer:
    """Long or deep subexpressions are set aside in `steps`, under names from `name_step`.

    So the text stays within every language's limits, and grows no faster than the formula.
    """

    language: str
    variable: Callable[[Variable], str]
    name_step: Callable[[int], str]
    number: Callable[[float], str] = repr
    brackets: str = "({0})"
    by_name: str | None = None
    """For a language that can leave a function unexplained: how, with NAME and ... to fill in."""
    helpers: dict[str, None] = attrs.field(factory=dict, init=False)
    """The source code that the forms used so far rely on."""
    _definition_of: Callable[[Operator], Formula | None] = attrs.field(
        factory=lambda: cache(definition_of), init=False
    )
    steps: dict[str, str] = attrs.field(factory=dict, init=False)
    """The name of each expression that was set aside, in an order in which they can be computed."""

    def write(self, formula: Formula) -> str:
        return formula.fold(self._leaf, self._call).text

    def set_aside(self, text: str) -> str:
        return self.steps.setdefault(text, self.name_step(len(self.steps) + 1))

    def _leaf(self, leaf: Leaf) -> _Written:
        if isinstance(leaf, Variable):
            return _Written(self.variable(leaf), Binding.ATOM)
        text = self.number(leaf)
        return _Written(text, Binding.SIGNED if text.startswith("-") else Binding.ATOM)

    def _call(self, operator: Operator, arguments: list[_Written]) -> _Written:
        form = operator.forms.get(self.language) if isinstance(operator, Function) else None
        if form is None and (definition := self._definition_of(operator)):
            return through(definition, arguments, self._leaf, self._call)
        if form is None and self.by_name is None:
            raise BudwoodError(
                f"The primitive {operator.name!r} has no form in {_TITLES[self.language]}. "
                "It needs `forms`, or to be made of arithmetic, `math` and conditionals."
            )
        if form is None:
            places = ", ".join(f"{{{index}}}" for index in range(operator.arity))
            form = Form(str(self.by_name).replace("NAME", operator.name).replace("...", places))
        text, level, needs, helper = Form.of(form)
        if helper:
            self.helpers[helper] = None
        texts = (
            argument.text if argument.level >= need else self.brackets.format(argument.text)
            for argument, need in zip(arguments, needs, strict=False)
        )
        depth = max(
            a.depth + (level == Binding.ATOM or a.level < n)
            for a, n in zip(arguments, needs, strict=False)
        )
        written = _Written(text.format(*texts), level, depth)
        if len(written.text) > _LONGEST_EXPRESSION or depth > _DEEPEST_EXPRESSION:
            return _Written(self.set_aside(written.text), Binding.ATOM)
        return written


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
