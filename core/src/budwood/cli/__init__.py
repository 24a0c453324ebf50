"""The command line, and what plugins need to add commands that behave like the core's."""

from budwood.cli.app import add_command, main
from budwood.cli.options import JsonFlag, recipe_options
from budwood.cli.output import note, print_json, to_json
from budwood.cli.progress import ProgressBar

__all__ = [
    "JsonFlag",
    "ProgressBar",
    "add_command",
    "main",
    "note",
    "print_json",
    "recipe_options",
    "to_json",
]
