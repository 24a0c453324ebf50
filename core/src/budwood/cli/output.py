"""Results go to standard output, and everything else to standard error."""

import json
import math
import sys
from typing import Any


def note(message: str) -> None:
    print(message, file=sys.stderr)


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
