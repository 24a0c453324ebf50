"""Columns that would only mislead a search, and columns that look too good to be true."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from budwood import Floats
from budwood_engine import spread
from budwood_tabular.tables.examples import Categories, Examples, counts_rows

_DATE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    r"|\d\d?[- ][a-z]{3,9}[-, ]+\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4})(?:[ T]\d.*)?",
    re.IGNORECASE,
)
_ID = re.compile(r"(?i:(?:.*[\W_])?(?:id|key)|no\.?|nr\.?|#|index|row|unnamed: 0)|.*[a-z](?:Id|ID)")

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_WORDS_FOR_CLASSES = frozenset(
    ("category", "class", "cluster", "code", "cultivar", "diagnosis", "digit", "group", "kind")
) | {"label", "method", "segment", "species", "status", "type", "variety"}
_WORDS_FOR_TIME = frozenset(
    f"{word}{plural}"
    for word in ("t", "time", "second", "minute", "hour", "day", "week", "month", "year", "age")
    for plural in ("", "s")
)
_COUNT = re.compile(r"(?i)count|size|number|(?:^|[\W_])(?:n|num)[\W_]")

_FEW = 20
_ROWS_TO_JUDGE_BY = 5000


def reason_to_leave_out(name: str, column: Floats | Categories, is_first_and_unnamed: bool) -> str:
    """What is wrong with a column, or nothing."""
    if isinstance(column, Categories):
        filled = int(np.sum(column.codes >= 0))
        some = column.labels[:: 1 + len(column.labels) // 100]
        if sum(bool(_DATE.fullmatch(label)) for label in some) > 0.9 * len(some):
            return "holds dates"
        is_various = len(column.labels) > max(_FEW, filled / 2) or 2 < len(column.labels) == len(
            column
        )
        return "holds ids or free text" if is_various else ""
    if np.isnan(column).all():
        return "is empty"
    if (
        not (_ID.fullmatch(name) or is_first_and_unnamed)
        or len(column) < 5
        or (column % 1 > 0).any()
    ):
        return ""
    is_distinct = len(np.unique(column)) > 0.9 * len(column)
    # Without a name to go by, it must count the rows or be as long as a serial number.
    is_serial = (
        bool(_ID.fullmatch(name))
        or np.ptp(column) < 1.1 * len(column)
        or 1e4 < np.nanmin(column) < 1e8
    )
    return "looks like a row id" if is_distinct and is_serial else ""


def numbers_sorted_rows(
    name: str, column: Floats | Categories, target: Floats, has_classes: bool
) -> bool:
    """Whether a column only counts the rows of a table that was sorted by its target."""
    if isinstance(column, Categories) or len(column) < 10 or (column[:100] % 1 > 0).any():
        return False
    # A running total rises with time just as sorted values do with their rank.
    if not has_classes and not _WORDS_FOR_TIME.isdisjoint(map(str.lower, _WORD.findall(name))):
        return False
    order = column.argsort()[: np.count_nonzero(~np.isnan(column))]
    steps, rises = np.diff(column[order]), np.diff(target[order])
    if len(order) < 0.9 * len(column) or not ((steps >= 1).all() and rises.any()):
        return False
    # A filter leaves small gaps in a count.
    is_regular = np.mean(steps == np.median(steps)) > 0.9 or np.median(steps) <= 2
    if not (np.mean(steps == 1) > 0.7 or (is_regular and counts_rows(column))):
        return False
    if has_classes:
        return bool(np.count_nonzero(rises) < len(np.unique(target)))
    # Sorted values rise by fits and starts. A quantity that depends on the column rises evenly.
    earlier, later = np.abs(rises[:-1]), np.abs(rises[1:])
    is_fitful = np.mean(np.minimum(earlier, later) <= 0.6 * np.maximum(earlier, later)) > 0.45
    return bool(((rises >= 0).all() or (rises <= 0).all()) and is_fitful)


def names_classes(name: str) -> bool:
    """Whether a target's name says that its numbers are codes for classes."""
    return not _WORDS_FOR_CLASSES.isdisjoint(
        word.lower() for word in _WORD.findall(name)[-2:]
    ) and not _COUNT.search(name)


def near_twins(labels: Sequence[str]) -> tuple[str, str] | None:
    """Two labels that may be one, mistyped: they differ only in accents, spaces or punctuation."""
    seen: dict[str, str] = {}
    for label in labels:
        bare = re.sub(r"[\s.,;:!?'\u2019_\u0300-\u036f]", "", unicodedata.normalize("NFKD", label))
        if (earlier := seen.setdefault(bare.casefold(), label)) != label and bare.isalpha():
            return earlier, label
    return None


def giveaways(examples: Examples) -> Iterator[str]:
    """The columns from which alone the target follows almost exactly."""
    rows = slice(None, None, 1 + len(examples) // _ROWS_TO_JUDGE_BY)
    target = examples.target[rows]
    if len(target) < _FEW or np.ptp(target) == 0:
        return
    for name, whole in examples.columns.items():
        column = whole[rows]
        if isinstance(column, Categories):
            if len(column.labels) < len(target) / 5 and _breaks(column.codes, target) <= len(
                column.labels
            ):
                yield name
        elif np.isnan(column).mean() < 0.1:
            known, answers = column[~np.isnan(column)], target[~np.isnan(column)]
            is_split = bool(examples.classes) and _breaks(known, answers) < len(examples.classes)
            if np.ptp(known) > 0 and (is_split or _correlation(known, answers) > 0.9999):
                yield name


def _breaks(column: np.ndarray, target: Floats) -> float:
    """How often the target changes along the sorted column; infinite if a value has two."""
    order = column.argsort()
    changes, is_tied = np.diff(target[order]) != 0, np.diff(column[order]) == 0
    return np.inf if (changes & is_tied).any() else float(changes.sum())


def _correlation(a: Floats, b: Floats) -> float:
    (mean_a, deviation_a), (mean_b, deviation_b) = spread(a), spread(b)
    return abs(float(np.mean((a - mean_a) / deviation_a * ((b - mean_b) / (deviation_b or 1)))))
