"""What this package offers."""

from typing import Any

from budwood import Command, Preset, hookimpl
from budwood_vector.presets import PAPER, PRESETS
from budwood_vector.primitives import GAGNE, PRIMITIVES, Exemplar
from budwood_vector.reproduction.command import validation_parsimony


@hookimpl
def budwood_primitives() -> list[Any]:
    return [*PRIMITIVES, Exemplar, GAGNE]


@hookimpl
def budwood_presets() -> list[Preset]:
    return list(PRESETS)


@hookimpl
def budwood_studies() -> list[Command]:
    return [Command("validation-parsimony", validation_parsimony, paper=PAPER)]
