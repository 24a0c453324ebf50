"""What tests of several packages share."""

import os
import shutil
import subprocess
import venv
from pathlib import Path
from sysconfig import get_path

import attrs
import numpy as np
import pytest

from budwood import (
    Cases,
    Evaluator,
    Fitness,
    Offspring,
    Plan,
    Population,
    Problem,
    Programs,
    Recipe,
    Representation,
    Scorer,
    Scores,
    Selection,
    Space,
    Variation,
)

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("BUDWOOD_DATA", ROOT.parent / "shared" / "data"))


def shared(name):
    """A file of the data that is not in the repository. The test is skipped without it."""
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not in {DATA}; set BUDWOOD_DATA")
    return DATA / name


class Bits(Space):
    def create(self, count, step):
        return Programs.of(step.rng.integers(2, size=(count, 24), dtype=np.uint8))

    def text(self, programs, index):
        return "".join(map(str, programs[index]))


@attrs.frozen
class BitStrings(Representation):
    def bind(self, primitives, training):
        return Bits()


class CountOnes(Scorer):
    measure, maximised = "ones", True

    def score(self, programs, step):
        return Scores(-programs.nodes.reshape(len(programs), -1).sum(axis=1, dtype=float))


@attrs.frozen
class OneMax(Fitness):
    def bind(self, space, cases, threads):
        return CountOnes()


@attrs.frozen
class Flip(Variation):
    rate: float = 0.04

    def plan(self, children, step):
        return Plan(np.zeros(children, np.intp), children)

    def apply(self, plan, population, parents, step):
        taken = population.programs.take(parents)
        flips = step.rng.random(len(taken.nodes)) < self.rate
        return Offspring(Programs(taken.nodes ^ flips, taken.offsets))


@attrs.frozen
class BetterOfTwo(Selection):
    def select(self, population, ranks, count, step):
        a, b = step.rng.integers(len(ranks), size=(2, count))
        return np.where(ranks[a] <= ranks[b], a, b)


def program(*names):
    """The path of a program that a test needs. Without it, CI fails and anything else skips."""
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")


def one_max(**settings):
    """A recipe that needs nothing but the core."""
    parts = {"problem": Problem(), "representation": BitStrings(), "fitness": OneMax()}
    parts |= {"variation": Flip(), "selection": BetterOfTwo()}
    return Recipe(parts, {"population": 40, "generations": 20, "seed": 0}, **settings)


def population_of(losses, sizes=None):
    """A population with these losses and sizes. Individual i's program repeats the number i."""
    sizes = np.ones(len(losses), np.intp) if sizes is None else np.asarray(sizes, np.intp)
    programs = Programs(np.arange(len(sizes)).repeat(sizes), np.concatenate(([0], sizes.cumsum())))
    evaluator = Evaluator(Bits(), CountOnes(), Cases())
    return Population(
        programs, np.asarray(losses, float), sizes, np.empty((len(sizes), 0)), True, evaluator
    )


def environment_on_top(folder):
    """A virtual environment that sees all of this one, and can take plugins that this one must not.

    Returns its folder of programs.
    """
    venv.create(folder, with_pip=True, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "below.pth").write_text(f"import site; site.addsitedir({get_path('purelib')!r})")
    command = folder / "bin" / "budwood"
    command.write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -m budwood "$@"\n')
    command.chmod(0o755)
    return command.parent


def run_in(folder, *command, status=0):
    """Run a program, which must end with this status."""
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
    return done
