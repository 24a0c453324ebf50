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


def recipe_options(without: Collection[str] = ()) -> Callable[[_Command], _Command]:
    """Give a command a flag for each recipe setting. Those given arrive as the dict `settings`."""
    helps = {key: field.metadata["help"] for key, field in parameters_of(Recipe).items()}
    flags = {key: text for key, text in helps.items() if key not in without}

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def gather(**arguments: Any) -> None:
            given = {key: value for key in flags if (value := arguments.pop(key)) is not None}
            command(settings=given, **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
        parameters = [*own, *(_flag(key, text) for key, text in flags.items())]
        gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gather.__annotations__ = {p.name: p.annotation for p in parameters}
        return gather

    return decorate


def _flag(key: str, text: str) -> inspect.Parameter:
    # Kept as text, so that flags, files and Python are all read and checked by the recipe.
    option = typer.Option(f"--{key.replace('_', '-')}", help=text, metavar="VALUE")
    annotation = Annotated[str | None, option]
    return inspect.Parameter(
        key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
