"""Flags that several commands share."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any

import typer

from budwood.component import parameters_of
from budwood.recipe import Recipe

# Flags are plain aliases, since Typer does not look through a `type` statement.
JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

type _Command = Callable[..., None]


def flags_from(
    owner: type, into: str, without: Collection[str] = ()
) -> Callable[[_Command], _Command]:
    """Give a command a flag for each field of a class. Those given arrive as the dict `into`."""
    fields = parameters_of(owner)
    return _flags({key: fields[key].metadata["help"] for key in fields}, into, without)


def recipe_options(without: Collection[str] = ()) -> Callable[[_Command], _Command]:
    """Give a command a flag for each recipe setting. Those given arrive as the dict `settings`."""
    helps = {key: field.metadata["help"] for key, field in parameters_of(Recipe).items()}
    loss = "What the fitness minimises, such as absolute, poisson or quantile:q=0.9."
    return _flags(helps | {"loss": loss}, "settings", without)


def _flags(
    helps: Mapping[str, str], into: str, without: Collection[str]
) -> Callable[[_Command], _Command]:
    flags = {key: text for key, text in helps.items() if key not in without}

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def gather(**arguments: Any) -> None:
            given = {key: value for key in flags if (value := arguments.pop(key)) is not None}
            command(**{into: given}, **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != into]
        parameters = [*own, *(_flag(key, text) for key, text in flags.items())]
        gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gather.__annotations__ = {p.name: p.annotation for p in parameters}
        return gather

    return decorate


def _flag(key: str, text: str) -> inspect.Parameter:
    # Kept as text, so that flags, files and Python are all read and checked in one place.
    option = typer.Option(f"--{key.replace('_', '-')}", help=text, metavar="VALUE")
    annotation = Annotated[str | None, option]
    return inspect.Parameter(
        key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
