"""What a user can say about a file, in place of each guess."""

from typing import Literal

import attrs

from budwood import parameter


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
