"""Discovery: which package offers what, under which name."""

from collections import defaultdict
from functools import cache
from importlib import metadata
from itertools import chain
from types import UnionType
from typing import Any, NamedTuple

import attrs
import pluggy

from budwood import contracts, hookspecs
from budwood.contracts import Problem
from budwood.errors import BudwoodError, unknown
from budwood.losses import Loss
from budwood.primitives import Primitive, PrimitiveSet


class Kind(NamedTuple):
    hook: str
    contract: type | UnionType


KINDS = {
    "problem": Kind("budwood_problems", Problem),
    "preset": Kind("budwood_presets", contracts.Preset),
    "representation": Kind("budwood_representations", contracts.Representation),
    "primitive": Kind("budwood_primitives", Primitive | PrimitiveSet),
    "variation": Kind("budwood_variations", contracts.Variation),
    "fitness": Kind("budwood_fitnesses", contracts.Fitness),
    "loss": Kind("budwood_losses", Loss),
    "ranking": Kind("budwood_rankings", contracts.Ranking),
    "selection": Kind("budwood_selections", contracts.Selection),
    "survival": Kind("budwood_survivals", contracts.Survival),
    "best-of-run": Kind("budwood_best_of_run_policies", contracts.BestOfRun),
    "observer": Kind("budwood_observers", contracts.Observer),
    "sizing": Kind("budwood_sizings", contracts.Sizing),
    "study": Kind("budwood_studies", contracts.Command),
    "command": Kind("budwood_commands", contracts.Command),
}


class Offer(NamedTuple):
    item: Any
    package: str


@attrs.define
class Registry:
    """Everything on offer, with the packages that loaded and those that did not."""

    versions: dict[str, str] = attrs.field(factory=dict)
    failures: dict[str, str] = attrs.field(factory=dict)
    _offers: dict[str, dict[str, list[Offer]]] = attrs.field(
        init=False, factory=lambda: {kind: defaultdict(list) for kind in KINDS}
    )

    def add(self, plugin: object, package: str, version: str = "") -> None:
        """Take all of a plugin's offers or, if anything about it is wrong, raise and take none."""
        # A manager to each plugin, so that every offer and every fault has a known owner.
        manager = pluggy.PluginManager("budwood")
        manager.add_hookspecs(hookspecs)
        manager.register(plugin)
        hooks = [kind.hook for kind in KINDS.values()]
        for hook in vars(manager.hook).keys() - hooks:
            raise unknown("hook", hook, hooks)
        for hook in hooks:
            if hasattr(plugin, hook) and not getattr(manager.hook, hook).get_hookimpls():
                raise BudwoodError(f"{hook} must be marked with @budwood.hookimpl.")
        offered = [
            (kind, _checked(item, kind))
            for kind in KINDS
            for items in getattr(manager.hook, KINDS[kind].hook)()
            for item in items
        ]
        for kind, item in offered:
            self._offers[kind][item.name].append(Offer(item, package))
        self.versions[package] = version

    def names(self, kind: str) -> list[str]:
        return sorted(self._offers[kind])

    def offers(self, kind: str) -> list[Offer]:
        """All offers of a kind, by name. A name that two packages offer stands twice."""
        return [offer for name in self.names(kind) for offer in self._offers[kind][name]]

    def find(self, kind: str, name: str) -> Any:
        """The one thing of this kind that is offered under this name."""
        match self._offers[kind].get(name, []):
            case [offer]:
                return offer.item
            case []:
                raise BudwoodError(" ".join([self._not_found(kind, name), *self.complaints()]))
            case clashing:
                raise BudwoodError(_clash(kind, clashing))

    def is_offered(self, item: object) -> bool:
        """Whether its name alone would bring this back, as it would not anything from a script."""
        offers = (offer for by_name in self._offers.values() for offer in chain(*by_name.values()))
        return any(offer.item in (item, type(item)) for offer in offers)

    def complaints(self) -> list[str]:
        """A sentence for each plugin that failed to load."""
        return [f"The plugin {name} failed to load: {why}" for name, why in self.failures.items()]

    def clashes(self) -> list[str]:
        """A sentence for each name that is offered twice."""
        return [
            _clash(kind, offers)
            for kind, by_name in self._offers.items()
            for offers in by_name.values()
            if len(offers) > 1
        ]

    def _not_found(self, kind: str, name: str) -> str:
        if self._offers[kind]:
            return str(unknown(kind, name, self.names(kind)))
        return f"Unknown {kind} {name!r}. {self.none_installed(kind)}"

    @staticmethod
    def none_installed(kind: str) -> str:
        return (
            f"No installed plugin offers any {kind}. To get the first-party plugins, run "
            "`pip install .` at the top of a budwood checkout."
        )


@cache
def installed() -> Registry:
    """The offers of the core and of every installed plugin. A broken one harms no other."""
    registry = Registry()
    for entry in sorted(metadata.entry_points(group="budwood"), key=lambda entry: entry.value):
        about = entry.dist.metadata if entry.dist else {"Name": entry.name, "Version": ""}
        try:
            registry.add(entry.load(), about["Name"], about["Version"])
        except Exception as error:
            registry.failures[about["Name"]] = f"{type(error).__name__}: {error}"
    return registry


def _checked(item: Any, kind: str) -> Any:
    hook, contract = KINDS[kind]
    if not (issubclass if isinstance(item, type) else isinstance)(item, contract):
        raise BudwoodError(f"{hook} offered {item!r}, which is not a {kind}.")
    return item


def _clash(kind: str, offers: list[Offer]) -> str:
    packages = " and ".join(offer.package for offer in offers)
    return f"The {kind} {offers[0].item.name!r} is offered by both {packages}. Uninstall one."
