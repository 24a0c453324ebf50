"""`budwood plugins`."""

from typing import Annotated, Any

import attrs
import typer

from budwood.cli.options import JsonFlag
from budwood.cli.output import note, print_json
from budwood.component import parameters_of, summary_of
from budwood.errors import unknown
from budwood.primitives import Function
from budwood.registry import KINDS, Offer, installed
from budwood.specs import to_data


def plugins(
    kind: Annotated[
        str | None, typer.Argument(metavar="[KIND]", help=f"Only one of: {', '.join(KINDS)}.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """List what is installed: components, their parameters and the papers they cite."""
    if kind is not None and kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    registry = installed()
    kinds = [kind] if kind else KINDS
    offers = {kind: [describe(offer) for offer in registry.offers(kind)] for kind in kinds}
    for clash in registry.clashes():
        note(clash)
    if json:
        print_json({"packages": registry.versions, "failures": registry.failures, "offers": offers})
        return
    print(", ".join(f"{name} {version}" for name, version in registry.versions.items()))
    for heading, described in offers.items():
        if described:
            print(f"\n{heading}", *map(_entry, described), sep="\n")


def describe(offer: Offer) -> dict[str, Any]:
    """An offer as plain data."""
    item = offer.item
    documented = item.apply if isinstance(item, Function) else item
    fields = parameters_of(item) if isinstance(item, type) else {}
    return {
        "name": item.name,
        "package": offer.package,
        "summary": getattr(item, "summary", None) or summary_of(documented),
        "paper": getattr(item, "paper", ""),
        "parameters": [_describe_parameter(field) for field in fields.values()],
    }


def _describe_parameter(field: attrs.Attribute[Any]) -> dict[str, Any]:
    default: Any = field.default
    required = default is attrs.NOTHING
    computed = isinstance(default, attrs.Factory)  # type: ignore[arg-type]
    return {
        "name": field.name,
        "required": required,
        "default": None if required or computed else to_data(default),
        "help": field.metadata.get("help", ""),
    }


def _entry(offer: dict[str, Any]) -> str:
    source = "; ".join(filter(None, (offer["package"], offer["paper"])))
    lines = [f"  {offer['name']:<22} {offer['summary']} [{source}]"]
    for parameter in offer["parameters"]:
        lines.append(f"      {as_written(parameter):<26} {parameter['help']}")
    return "\n".join(lines)


def as_written(parameter: dict[str, Any]) -> str:
    """A parameter with its default, as the command line would take it."""
    return f"{parameter['name']}={'...' if parameter['required'] else _text(parameter['default'])}"


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return str(value["name"])
    if isinstance(value, list):
        return ",".join(map(_text, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
