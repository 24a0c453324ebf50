"""Components as users write them, `name:key=value,key=value` or a table, and back again."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from numbers import Integral, Real
from types import NoneType
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin

import attrs

from budwood.adapters import adapted, name_of
from budwood.component import Component, parameters_of
from budwood.errors import BudwoodError, unknown
from budwood.primitives import Function, Primitive, PrimitiveSet
from budwood.registry import KINDS, Registry, installed

_STARTS_WITH_KEY = re.compile(r"\s*[\w-]+\s*=(?!=)")
_MAX_NESTING = 20


def parse_spec(spec: str | Mapping[str, Any]) -> dict[str, Any]:
    """The table form of a component: its `name`, if one is given, and its parameters.

    A value runs to the next `,key=`, so it may hold commas. Brackets guard a nested component:
    `wrapper:inner=(name:a=1,b=2),c=3`.
    """
    if isinstance(spec, Mapping):
        return {str(key).replace("-", "_"): value for key, value in spec.items()}
    name, _, rest = spec.partition(":")
    table = {"name": name.strip()} if name.strip() else {}
    for pair in _split(rest, before_keys=True):
        key, equals, value = pair.partition("=")
        if not equals:
            raise BudwoodError(f"In {spec!r}, {pair!r} should be written key=value.")
        table[key.strip()] = value.strip()
    return parse_spec(table)


def build(kind: str, spec: Any, registry: Registry | None = None) -> Any:
    """The component of this kind that `spec` describes. One that is already made passes through."""
    registry = registry or installed()
    contract, spec = KINDS[kind].contract, adapted(kind, spec)
    if isinstance(spec, type) and issubclass(spec, contract):
        return _instantiate(spec, {}, registry)
    if isinstance(spec, contract):
        return spec
    if not isinstance(spec, str | Mapping):
        raise BudwoodError(f"A {kind} is given by name, as a table or as an object, not {spec!r}.")
    values = parse_spec(spec)
    name = values.pop("name", None)
    if not isinstance(name, str):
        raise BudwoodError(f"The {kind} {spec!r} has no name.")
    offered = registry.find(kind, name)
    if isinstance(offered, type):
        return _instantiate(offered, values, registry)
    if values:
        raise BudwoodError(f"The {kind} {name!r} takes no parameters.")
    return offered


def build_primitives(specs: Any, registry: Registry | None = None) -> tuple[Primitive, ...]:
    """Primitives from names, sets, objects and plain functions. A repeated name keeps the last.

    Constants with different parameters are all kept.
    """
    found: dict[str, Primitive] = {}
    for spec in _items(specs):
        is_plain_function = callable(spec) and not isinstance(spec, type)
        item = Function(spec) if is_plain_function else build("primitive", spec, registry)
        members = (
            build_primitives(item.members, registry) if isinstance(item, PrimitiveSet) else [item]
        )
        found |= {repr(to_data(member)): member for member in members}
    return tuple(found.values())


def to_data(value: Any) -> Any:
    """A setting as plain data, from which `build` makes the same again."""
    if isinstance(value, Component):
        fields = parameters_of(type(value))
        return {"name": value.name} | {key: to_data(getattr(value, key)) for key in fields}
    if isinstance(value, tuple):
        return [to_data(item) for item in value]
    if isinstance(value, Primitive):
        return value.name
    # A script's function can be recorded by name, but only the script can supply it again.
    return name_of(value) if callable(value) and not isinstance(value, type) else value


def in_brief(data: Any) -> Any:
    """Settings as data, without what is unset, and with a bare name for a table of only that.

    Stored settings are compared in this form, so that a component may gain an optional parameter.
    """
    if isinstance(data, list):
        return list(map(in_brief, data))
    if not isinstance(data, dict):
        return data
    table = {key: in_brief(value) for key, value in data.items() if value is not None}
    return table["name"] if table.keys() == {"name"} else table


def convert(value: Any, annotation: Any, label: str, registry: Registry) -> Any:
    """A value from text, TOML or Python as the type that a field declares."""
    while isinstance(annotation, TypeAliasType):
        annotation = annotation.__value__
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Union:
        return _convert_to_any_of(value, arguments, label, registry)
    if origin is Literal:
        if not isinstance(value, str) or value not in arguments:
            raise unknown(label, str(value), arguments)
        return value
    if origin is tuple:
        if arguments[0] == Primitive:
            return build_primitives(value, registry)
        return tuple(convert(item, arguments[0], label, registry) for item in _items(value))
    for kind, (_, contract) in KINDS.items():
        if annotation is contract:
            bracketed = isinstance(value, str) and value.startswith("(") and value.endswith(")")
            return build(kind, value[1:-1] if bracketed else value, registry)
    if annotation not in _SCALARS:
        return value
    wanted, read = _SCALARS[annotation]
    try:
        return read(value)
    except ValueError, KeyError, OverflowError:
        raise BudwoodError(f"{label} must be {wanted}, not {value!r}.") from None


def _instantiate(component: type, values: dict[str, Any], registry: Registry) -> Any:
    name = getattr(component, "name", component.__name__)
    fields = parameters_of(component)
    for key in sorted(values.keys() - fields):
        raise unknown(f"{name!r} parameter", key, fields)
    for key, field in fields.items():
        if field.default is attrs.NOTHING and key not in values:
            raise BudwoodError(f"{name!r} needs a value for {key}: write {name}:{key}=...")
    return component(
        **{
            key: convert(value, fields[key].type, f"{key} of {name!r}", registry)
            for key, value in values.items()
        }
    )


def _convert_to_any_of(value: Any, options: tuple[Any, ...], label: str, registry: Registry) -> Any:
    if NoneType in options and (value is None or (isinstance(value, str) and value == "none")):
        return None
    *others, last = (option for option in options if option is not NoneType)
    for option in others:
        with suppress(BudwoodError):
            return convert(value, option, label, registry)
    # Whatever looks like a number was meant for the first option, so that error is the useful one.
    meant = others[0] if others and re.fullmatch(r"[-+.\d]+", str(value)) else last
    return convert(value, meant, label, registry)


def _items(value: Any) -> list[Any]:
    if isinstance(value, str):
        return list(_split(value, before_keys=False))
    return list(value) if isinstance(value, list | tuple) else [value]


def _split(text: str, *, before_keys: bool) -> list[str]:
    """Cut at the commas outside brackets that are, or are not, followed by `key=`."""
    pieces, start, depth = [], 0, 0
    for position, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if depth > _MAX_NESTING:
            raise BudwoodError(f"Brackets in a component may nest {_MAX_NESTING} deep at most.")
        is_outer_comma = character == "," and depth == 0
        if is_outer_comma and bool(_STARTS_WITH_KEY.match(text, position + 1)) == before_keys:
            pieces.append(text[start:position])
            start = position + 1
    return [piece.strip() for piece in (*pieces, text[start:]) if piece.strip()]


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, str | Real):
        raise ValueError
    if not math.isfinite(number := float(value)):
        raise ValueError
    return number


def _whole_number(value: Any) -> int:
    is_exact = isinstance(value, Integral) or (isinstance(value, str) and value.isdecimal())
    if not (number := _number(value)).is_integer():
        raise ValueError
    return int(value if is_exact else number)


def _text(value: Any) -> str:
    if isinstance(value, bool | list | Mapping | NoneType):
        raise ValueError
    return str(value)


_SCALARS: dict[Any, tuple[str, Callable[[Any], Any]]] = {
    int: ("a whole number", _whole_number),
    float: ("a finite number", _number),
    bool: ("true or false", lambda value: {"true": True, "false": False}[str(value).lower()]),
    str: ("text", _text),
}
