"""The whole, explicit description of a run."""

import json
import os
import secrets
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from budwood.adapters import NoData, Simulator, adapted
from budwood.arrays import Ints
from budwood.cases import Scaling
from budwood.component import Component, parameter, parameters_of
from budwood.contracts import (
    BestOfRun,
    Fitness,
    Observer,
    Problem,
    Ranking,
    Representation,
    Selection,
    Sizing,
    Survival,
    Variation,
)
from budwood.errors import BudwoodError, listing, unknown
from budwood.primitives import Primitive
from budwood.registry import Registry, installed
from budwood.specs import build, convert, parse_spec, to_data

_NEUTRAL = {
    "ranking": "loss",
    "selection": "best-of-three",
    "survival": "generational",
    "best_of_run": "lowest-loss",
}


@attrs.frozen(init=False, kw_only=True)
class Recipe:
    """Settings in layers: defaults, then a preset, then each mapping given, then the keywords.

    A component is written `"name:key=value"`, as a mapping, or as an object. If its name is that
    of the component in the layer below, or is left out, the parameters below are kept. A
    selection, a fitness, a loss or a primitive may also be a plain function. The setting `loss` is
    short for the fitness's parameter of that name.
    """

    problem: Problem = parameter(help="What to solve.")
    preset: str | None = parameter(None, help="Settings to start from; by default the problem's.")
    representation: Representation = parameter(help="How programs are stored and created.")
    primitives: tuple[Primitive, ...] = parameter((), help="Functions, terminals and sets of them.")
    variation: Variation = parameter(help="How children are made.")
    fitness: Fitness = parameter(help="How programs are scored.")
    ranking: Ranking = parameter(help="Which of two individuals is the better.")
    selection: Selection = parameter(help="Which individuals become parents.")
    survival: Survival = parameter(help="Who is in the next generation.")
    best_of_run: BestOfRun = parameter(help="Which program the run returns.")
    observers: tuple[Observer, ...] = parameter((), help="Watchers, which may stop the run.")
    scaling: Scaling = parameter(
        "none", help="How a table's columns are scaled: none, standard, range, magnitude or exact."
    )
    split_copies: bool = parameter(
        False, help="Let copies of a row fall on both sides of a split, as most papers do."
    )
    population: int | Sizing = parameter(
        500,
        help="Individuals in a generation, or a rule that gives the number.",
        at_least=1,
        at_most=10_000_000,
    )
    generations: int | None = parameter(
        50, help="Stop after this many generations, counting the first, or none.", at_least=1
    )
    max_evaluations: int | None = parameter(
        None, help="Stop after the generation that reaches this many scored programs.", at_least=1
    )
    max_seconds: float | None = parameter(
        None, help="Stop after the generation that reaches this much time.", above=0
    )
    target_loss: float | None = parameter(None, help="Stop at a loss this low.")
    seed: int = parameter(help="The source of all randomness; drawn afresh by default.", at_least=0)
    threads: int | None = parameter(
        None, help="Threads for scoring; all cores by default. The result is the same.", at_least=1
    )

    def __init__(
        self, *layers: Mapping[str, Any], registry: Registry | None = None, **settings: Any
    ) -> None:
        registry = registry or installed()
        merged = _resolve([parse_spec(layer) for layer in (*layers, settings)], registry)
        fields = parameters_of(Recipe)
        self.__attrs_init__(
            **{key: convert(v, fields[key].type, key, registry) for key, v in merged.items()}
        )
        if not (self.generations or self.max_evaluations or self.max_seconds):
            raise BudwoodError("A run needs generations, max_evaluations or max_seconds to end it.")

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], **settings: Any) -> Self:
        """A recipe from TOML, or from a stored JSON result, under any settings given here."""
        return cls(read_settings(path), **settings)

    def replace(self, **settings: Any) -> Self:
        """This recipe with one more layer on top."""
        return type(self)(attrs.asdict(self, recurse=False), **settings)

    def to_data(self) -> dict[str, Any]:
        """Every setting as plain data. `Recipe(recipe.to_data())` equals the recipe."""
        return {key: to_data(getattr(self, key)) for key in parameters_of(Recipe)}

    def distinct_rows(self, rows: Ints) -> tuple[Ints, Ints]:
        """One of these rows for each set of copies, and for each row the place of its set there."""
        originals = None if self.split_copies else self.problem.originals()
        if originals is None:
            return rows, np.arange(len(rows))
        _, firsts, places = np.unique(originals[rows], return_index=True, return_inverse=True)
        order = firsts.argsort()
        return rows[firsts[order]], order.argsort()[places]

    def choose_rows(self, rows: Ints, choose: Callable[[Ints], Ints]) -> NDArray[np.bool_]:
        """Mark the rows that `choose` picks from the distinct ones, by position, and their
        copies."""
        distinct, places = self.distinct_rows(rows)
        is_chosen = np.zeros(len(distinct), bool)
        is_chosen[choose(distinct)] = True
        return is_chosen[places]

    @property
    def population_size(self) -> int:
        """The population as a number, which it is from the moment that a run is set up."""
        assert isinstance(self.population, int)
        return self.population

    @property
    def components(self) -> list[Component]:
        values = [*attrs.astuple(self, recurse=False), *self.primitives, *self.observers]
        return [value for value in values if isinstance(value, Component)]


