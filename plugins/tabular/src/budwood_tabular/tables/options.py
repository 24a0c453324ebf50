"""What a user can say about a file, in place of each guess."""

from typing import Literal

import attrs

from budwood import parameter
from budwood_tabular.tables.examples import Task


@attrs.frozen(slots=False, kw_only=True)
class FileOptions:
    separator: str | None = parameter(
        None, help="One character, or comma, semicolon, tab, or spaces for runs of them."
    )
    decimal: Literal["point", "comma"] | None = parameter(None, help="point or comma.")
    encoding: str | None = parameter(
        None, help="Such as cp1251. UTF-8, UTF-16 and Windows-1252 need no mention."
    )
    header: bool | None = parameter(None, help="true if the first row names the columns, or false.")
    skip_rows: int | None = parameter(
        None, help="The rows above the table, not counting blank ones.", at_least=0
    )
    sheet: str | None = parameter(None, help="A workbook's sheet; by default the largest.")


@attrs.frozen(slots=False)
class TableOptions(FileOptions):
    """What a user can say about a table that is to be fitted."""

    data: str = parameter(help="A file, - for standard input, or example:NAME.")
    target: str | None = parameter(
        None, help="The column to predict, by name or 1-based number; by default the last."
    )
    task: Task | None = parameter(
        None, help="classification or regression; by default the target's values decide."
    )

    ignore: tuple[str, ...] = parameter((), help="Columns to leave out.")
    keep: tuple[str, ...] = parameter(
        (),
        help="Columns to use as they are, though they look like ids or dates, or mistyped.",
    )
    text: tuple[str, ...] = parameter((), help="Columns of numbers to treat as categories.")
    weight: str | None = parameter(None, help="A column that says how much each row counts.")
    class_weight: Literal["balanced"] | None = parameter(
        None, help="balanced, to give each class the same weight in all."
    )
