"""Writing a file so that a failure leaves the old one whole, and no input is written over."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from budwood.errors import BudwoodError

type AnyPath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: AnyPath) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only if the block ends without an error."""
    with _reporting(path):
        if _is_stream(Path(path)):
            with Path(path).open("wb") as file:
                yield file
            return
        target = Path(path).resolve()
        with _draft_beside(target) as draft:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def check_outputs(outputs: Iterable[AnyPath | None], inputs: Iterable[AnyPath | None] = ()) -> None:
    """Fail now, not after the work, if an output cannot be written or is already in use."""
    # "-" is standard input, which a shell may have opened on the very file that is to be written.
    taken = [Path("/dev/stdin" if p == "-" else p).resolve() for p in inputs if p is not None]
    for path in outputs:
        if path is None or _is_stream(Path(path)):
            continue
        target = Path(path).resolve()
        with _reporting(path), _draft_beside(target):
            if any(target == other or _is_same_file(target, other) for other in taken):
                raise BudwoodError(f"Cannot write {path}: this command already uses that file.")
        taken.append(target)


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    if target.is_dir():
        raise IsADirectoryError(0, "it is a folder")
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    draft.touch(exist_ok=False)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _reporting(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BudwoodError(f"Cannot write {path}: {error.strerror or error}.") from error


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/null, which must be written to and never replaced."""
    return path.is_char_device() or path.is_fifo()


def _is_same_file(a: Path, b: Path) -> bool:
    return a.exists() and b.exists() and a.samefile(b)
