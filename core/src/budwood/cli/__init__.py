"""The command line, and what plugins need to add commands that behave like the core's."""

from budwood.cli.app import add_command, main
from budwood.cli.experiments import JobsFlag, OutFlag, SchedulerFlag, SeedFlag, require
from budwood.cli.options import JsonFlag, flags_from, recipe_options
from budwood.cli.output import note, print_json, to_json
from budwood.cli.page import Page
from budwood.cli.searching import CheckpointFlag, ResumeFlag, exit_if_interrupted, search
from budwood.cli.tables import Table, as_text

__all__ = [
    "CheckpointFlag",
    "JobsFlag",
    "JsonFlag",
    "OutFlag",
    "Page",
    "ResumeFlag",
    "SchedulerFlag",
    "SeedFlag",
    "Table",
    "add_command",
    "as_text",
    "exit_if_interrupted",
    "flags_from",
    "main",
    "note",
    "print_json",
    "recipe_options",
    "require",
    "search",
    "to_json",
]
