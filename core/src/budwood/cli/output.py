"""Results go to standard output, and everything else to standard error."""

import io
import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

from budwood.errors import BudwoodError


def note(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def whole_output() -> Iterator[None]:
    """Fail with one line if standard output cannot take all that the block prints."""
    real, gathered = sys.stdout, io.StringIO()
    if real.isatty():
        yield
        return
    try:
        with redirect_stdout(gathered):
            yield
    finally:
        try:
            _write_all(real, gathered.getvalue())
        except OSError as error:
            # What is still buffered would fail again, with a traceback, when Python exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), real.fileno())
            raise BudwoodError(f"Cannot write standard output: {error.strerror}.") from error


def _write_all(stream: TextIO, text: str) -> None:
    if not hasattr(stream, "buffer"):
        stream.write(text)
        return
    # A text stream says nothing when the system takes only a part of a large write.
    rest = memoryview(text.encode(errors="backslashreplace"))
    while rest:
        rest = rest[stream.buffer.write(rest) :]
    stream.buffer.flush()


def to_json(data: Any, indent: int | None = 2) -> str:
    """Strict JSON, in which a number that is not finite becomes null."""
    return json.dumps(_finite(data), indent=indent, ensure_ascii=False, allow_nan=False)


def print_json(data: Any) -> None:
    print(to_json(data))


def _finite(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _finite(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_finite(value) for value in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data
