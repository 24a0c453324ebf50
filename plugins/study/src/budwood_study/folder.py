"""A study's folder: what study it holds, and a line of JSON for each run."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from filelock import FileLock, Timeout

from budwood import BudwoodError, atomic_write, in_brief
from budwood.cli import to_json
from budwood_study.trials import FORMAT, Line

DESIGN = "study.json"
RUNS = "runs.jsonl"
FAILURES = "failures.jsonl"
REPORTS = ("report.html", "runs.csv", "summary.csv", "comparisons.csv")


def read_design(folder: Path) -> dict[str, Any]:
    path = folder / DESIGN
    try:
        design = dict(json.loads(path.read_bytes()))
    except OSError as error:
        raise BudwoodError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise BudwoodError(f"{path} does not describe a study: {error}") from error
    if design.get("format") != FORMAT:
        raise BudwoodError(
            f"{path} has format {design.get('format')!r}, but this version reads format {FORMAT}."
        )
    return design


def read_lines(path: Path, parse: Callable[[dict[str, Any]], Any]) -> list[Any]:
    """A line counts once its newline is written, so one that a crash cut short is no run."""
    if not path.exists():
        return []
    parsed: list[Any] = []
    try:
        with path.open("rb") as file:
            parsed.extend(parse(json.loads(line)) for line in file if line.endswith(b"\n"))
    except OSError as error:
        raise BudwoodError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise BudwoodError(
            f"Line {len(parsed) + 1} of {path} is damaged ({type(error).__name__}: {error}). "
            "Delete that line, and the study will run it again."
        ) from error
    return parsed


@contextmanager
def claimed(folder: Path, design: Mapping[str, Any]) -> Iterator[None]:
    """Hold a folder for this study, alone. One that holds anything else is left as it is."""
    _check_holds(folder, design)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise BudwoodError(f"Another process is running a study in {folder}.") from None
    except OSError as error:
        raise BudwoodError(f"Cannot write to {folder}: {error.strerror}.") from error
    with lock:
        _check_holds(folder, design)  # another may have come and gone since the first look
        with atomic_write(folder / DESIGN) as file:
            file.write(to_json(design).encode() + b"\n")
        yield


def store(folder: Path, line: Line) -> None:
    path = folder / (FAILURES if line.failed else RUNS)
    try:
        with path.open("ab") as file:
            file.write(line.text.encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise BudwoodError(f"Cannot write {path}: {error.strerror}.") from error


def make_ready(folder: Path) -> None:
    """Drop a line that was cut short, and the failures, which are about to be tried again."""
    (folder / FAILURES).unlink(missing_ok=True)
    if (folder / RUNS).exists():
        with (folder / RUNS).open("rb") as file:
            whole = sum(len(line) for line in file if line.endswith(b"\n"))
        os.truncate(folder / RUNS, whole)


def _check_holds(folder: Path, design: Mapping[str, Any]) -> None:
    if (folder / DESIGN).exists():
        stored, wanted = (
            read_design(folder).get("identity"),
            json.loads(to_json(design["identity"])),
        )
        if where := _first_difference(stored, wanted, []):
            raise BudwoodError(f"{folder} holds a different study: {where}. Use another folder.")
        return
    for name in (RUNS, FAILURES, *REPORTS):
        if (folder / name).exists():
            raise BudwoodError(f"{folder} has a {name} that is no study's. Use another folder.")


def _first_difference(stored: Any, wanted: Any, path: list[str]) -> str | None:
    if in_brief(stored) == in_brief(wanted):
        return None
    if isinstance(stored, dict) and isinstance(wanted, dict):
        if stored.keys() <= wanted.keys() and stored.get("name") == wanted.get("name"):
            each = (_first_difference(stored.get(k), wanted[k], [*path, k]) for k in wanted)
            return next(filter(None, each))
        stored, wanted = (side.get("name", list(side)) for side in (stored, wanted))
    return f"{' > '.join(path)} is {stored!r} there and {wanted!r} here"
