"""What a reproduction found, and the forms in which it is handed over."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from budwood import BudwoodError
from budwood.cli import note, print_json
from budwood_study import Page, Table, save_figure


class Report(NamedTuple):
    """Tables and plots by file name, each with its caption. A plot is drawn only if it is kept."""

    title: str
    about: Mapping[str, Any]
    tables: Mapping[str, tuple[str, Table]]
    plots: Mapping[str, tuple[str, Callable[[], Any]]]

    def deliver(self, out: Path | None, json: bool) -> None:
        if out is not None:
            self._write(out)
        if json:
            print_json(
                {**self.about, **{name: _records(t) for name, (_, t) in self.tables.items()}}
            )
        else:
            print(*(f"{caption}\n\n{table}" for caption, table in self.tables.values()), sep="\n\n")

    def _write(self, out: Path) -> None:
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BudwoodError(f"Cannot write to {out}: {error.strerror}.") from error
        page = Page(self.title).text(", ".join(f"{k} {v}" for k, v in self.about.items()))
        for name, (caption, table) in self.tables.items():
            table.write_csv(out / f"{name}.csv")
            page.text(caption).table(table)
        for name, (caption, draw) in self.plots.items():
            save_figure(figure := draw(), out / f"{name}.png")
            page.figure(figure, caption)
        page.write(out / "report.html")
        note(f"The report is {out / 'report.html'}.")


def _records(table: Table) -> list[dict[str, Any]]:
    keys = [heading.replace(" ", "_") for heading in table.header]
    return [dict(zip(keys, row, strict=True)) for row in table.rows]
