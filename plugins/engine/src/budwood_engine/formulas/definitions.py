"""Functions as formulas in the basic ones: data, from which bounds, slopes and exports follow."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import attrs

from budwood import BudwoodError, Function, Link, installed, listing
from budwood_engine.formulas.formula import ARGUMENTS, Formula, Leaf, Operator, Variable
from budwood_engine.formulas.tracing import traced
from budwood_engine.primitives.functions import FUNCTIONS, is_built_in

_PROBES = (-7.3, -1.0, -0.4, 0.0, 0.6, 1.0, 2.0, 11.9)


@attrs.frozen
class Definition:
    """A function that is nothing but a formula in `a`, `b` and `c`. It can be stored as text."""

    formula: Formula

    def __call__(self, *arguments: float) -> float:
        return as_function(self.formula, ARGUMENTS[: len(arguments)])(*arguments)


def as_function(formula: Formula, variables: Sequence[Variable]) -> Callable[..., float]:
    """The formula in plain Python, of a number for each variable. It is NaN where undefined."""
    places = {variable: place for place, variable in enumerate(variables)}
    instructions: list[tuple[int, Any]] = []
    for token in formula.tokens:
        if isinstance(token, Function):
            instructions.append((token.arity, token.apply))
        elif isinstance(token, float | Variable):
            instructions.append((0, places[token] if isinstance(token, Variable) else token))
        else:
            raise BudwoodError(f"Only functions of numbers can be called, not those in {formula}.")

    def function(*inputs: float) -> float:
        if len(inputs) != len(variables):
            names = listing(variable.name for variable in variables) or "none"
            raise BudwoodError(f"A program's inputs are {names}, but it was given {len(inputs)}.")
        stack: list[float] = []
        for arity, what in instructions:
            if not arity:
                stack.append(what if isinstance(what, float) else float(inputs[what]))
                continue
            try:
                stack[-arity:] = [what(*stack[-arity:])]
            except ArithmeticError, ValueError:
                stack[-arity:] = [math.nan]
        return stack[0]

    return function


def definition_of(operator: Operator) -> Formula | None:
    """The formula that a function is, or None if it is basic or does what no formula can."""
    if not isinstance(operator, Function):
        return None
    if isinstance(operator.apply, Definition):
        return operator.apply.formula
    # A user's is traced afresh, since it may read a global that has changed.
    return _of_built_in(operator) if is_built_in(operator) else _verified(operator)


def through[T](
    definition: Formula,
    arguments: Sequence[T],
    leaf: Callable[[Leaf], T],
    combine: Callable[[Operator, list[T]], T],
) -> T:
    """Carry a fold through a function's definition, given what it made of the arguments."""
    given: dict[Leaf, T] = dict(zip(ARGUMENTS, arguments, strict=False))
    return definition.fold(lambda token: given[token] if token in given else leaf(token), combine)


def self_contained(function: Function) -> Function:
    """The function as a model keeps it: free of its author's code, if it has a definition.

    If its name is that of something else, it gets another, so that it is never taken for that.
    """
    if is_built_in(function):
        return function
    definition, name = definition_of(function), function.name
    taken = {*FUNCTIONS, *installed().names("primitive")}
    while name in taken and not installed().is_offered(function):
        name = f"own_{name}"
    apply = function.apply if definition is None else Definition(definition)
    return attrs.evolve(function, apply=apply, name=name)


def link_formula(link: Link, score: Formula) -> Formula:
    """The prediction that a score stands for."""
    return _of_link(link).substitute(lambda _: score)


@cache
def _of_link(link: Link) -> Formula:
    definition = definition_of(Function(link.prediction_of, "link", 1))
    if definition is None:
        raise BudwoodError(f"The link {link.name!r} must be made of arithmetic and `math`.")
    return definition


@cache
def _of_built_in(function: Function) -> Formula | None:
    return None if function.slopes else traced(function.apply, function.arity)


def _verified(function: Function) -> Formula | None:
    """A trace is believed only if it agrees with the function, which might keep a state, say."""
    formula = traced(function.apply, function.arity)
    if formula is None:
        return None
    variables = ARGUMENTS[: function.arity]
    real = as_function(Formula.call(function, *variables), variables)
    found = as_function(formula, variables)
    for point in itertools.product(_PROBES, repeat=function.arity):
        value = real(*point)
        is_defined = not isinstance(value, complex) and math.isfinite(value)
        if is_defined and not math.isclose(found(*point), value, rel_tol=1e-9, abs_tol=1e-12):
            return None
    return formula
