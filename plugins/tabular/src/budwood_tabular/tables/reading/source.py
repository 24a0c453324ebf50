"""A table's bytes, from a file or standard input, unpacked and decoded."""

import io
import os
import sys
from pathlib import Path
from typing import IO, Any

from zlib_ng import gzip_ng, zlib_ng
lazy from charset_normalizer import from_bytes

from budwood import BudwoodError
from budwood_tabular.tables.limits import MOST_BYTES


def read_bytes(source: str) -> bytes:
    try:
        if source == "-":
            data = _at_most_the_limit(sys.stdin.buffer, source)
        else:
            with Path(source).open("rb") as file:
                check_size(os.fstat(file.fileno()).st_size, source)
                data = _at_most_the_limit(file, source)
        if data.startswith(b"\x1f\x8b"):
            return _at_most_the_limit(gzip_ng.open(io.BytesIO(data)), source)
        return data
    except (OSError, EOFError, zlib_ng.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise BudwoodError(f"Cannot read {source}: {reason}.") from error


def as_utf8(data: bytes, encoding: str | None, source: str) -> bytes:
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff").encode()
        except (LookupError, UnicodeError) as error:
            raise BudwoodError(f"Cannot read {source} as {encoding}: {error}.") from error
    if data.isascii():
        return data

    usual = ["utf_8", "utf_16", "utf_32", "cp1252"]
    if not (
        matches := from_bytes(data, cp_isolation=usual, threshold=10, preemptive_behaviour=False)
    ):
        raise BudwoodError(f"{source} is not text in a usual encoding. Name one with --encoding.")
    return str(min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset)).encode()


def check_size(size: int, source: str) -> None:
    if size > MOST_BYTES:
        raise BudwoodError(f"{source} is over the limit of {MOST_BYTES >> 30} GiB, unpacked.")


def _at_most_the_limit(file: IO[bytes] | Any, source: str) -> bytes:
    gathered = io.BytesIO()
    while chunk := file.read(1 << 24):
        gathered.write(chunk)
        check_size(gathered.tell(), source)
    return gathered.getvalue()
