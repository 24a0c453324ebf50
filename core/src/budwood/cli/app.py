"""Assembles the `budwood` command from the core's commands and the plugins'."""

import atexit
import gc
import io
import logging
import signal
import sys
from collections.abc import Mapping, Sequence
from typing import Annotated

import typer

from budwood.cli.new_plugin import new_plugin
from budwood.cli.output import note, whole_output
from budwood.cli.plugins import plugins
from budwood.cli.run import run
from budwood.contracts import Command
from budwood.errors import BudwoodError
from budwood.registry import installed

_STOP_HANDLERS = {
    signal.SIGINT: signal.default_int_handler,
    # Passed on as Ctrl-C, so that it keeps the best so far, and waits wherever that must wait.
    signal.SIGTERM: lambda *_: signal.raise_signal(signal.SIGINT),
}
_OWN_COMMANDS = Command("run", run), Command("plugins", plugins), Command("new-plugin", new_plugin)
_PLUGIN_OF_COMMAND = {
    **dict.fromkeys(("fit", "predict", "export"), "tabular"),
    **dict.fromkeys(("study", "reproduce"), "study"),
    "selection": "tournament",
    "supply": "supply",
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line. A user's mistake is one message and exit status 2."""
    _collect_less()
    log = logging.getLogger("budwood")
    log.setLevel(logging.INFO)
    log.addHandler(handler := logging.StreamHandler())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    before = {number: signal.signal(number, stop) for number, stop in _STOP_HANDLERS.items()}
    try:
        app = _assemble()
        _check_installed(sys.argv[1:] if arguments is None else arguments)
        with whole_output():
            app(arguments, prog_name="budwood")
    except BudwoodError as error:
        note(f"Error: {error}")
        sys.exit(2)
    finally:
        log.removeHandler(handler)
        for number, earlier in before.items():
            signal.signal(number, earlier)


def add_command(app: typer.Typer, command: Command) -> None:
    """Mount a command, or a group of them, on an application."""
    if isinstance(command.run, Mapping):
        group = typer.Typer()
        group.callback(invoke_without_command=True)(_list_if_alone)
        for name, member in command.run.items():
            add_command(group, member if isinstance(member, Command) else Command(name, member))
        app.add_typer(group, name=command.name, help=command.summary)
    else:
        app.command(command.name, short_help=command.summary)(command.run)


def _collect_less() -> None:
    """Most objects belong to libraries and last. Searching them for cycles costs half a second."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _check_installed(arguments: Sequence[str]) -> None:
    """The manual speaks of commands that a partial install lacks."""
    command = arguments[0] if arguments else ""
    if command in _PLUGIN_OF_COMMAND and command not in installed().names("command"):
        package = f"budwood-{_PLUGIN_OF_COMMAND[command]}"
        advice = "is not installed. Run `pip install .` at the top of a budwood checkout."
        why = "failed to load." if package in installed().failures else advice
        raise BudwoodError(f"The command {command!r} comes from {package}, which {why}")


def _list_if_alone(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


def _assemble() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(_top_level)
    registry = installed()
    for command in _OWN_COMMANDS:
        add_command(app, command)
    for name in registry.names("command"):
        try:
            add_command(app, registry.find("command", name))
        except BudwoodError as clash:
            note(str(clash))
    for complaint in registry.complaints():
        note(complaint)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"budwood {installed().versions['budwood']}")
        raise typer.Exit


def _top_level(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Genetic programming, with every technique a plugin."""
