"""When two cells of text are the same category."""

import re
import zlib

MISSING = ("", "?", "na", "n/a", "nan", "none", "null", "#n/a", "<na>")
"""Cells that count as empty among numbers, in any case."""

MANY_NUMBERS, FEW_WORDS = 20, 3
"""So few different words among so many different numbers do not make a column text."""

HARD_SPACES = "\u00a0\u202f"
_AS_PLAIN_SPACES = str.maketrans(HARD_SPACES, " " * len(HARD_SPACES))

_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,15})?")
_TRUTHS = ("false", "true")


def plainly_spaced(text: str) -> str:
    return text.translate(_AS_PLAIN_SPACES).strip()


def label_key(label: str) -> str:
    """What tells one category from another: not case, nor the spaces around it."""
    return plainly_spaced(label).lower()


def respellings(key: str) -> list[str]:
    """What a label may turn into in a program or a database that stores it as a number or a
    truth."""
    if key in _TRUTHS:
        number = float(_TRUTHS.index(key))
    elif _NUMBER.fullmatch(key):
        number = float(key)
    else:
        return []
    found = [f"{number:.{places}f}" for places in range(3)] if number % 1 == 0 else [repr(number)]
    found += [_TRUTHS[int(number)]] if number in (0, 1) else []
    return [spelling for spelling in found if spelling != key]


def checksum(key: str) -> int:
    """What a model keeps of a label that its formula does not show: enough to know it again."""
    return zlib.crc32(key.encode(errors="replace"))
