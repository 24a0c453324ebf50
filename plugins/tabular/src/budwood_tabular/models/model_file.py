"""Model files: versioned JSON, with formulas stored as they print. Nothing in one is run."""

import json
import math
import os
import warnings
from collections.abc import Sequence
from itertools import starmap
from pathlib import Path
from typing import Any

import attrs

from budwood import (
    BudwoodError,
    Function,
    Primitive,
    atomic_write,
    build_primitives,
    installed,
    listing,
)
from budwood.cli import to_json
from budwood_engine import (
    ARGUMENTS,
    FUNCTIONS,
    Formula,
    Variable,
    is_built_in,
    parse_formula,
)
from budwood_tabular.models.holding import UNLIMITED, Hold, Range
from budwood_tabular.models.model import Candidate, Model
from budwood_tabular.tables.examples import Layout
from budwood_tabular.tables.inputs import parse
lazy from budwood_engine import Definition, definition_of

FORMAT = "budwood-model"
VERSION = 2


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    functions = model.own_functions
    if clashing := [each.name for each in functions if each.name in FUNCTIONS]:
        raise BudwoodError(f"A function of your own needs a name other than {listing(clashing)}.")
    defined = {f.name: _described(f, formula) for f in functions if (formula := definition_of(f))}
    if needed := [
        f.name for f in functions if f.name not in defined and not installed().is_offered(f)
    ]:
        warnings.warn(
            f"No formula can state {listing(needed)}, so the model will load only where a plugin "
            "offers that primitive.",
            stacklevel=2,
        )
    data = {
        "format": FORMAT,
        "version": VERSION,
        "layout": attrs.asdict(model.layout),
        "classes": model.classes,
        "fills": model.fills,
        "ranges": model.ranges,
        "labels": {name: sorted(checksums) for name, checksums in model.labels.items()},
        "fallbacks": model.fallbacks,
        "functions": defined,
        "primitives": sorted({each.name for each in functions} - defined.keys()),
        "measure": model.measure,
        "chosen": model.chosen,
        "front": list(map(_entry, model.front)),
        **({"constants": model.constants} if model.constants else {}),
        **model.origin,
    }
    # A line for each key: compact, yet readable and easy to compare.
    lines = (f"{to_json(key)}: {to_json(value, indent=None)}" for key, value in data.items())
    with atomic_write(path) as file:
        file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def load_model(path: str | os.PathLike[str]) -> Model:
    try:
        data = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise BudwoodError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise BudwoodError(f"{path} is damaged, or is not a model file: {error}") from error
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise BudwoodError(f"{path} is not a budwood model file.")
    if isinstance(data.get("version"), int) and data["version"] > VERSION:
        raise BudwoodError(
            f"{path} is in format {data['version']}, from a newer budwood; this one reads up to "
            f"format {VERSION}. Upgrade budwood-tabular."
        )
    try:
        primitives = build_primitives(data.get("primitives", []))
    except BudwoodError as error:
        raise BudwoodError(f"{path} needs a plugin that is not installed. {error}") from error
    try:
        return _checked(_model(_upgraded(data), primitives))
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise BudwoodError(f"{path} is damaged: {type(error).__name__}: {error}") from error


def _entry(candidate: Candidate) -> dict[str, Any]:
    entry = {"loss": candidate.loss, "formulas": list(map(str, candidate.formulas))}
    return entry | ({} if candidate.hold == Hold() else {"hold": candidate.hold._asdict()})


def _hold(
    columns: Sequence[str] = (),
    limits: Sequence[float | None] = (None, None),
    slopes: Sequence[tuple[str, float, float]] = (),
    before_slopes: Sequence[float | None] = (None, None),
) -> Hold:
    def ends(given: Sequence[float | None]) -> Range:
        pairs = zip(given, UNLIMITED, strict=True)
        low, high = (no_limit if end is None else float(end) for end, no_limit in pairs)
        if not low <= high:
            raise ValueError("a range ends before it starts")
        return low, high

    if not all(name in columns and math.isfinite(a + b) for name, a, b in slopes):
        raise ValueError("a slope is not finite, or not of a column that is held")
    read = tuple((name, float(below), float(above)) for name, below, above in slopes)
    return Hold(tuple(columns), ends(limits), read, ends(before_slopes))


