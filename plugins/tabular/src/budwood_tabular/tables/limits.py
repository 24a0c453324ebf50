"""The stated limits on a table, all set well above real use."""

from budwood import BudwoodError

MOST_BYTES = 1 << 30
MOST_CELLS = 100_000_000
MOST_COLUMNS = 20_000
MOST_CLASSES = 50

LARGEST_TARGET = 1e150
"""Beyond this a squared error is no longer a finite number."""


def check_shape(rows: int, columns: int, what: str = "The table") -> None:
    if columns > MOST_COLUMNS:
        raise BudwoodError(f"{what} has {columns:,} columns; the limit is {MOST_COLUMNS:,}.")
    if rows * columns > MOST_CELLS:
        raise BudwoodError(
            f"{what} has {rows:,} rows × {columns:,} columns; the limit is {MOST_CELLS:,} cells. "
            "A sample of the rows will give as good a formula."
        )
