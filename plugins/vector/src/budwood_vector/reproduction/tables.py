"""Where the paper's tables come from: the user's folder, or the UCI Machine Learning Repository."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

lazy import pooch

from budwood import BudwoodError, atomic_write, listing, unknown
from budwood_vector.reproduction.paper import TABLE_4

UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases/"


class Source(NamedTuple):
    """A file at UCI, whose last column is the class, and the label that each class is given."""

    path: str
    sha256: str
    labels: dict[str, str]
    identifiers: int = 0
    """Leading columns that are no features."""


# All are under CC BY 4.0. The sixth table, pid, has been withdrawn.
SOURCES = {
    "bcw": Source(
        "breast-cancer-wisconsin/breast-cancer-wisconsin.data",
        "402c585309c399237740f635ef9919dc512cca12cbeb20de5e563a4593f22b64",
        {"2": "benign", "4": "malignant"},
        identifiers=1,
    ),
    "cmc": Source(
        "cmc/cmc.data",
        "ad2a49da55df24b061a994ecc4d90c856aba35acd05138851aa251c4f06303c9",
        {"1": "no_use", "2": "use", "3": "use"},
    ),
    "ger": Source(
        "statlog/german/german.data-numeric",
        "2752b044394958ab6dd193a0b56ca0f0b3a2d8bc7cb8c008e35a5e84bbec02f8",
        {"1": "good", "2": "bad"},
    ),
    "ion": Source(
        "ionosphere/ionosphere.data",
        "46d52186b84e20be52918adb93e8fb9926b34795ff7504c24350ae0616a04bbd",
        {"g": "good", "b": "bad"},
    ),
    "spa": Source(
        "spambase/spambase.data",
        "b1ef93de71f97714d3d7d4f58fc9f718da7bbc8ac8a150eff2778616a8097b12",
        {"0": "nonspam", "1": "spam"},
    ),
}


def in_folder(folder: Path, names: Sequence[str]) -> dict[str, Path]:
    """The named tables or, with no names, those of the paper's that the folder has."""
    found = [name for name in TABLE_4 if (folder / f"{name}.csv").is_file()]
    if not (names or found):
        raise BudwoodError(f"{folder} has none of {listing(f'{name}.csv' for name in TABLE_4)}.")
    return {name: folder / f"{name}.csv" for name in names or found}


def downloaded(names: Sequence[str], base_url: str) -> dict[str, Path]:
    """The named tables, or all that UCI has, as CSV files in the user's cache."""
    for name in names:
        if name in TABLE_4 and name not in SOURCES:
            raise BudwoodError(f"UCI has withdrawn {name}. Put your {name}.csv in a --data folder.")
        if name not in SOURCES:
            raise unknown("set", name, SOURCES)
    return {name: _fetch(name, base_url) for name in names or SOURCES}


def _fetch(name: str, base_url: str) -> Path:
    source = SOURCES[name]
    url = f"{base_url.rstrip('/')}/{source.path}"
    try:
        raw = Path(pooch.retrieve(url, source.sha256, f"{name}.data", pooch.os_cache("budwood")))
    except (OSError, ValueError) as error:
        raise BudwoodError(f"Cannot get {url}: {error} If you have it, use --data.") from error
    with atomic_write(table := raw.with_suffix(".csv")) as file:
        file.write(_as_csv(raw.read_text("ascii"), source).encode())
    return table


def _as_csv(raw: str, source: Source) -> str:
    lines = filter(None, map(str.strip, raw.splitlines()))
    rows = [re.split(r",|\s+", line)[source.identifiers :] for line in lines]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*(f"x{number}" for number in range(1, len(rows[0]))), "class"])
    for *cells, label in rows:
        writer.writerow([*("" if cell == "?" else cell for cell in cells), source.labels[label]])
    return text.getvalue()