def read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The settings of a TOML file, or the recipe stored in a JSON result or model."""
    try:
        text = Path(path).read_text("utf-8-sig")
        return dict(json.loads(text)["recipe"]) if text.startswith("{") else tomllib.loads(text)
    except OSError as error:
        raise BudwoodError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BudwoodError(f"{path} is not a recipe: {error}") from error


def _resolve(layers: list[dict[str, Any]], registry: Registry) -> dict[str, Any]:
    """Put the defaults and the preset under the user's layers, and flatten them all."""
    starts = (
        {key: layer[key] for key in ("problem", "preset") if key in layer} for layer in layers
    )
    given = _merge(list(starts), registry)
    preset = given.get("preset") or _default_preset(given, registry)
    merged = _merge([_NEUTRAL, *_preset_layers(preset, registry), *layers], registry)
    merged["preset"] = preset
    if not isinstance(fitness := merged.get("fitness", {}), dict):  # it may be a script's own
        inputs = fitness.inputs if isinstance(fitness, Simulator) else ()
        if isinstance(merged.get("problem", NoData()), NoData):
            merged["problem"] = NoData(inputs)
    if merged.get("seed") is None:
        merged["seed"] = secrets.randbits(32)
    for key, field in parameters_of(Recipe).items():
        if field.default is attrs.NOTHING and key not in merged:
            raise _missing(key, registry)
    return merged


def _default_preset(given: dict[str, Any], registry: Registry) -> str | None:
    if "problem" not in given:
        return None
    problem: Problem = build("problem", given["problem"], registry)
    if problem.preset_package and problem.preset not in registry.names("preset"):
        raise BudwoodError(
            f"The problem {problem.name!r} starts from the preset {problem.preset!r}. "
            f"Install {problem.preset_package}, which offers it, or name another preset."
        )
    return problem.preset


def _preset_layers(name: str | None, registry: Registry) -> list[Mapping[str, Any]]:
    if name is None or name == "none":
        return []
    settings = registry.find("preset", str(name)).settings
    return [*_preset_layers(settings.get("preset"), registry), settings]


def _merge(layers: list[Any], registry: Registry) -> dict[str, Any]:
    fields = parameters_of(Recipe)
    merged: dict[str, Any] = {}
    for layer in layers:
        # The representation goes first, since it brings the variation that the rest may adjust.
        for key in sorted(layer, key=lambda key: key != "representation"):
            if key == "loss":
                continue
            if key not in fields:
                raise unknown("setting", key, [*fields, "loss"])
            below, declared = merged.get(key), fields[key].type
            is_component = isinstance(declared, type) and issubclass(declared, Component)
            merged[key] = _overlay(key, below, layer[key], registry) if is_component else layer[key]
            if key == "representation" and _name(merged[key]) not in (None, _name(below)):
                merged.pop("variation", None)
                if variation := build(key, merged[key], registry).variation:
                    merged["variation"] = parse_spec(variation)
        if layer.get("loss") is not None and "fitness" in merged:
            merged["fitness"] = _with_loss(merged["fitness"], layer["loss"], registry)
    return merged


def _overlay(key: str, below: Any, above: Any, registry: Registry) -> Any:
    """A component's setting in one layer, over its setting in those below."""
    if not isinstance(above, str | Mapping):
        return adapted(key, above)
    table = parse_spec(above)
    if below is None:
        return table
    if table.get("name", _name(below)) != _name(below):
        wraps = registry.find(key.replace("_", "-"), str(table["name"])).wraps
        return {wraps: below} | table if wraps else table
    return (below if isinstance(below, dict) else _as_table(below)) | table


def _as_table(component: Component) -> dict[str, Any]:
    """Its parameters stay as they are: one that is a script's function has no form as data."""
    fields = parameters_of(type(component))
    return {"name": component.name} | {key: getattr(component, key) for key in fields}


def _with_loss(fitness: Any, loss: Any, registry: Registry) -> Any:
    """The fitness with this loss or, if it wraps another, with that one's loss set."""
    fitness = build("fitness", fitness, registry)
    if "loss" in parameters_of(type(fitness)):
        return attrs.evolve(fitness, loss=build("loss", loss, registry))
    if not fitness.wraps:
        raise BudwoodError(f"The fitness {fitness.name!r} takes no loss.")
    wrapped = _with_loss(getattr(fitness, fitness.wraps), loss, registry)
    return attrs.evolve(fitness, **{fitness.wraps: wrapped})


def _name(spec: Any) -> Any:
    return spec.get("name") if isinstance(spec, dict) else getattr(spec, "name", None)


def _missing(kind: str, registry: Registry) -> BudwoodError:
    names = registry.names(kind)
    advice = f"Choose from {listing(names)}." if names else registry.none_installed(kind)
    return BudwoodError(" ".join([f"The recipe names no {kind}.", advice, *registry.complaints()]))
