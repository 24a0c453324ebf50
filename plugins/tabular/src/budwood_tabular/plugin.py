"""What this package offers."""

from budwood import Command, Problem, hookimpl
from budwood_tabular.cli.commands import export, fit, predict
from budwood_tabular.tables.problem import Table


@hookimpl
def budwood_problems() -> list[type[Problem]]:
    return [Table]


@hookimpl
def budwood_commands() -> list[Command]:
    return [Command("fit", fit), Command("predict", predict), Command("export", export)]
