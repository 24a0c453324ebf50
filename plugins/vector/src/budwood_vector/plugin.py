"""What this package offers."""

from typing import Any

from budwood import Preset, hookimpl
from budwood_vector.presets import PRESETS
from budwood_vector.primitives import GAGNE, PRIMITIVES


@hookimpl
def budwood_primitives() -> list[Any]:
    return [*PRIMITIVES, GAGNE]


@hookimpl
def budwood_presets() -> list[Preset]:
    return list(PRESETS)
