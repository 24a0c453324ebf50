"""Writes formulas in any language, by the forms that their functions carry."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import attrs

from budwood import BudwoodError, Function
from budwood_engine import Binding, Form, Formula, Leaf, Operator, Variable
from budwood_tabular.models.holding import UNLIMITED, Range
from budwood_tabular.models.model import Model
lazy from budwood_engine import definition_of, through

_TITLES = {"python": "Python", "c": "C", "sql": "SQL", "excel": "Excel"}

_LONGEST_EXPRESSION = 1200
_DEEPEST_EXPRESSION = 12
_LONGEST_TO_REPEAT = 80


class Written(NamedTuple):
    text: str
    level: Binding
    depth: int = 0
    about: Any = None
    """Whatever a subclass of `Writer` keeps track of."""


@attrs.define(slots=False)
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
        return formula.fold(self.leaf, self.call).text

    def set_aside(self, text: str) -> str:
        return self.steps.setdefault(text, self.name_step(len(self.steps) + 1))

    def leaf(self, leaf: Leaf) -> Written:
        if isinstance(leaf, Variable):
            return Written(self.variable(leaf), Binding.ATOM)
        text = self.number(leaf)
        return Written(text, Binding.SIGNED if text.startswith("-") else Binding.ATOM)

    def form_of(
        self, operator: Operator, arguments: list[Written]
    ) -> tuple[Form | str | None, Any]:
        """How to write this call, and its `about`."""
        return operator.forms.get(self.language) if isinstance(operator, Function) else None, None

    def call(self, operator: Operator, arguments: list[Written]) -> Written:
        form, about = self.form_of(operator, arguments)
        if form is None and (definition := self._definition_of(operator)):
            return through(definition, arguments, self.leaf, self.call)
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
        arguments = [
            self._named(argument)
            if text.count(f"{{{index}}}") > 1 and len(argument.text) > _LONGEST_TO_REPEAT
            else argument
            for index, argument in enumerate(arguments)
        ]
        texts = (
            argument.text if argument.level >= need else self.brackets.format(argument.text)
            for argument, need in zip(arguments, needs, strict=False)
        )
        depth = max(
            a.depth + (level == Binding.ATOM or a.level < n)
            for a, n in zip(arguments, needs, strict=False)
        )
        written = Written(text.format(*texts), level, depth, about)
        if len(written.text) > _LONGEST_EXPRESSION or depth > _DEEPEST_EXPRESSION:
            return self._named(written)
        return written

    def _named(self, written: Written) -> Written:
        return Written(self.set_aside(written.text), Binding.ATOM, 0, written.about)


def identifiers(variables: tuple[Variable, ...]) -> dict[Variable, str]:
    """A readable name for each variable that is no keyword or function in any language."""
    plain = (
        re.sub(r"[^A-Za-z0-9]+", "_", str(v).partition(" if ")[0]).strip("_") for v in variables
    )
    return {
        v: f"x{n}_{name[:40]}".rstrip("_")
        for n, (v, name) in enumerate(zip(variables, plain, strict=True), 1)
    }


def held(value: str, limits: Range, infinity: str) -> str:
    """A call of the helper `held`, unless there are no limits."""
    ends = ", ".join(repr(end).replace("inf", infinity) for end in limits)
    return value if limits == UNLIMITED else f"held({value}, {ends})"


def fallbacks(model: Model, undefined: str) -> list[str]:
    """What each formula gives where it has no value: `undefined`, unless the model is of format
    1."""
    return list(map(repr, model.fallbacks)) or [undefined] * len(model.formulas)


def case_pairs(label: str) -> dict[str, str]:
    """For the letters of a label that are not ASCII, which C and SQL may not fold: upper to
    lower."""
    pairs = ((letter.upper(), letter) for letter in label if not letter.isascii())
    return {upper: lower for upper, lower in pairs if upper != lower and upper.lower() == lower}


def helpers_needed(helpers: Mapping[str, str], code: str) -> list[str]:
    """The definitions of the helper functions that the code calls."""
    return [source for name, source in helpers.items() if re.search(rf"(?<![\w.]){name}\(", code)]
