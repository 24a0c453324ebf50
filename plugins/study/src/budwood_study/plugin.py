"""What this package offers."""

from collections.abc import Iterator, Mapping
from typing import Any

from budwood import Command, hookimpl, installed
from budwood_study.commands import study


class _OfferedStudies(Mapping[str, Any]):
    """Looked up when the command line is assembled, since hooks fire while discovery is on."""

    def __getitem__(self, name: str) -> Any:
        return installed().find("study", name)

    def __iter__(self) -> Iterator[str]:
        return iter(installed().names("study"))

    def __len__(self) -> int:
        return len(installed().names("study"))


@hookimpl
def budwood_commands() -> list[Command]:
    reproduce = Command("reproduce", _OfferedStudies(), "Run a paper's experiment, or list them.")
    return [Command("study", study), reproduce]
