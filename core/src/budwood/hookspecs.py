"""The hooks. A plugin *offers* named things through them, and a recipe *chooses* among the offers.

A plugin is a module named under the entry-point group `budwood`, whose hook functions are marked
`@budwood.hookimpl`. Each hook fires once a process, at discovery, so the module must be cheap to
import: bring in numba and its like with `lazy import`. Order never matters, and a name that
two packages offer is an error for whoever chooses it.
"""

from collections.abc import Iterable

import pluggy

from budwood.contracts import (
    BestOfRun,
    Command,
    Fitness,
    Observer,
    Preset,
    Problem,
    Ranking,
    Representation,
    Selection,
    Sizing,
    Survival,
    Variation,
)
from budwood.losses import Loss
from budwood.primitives import Function, Inputs, PrimitiveSet, RandomConstant, Reduction, Symbol

hookspec = pluggy.HookspecMarker("budwood")
hookimpl = pluggy.HookimplMarker("budwood")

# mypy: disable-error-code="empty-body"


@hookspec
def budwood_representations() -> Iterable[type[Representation]]:
    """Offer ways to store, create, measure and print programs. A run binds one, at its start."""


@hookspec
def budwood_primitives() -> Iterable[
    Function | Reduction | Symbol | Inputs | type[RandomConstant] | PrimitiveSet
]:
    """Offer functions and terminals, singly and as named sets."""


@hookspec
def budwood_selections() -> Iterable[type[Selection]]:
    """Offer ways to choose parents. One is called once a generation, after operators are drawn."""


@hookspec
def budwood_fitnesses() -> Iterable[type[Fitness]]:
    """Offer ways to score programs. One is called once a generation, on all the new children."""


@hookspec
def budwood_losses() -> Iterable[type[Loss]]:
    """Offer measures of one prediction's error, for the fitnesses that take a `loss`."""


@hookspec
def budwood_best_of_run_policies() -> Iterable[type[BestOfRun]]:
    """Offer ways to pick what a run returns. One may hold cases out, and sees each generation."""


@hookspec
def budwood_rankings() -> Iterable[type[Ranking]]:
    """Offer ways to order a population. One is called just before selection."""


@hookspec
def budwood_variations() -> Iterable[type[Variation]]:
    """Offer ways to make children. One plans before selection, and is applied after it."""


@hookspec
def budwood_survivals() -> Iterable[type[Survival]]:
    """Offer ways to form the next generation from this one and its scored children."""


@hookspec
def budwood_observers() -> Iterable[type[Observer]]:
    """Offer watchers, which see the run after each generation and may stop it."""


@hookspec
def budwood_sizings() -> Iterable[type[Sizing]]:
    """Offer rules that give a population size. A recipe may name one in place of a number."""


@hookspec
def budwood_problems() -> Iterable[type[Problem]]:
    """Offer named problems, each of which names its default preset."""


@hookspec
def budwood_presets() -> Iterable[Preset]:
    """Offer recipes as data."""


@hookspec
def budwood_studies() -> Iterable[Command]:
    """Offer papers' experiments, which become sub-commands of `budwood reproduce`."""


@hookspec
def budwood_commands() -> Iterable[Command]:
    """Offer sub-commands of `budwood`."""
