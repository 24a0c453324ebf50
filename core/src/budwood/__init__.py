"""budwood: a minimal evolution loop, onto which every technique is grafted as a plugin.

These names and those of `budwood.cli` and `budwood.testing` are public; the modules behind are not.
"""

from budwood.adapters import FunctionLoss, Program, Simulator
from budwood.archive import Archive, pareto_front
from budwood.arrays import Floats, Ints
from budwood.bound import Scorer, Scores, Space
from budwood.cases import Cases, Scaling, stratified_sample
from budwood.checkpoint import Checkpoint, Checkpointer
from budwood.component import Component, parameter, parameters_of
from budwood.contracts import (
    BestOfRun,
    Command,
    Fitness,
    Observer,
    Plan,
    Preset,
    Problem,
    Ranking,
    Representation,
    Selection,
    Sizing,
    Survival,
    Variation,
)
from budwood.defaults import dense_ranks
from budwood.errors import BudwoodError, listing, unknown
from budwood.files import atomic_write, check_outputs
from budwood.hookspecs import hookimpl
from budwood.loop import evolve
from budwood.losses import IDENTITY_LINK, LOG_LINK, LOGIT_LINK, Link, Loss
from budwood.population import Evaluator, Offspring, Population
from budwood.primitives import (
    Function,
    Inputs,
    Primitive,
    PrimitiveSet,
    RandomConstant,
    Reduction,
    Symbol,
)
from budwood.programs import Programs
from budwood.recipe import Recipe, read_settings
from budwood.registry import Registry, installed
from budwood.result import Interrupted, Result, versions
from budwood.run import Run, usable_cores
from budwood.specs import build, build_primitives, in_brief, parse_spec, to_data
from budwood.state import Mating, State
from budwood.step import Step

__all__ = [
    "IDENTITY_LINK",
    "LOGIT_LINK",
    "LOG_LINK",
    "Archive",
    "BestOfRun",
    "BudwoodError",
    "Cases",
    "Checkpoint",
    "Checkpointer",
    "Command",
    "Component",
    "Evaluator",
    "Fitness",
    "Floats",
    "Function",
    "FunctionLoss",
    "Inputs",
    "Interrupted",
    "Ints",
    "Link",
    "Loss",
    "Mating",
    "Observer",
    "Offspring",
    "Plan",
    "Population",
    "Preset",
    "Primitive",
    "PrimitiveSet",
    "Problem",
    "Program",
    "Programs",
    "RandomConstant",
    "Ranking",
    "Recipe",
    "Reduction",
    "Registry",
    "Representation",
    "Result",
    "Run",
    "Scaling",
    "Scorer",
    "Scores",
    "Selection",
    "Simulator",
    "Sizing",
    "Space",
    "State",
    "Step",
    "Survival",
    "Symbol",
    "Variation",
    "atomic_write",
    "build",
    "build_primitives",
    "check_outputs",
    "dense_ranks",
    "evolve",
    "hookimpl",
    "in_brief",
    "installed",
    "listing",
    "parameter",
    "parameters_of",
    "pareto_front",
    "parse_spec",
    "read_settings",
    "stratified_sample",
    "to_data",
    "unknown",
    "usable_cores",
    "versions",
]
