"""What all components share: a name, a source, and fields that are their parameters."""

import inspect
import operator
import re
from typing import Any, ClassVar

import attrs

from budwood.errors import BudwoodError
from budwood.population import Evaluator


class Component:
    """A technique with its parameters chosen. Subclasses are `@attrs.frozen`.

    The name is the class's, hyphenated (`NoReplacement` is `no-replacement`), unless the class
    sets `name`. The first line of the docstring is what `budwood plugins` shows.
    """

    name: ClassVar[str]
    paper: ClassVar[str] = ""

    wraps: ClassVar[str | None] = None
    """For a wrapper, the field that holds the wrapped component. Left out of a recipe's layer, it
    is the component of the layers below."""

    is_trusted: ClassVar[bool] = False
    """True to spare the programs that it makes the space's `check`. A subclass must say so
    again."""

    def __init_subclass__(cls) -> None:
        cls.is_trusted = vars(cls).get("is_trusted", False)
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()

    def check(self, recipe: Any, evaluator: Evaluator) -> None:
        """Raise BudwoodError if this component cannot work in the run of this `Recipe`."""


def parameter(
    default: Any = attrs.NOTHING,
    *,
    help: str,
    at_least: float | None = None,
    at_most: float | None = None,
    above: float | None = None,
    below: float | None = None,
) -> Any:
    """A field of a component, with its documentation and its bounds. No default means required."""

    def check_bounds(instance: object, field: attrs.Attribute[Any], value: Any) -> None:
        if value is None or isinstance(value, Component):
            return
        for bound, words, holds in (
            (at_least, "at least", operator.ge),
            (at_most, "at most", operator.le),
            (above, "above", operator.gt),
            (below, "below", operator.lt),
        ):
            if bound is not None and not holds(value, bound):
                owner = f" of {instance.name!r}" if isinstance(instance, Component) else ""
                raise BudwoodError(f"{field.name}{owner} must be {words} {bound:,}, not {value}.")

    return attrs.field(default=default, validator=check_bounds, metadata={"help": help})


def parameters_of(owner: type) -> dict[str, attrs.Attribute[Any]]:
    """The fields that a user may set, with their annotations resolved."""
    if not attrs.has(owner):
        return {}
    return {field.name: field for field in attrs.fields(attrs.resolve_types(owner)) if field.init}


def summary_of(documented: object) -> str:
    """The first paragraph of a docstring, on one line."""
    return " ".join(inspect.cleandoc(documented.__doc__ or "").partition("\n\n")[0].split())
