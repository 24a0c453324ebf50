"""What vectors mean: functions apply by component, and reductions fold the components in order."""

from collections.abc import Callable
from functools import cache, reduce
from typing import Any

from budwood import Function, Primitive, Reduction
from budwood_engine.primitives.functions import FUNCTIONS

SUM = Reduction("sum", "The sum of a vector's components.", FUNCTIONS["add"].apply)
"""It also makes the output of any program whose value is a vector."""


def involves_vectors(primitive: Primitive) -> bool:
    return isinstance(primitive, Reduction) or getattr(primitive, "vector", False)


@cache
def parts_of(reduction: Reduction) -> tuple[Function | None, Function, Function | None]:
    """`each`, `fold` and `finish` as functions. A `finish` need not take the length."""
    built_in = {function.apply: function for function in FUNCTIONS.values()}

    def part(role: str) -> Any:
        apply = getattr(reduction, role)
        return apply and (built_in.get(apply) or Function(apply, f"{reduction.name}_{role}"))

    return part("each"), part("fold"), part("finish")


def reduced[T](
    reduction: Reduction,
    components: list[T],
    number: Callable[[float], T],
    call: Callable[[Function, list[T]], T],
) -> T:
    """A reduction spelled out as calls of scalar functions."""
    each, fold, finish = parts_of(reduction)
    terms = [call(each, [component]) for component in components] if each else components
    folded = reduce(lambda so_far, term: call(fold, [so_far, term]), terms)
    if finish is None:
        return folded
    return call(finish, [folded] if finish.arity == 1 else [folded, number(float(len(terms)))])
