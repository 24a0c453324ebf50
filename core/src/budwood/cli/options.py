"""Flags that several commands share."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Annotated, Any, TypeAlias

import typer

from budwood.component import parameters_of
from budwood.recipe import Recipe

JsonFlag: TypeAlias = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_Command: TypeAlias = Callable[..., None]


def flags_from(
    owner: type, into: str, without: Collection[str] = ()
) -> Callable[[_Command], _Command]:
    """Give a command a flag for each field of a class. Those given arrive as the dict `into`."""
    flags = {key: field for key, field in parameters_of(owner).items() if key not in without}

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def gather(**arguments: Any) -> None:
            given = {key: value for key in flags if (value := arguments.pop(key)) is not None}
            command(**{into: given}, **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != into]
        parameters = [*own, *(_flag(key, field.metadata["help"]) for key, field in flags.items())]
        gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gather.__annotations__ = {p.name: p.annotation for p in parameters}
        return gather

    return decorate


def recipe_options(without: Collection[str] = ()) -> Callable[[_Command], _Command]:
    """Give a command a flag for each recipe setting. Those given arrive as the dict `settings`."""
    return flags_from(Recipe, "settings", without)


def _flag(key: str, text: str) -> inspect.Parameter:
    # Kept as text, so that flags, files and Python are all read and checked in one place.
    option = typer.Option(f"--{key.replace('_', '-')}", help=text, metavar="VALUE")
    annotation = Annotated[str | None, option]
    return inspect.Parameter(
        key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