def _upgraded(data: dict[str, Any]) -> dict[str, Any]:
    if data["version"] != 1:
        return data
    layout = data["layout"] | {"positions": (), "per_cent_is_hundredth": False}
    return data | {"layout": layout, "ranges": {}, "labels": {}, "functions": {}}


def _described(function: Any, definition: Formula) -> dict[str, Any]:
    """Not its `forms`: those are code, which a file must not be able to put into an export."""
    return {"arguments": function.arity, "formula": str(definition)}


def _function(name: str, described: dict[str, Any]) -> Function:
    formula, arity = parse_formula(described["formula"]), described["arguments"]
    is_closed = arity in (1, 2, 3) and set(formula.variables) <= set(ARGUMENTS[:arity])
    if name in FUNCTIONS or not is_closed or not all(map(is_built_in, formula.operators)):
        raise ValueError(f"the function {name!r} is not validly defined")
    return Function(Definition(formula), name, arity)


def _model(data: dict[str, Any], offered: tuple[Primitive, ...]) -> Model:
    primitives = *offered, *starmap(_function, data["functions"].items())
    front = (
        Candidate(
            tuple(parse(text, primitives) for text in entry["formulas"]),
            math.inf if entry["loss"] is None else float(entry["loss"]),
            _hold(**entry.get("hold", {})),
        )
        for entry in data["front"]
    )
    return Model(
        layout=Layout(
            **data["layout"] | {key: tuple(data["layout"][key]) for key in ("header", "positions")}
        ),
        classes=tuple(data["classes"]),
        fills={name: float(fill) for name, fill in data["fills"].items()},
        ranges={name: (float(low), float(high)) for name, (low, high) in data["ranges"].items()},
        labels={name: frozenset(checksums) for name, checksums in data["labels"].items()},
        fallbacks=tuple(map(float, data["fallbacks"])),
        measure=str(data["measure"]),
        front=tuple(front),
        chosen=data["chosen"],
        constants={name: dict(each) for name, each in data.get("constants", {}).items()},
        origin={key: data[key] for key in ("recipe", "generations", "versions")},
    )


def _checked(model: Model) -> Model:
    wanted = len(model.classes) if len(model.classes) > 2 else 1
    if not (type(model.chosen) is int and 0 <= model.chosen < len(model.front)):
        raise ValueError("the chosen formula is not in the front")
    if len(model.classes) == 1 or not all(isinstance(c, str | int | float) for c in model.classes):
        raise ValueError("the classes are not two or more labels")
    if {
        len(model.fallbacks) or wanted,
        *(len(candidate.formulas) for candidate in model.front),
    } != {wanted}:
        raise ValueError("the number of formulas does not match the classes")
    if not all(map(math.isfinite, (*model.fallbacks, *model.fills.values()))):
        raise ValueError("a stand-in value is not finite")
    if not all(low <= high for low, high in model.ranges.values()):
        raise ValueError("a range ends before it starts")
    if not all(name in model.ranges for each in model.front for name in each.hold.columns):
        raise ValueError("a column is held to a range that is not given")
    for each in model.front:
        if not {name for name, *_ in each.hold.slopes} <= {
            v.name for v in each.formulas[0].variables
        }:
            raise ValueError("a slope is of a column that the formula does not read")
    positions = model.layout.positions
    if positions and [type(position) for position in positions] != [int] * len(model.layout.header):
        raise ValueError("the columns' positions are not a whole number each")
    names = (*model.layout.header, model.target)
    if not all(isinstance(name, str) for name in names):
        raise ValueError("a column's name is not text")
    for variable in (v for each in model.front for f in each.formulas for v in f.variables):
        if variable.name not in model.layout.header or (
            type(variable) is Variable and variable.name not in model.fills
        ):
            raise ValueError(f"a formula reads the unknown column {variable.name!r}")
    return model
