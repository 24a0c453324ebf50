"""Weka's ARFF, dense or sparse, as Weka's own tokenizer reads it.

The Python libraries for it cut decimals from integer attributes, and refuse tabs and dates.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from budwood import BudwoodError
from budwood_tabular.tables.limits import check_shape

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]|[^\s,{}%]+""")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}


class _Attribute(NamedTuple):
    name: str
    kind: str
    labels: list[str]

    @property
    def left_out(self) -> str | None:
        """The value of a cell that a sparse row does not mention."""
        return "0" if self.kind == "number" else next(iter(self.labels), None)


def read_arff(data: bytes, source: str) -> pl.DataFrame:
    lines = _lines(data.decode())
    try:
        attributes = _attributes(lines)
        check_shape(data.count(b"\n") - len(attributes), len(attributes), source)
        rows = [_row(number, tokens, attributes) for number, tokens in lines]
        frame = pl.DataFrame(rows, {a.name: pl.String for a in attributes}, orient="row")
        return pl.DataFrame([_typed(frame[each.name], each) for each in attributes])
    except BudwoodError:
        raise
    except (ValueError, pl.exceptions.PolarsError) as error:
        raise BudwoodError(f"{source} is not valid ARFF: {error}.") from error


def _lines(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if tokens := [token for token in _TOKEN.findall(line) if token[0] != "%"]:
            yield number, tokens


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] != token[-1] or token[0] not in "'\"":
        return token
    return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), token[1:-1])


def _attributes(lines: Iterator[tuple[int, list[str]]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, (keyword, *rest) in lines:
        match keyword.lower(), rest:
            case "@relation", _:
                pass
            case "@data", [] if attributes:
                return attributes
            case "@attribute", [name, *_] if _unquoted(name) in (a.name for a in attributes):
                raise ValueError(f"line {number:,} declares {name} again")
            case "@attribute", [name, "{", *labels, "}"]:
                attributes.append(_Attribute(_unquoted(name), "nominal", [*map(_unquoted, labels)]))
            case "@attribute", [name, kind, *_] if kind.lower() in ("numeric", "real", "integer"):
                attributes.append(_Attribute(_unquoted(name), "number", []))
            case "@attribute", [name, kind, *_] if kind.lower() in ("string", "date"):
                attributes.append(_Attribute(_unquoted(name), kind.lower(), []))
            case _:
                raise ValueError(
                    f"line {number:,} declares no attribute of a kind that a table has"
                )
    raise ValueError("it has no @data")


def _row(number: int, tokens: list[str], attributes: list[_Attribute]) -> list[str | None]:
    if len(tokens) > 3 and tokens[-3] == "{":
        if float(tokens[-2]) != 1:
            raise ValueError(f"line {number:,} has a weight. Make it a column, for --weight")
        tokens = tokens[:-3]
    cells = [None if token == "?" else _unquoted(token) for token in tokens]
    if tokens[0] != "{":
        if len(cells) != len(attributes):
            raise ValueError(f"line {number:,} has {len(cells)} values, not {len(attributes)}")
        return cells
    row = [attribute.left_out for attribute in attributes]
    for index, cell in zip(tokens[1:-1:2], cells[2:-1:2], strict=True):
        if not 0 <= int(index) < len(row):
            raise ValueError(
                f"line {number:,} has a value for attribute {index}, which there is not"
            )
        row[int(index)] = cell
    return row


def _typed(cells: pl.Series, attribute: _Attribute) -> pl.Series:
    typed = cells
    if attribute.kind == "number":
        typed = cells.cast(pl.Float64, strict=False)
    elif attribute.kind == "nominal":
        typed = cells.set(~cells.is_in(attribute.labels).fill_null(True), None)
    if len(wrong := cells.filter(typed.is_null()).drop_nulls()):
        raise ValueError(f"{wrong[0]!r} is not a value of the attribute {attribute.name!r}")
    return typed
