"""A run in a file, to go on from: a zip of plain arrays and JSON, with no pickle."""

import hashlib
import json
import time
import zipfile
import zlib
from typing import Any

import attrs
import numpy as np

from budwood.archive import Archive
from budwood.contracts import Observer
from budwood.errors import BudwoodError, listing
from budwood.files import AnyPath, atomic_write
from budwood.population import Population
from budwood.programs import Programs
from budwood.recipe import Recipe
from budwood.run import Run
from budwood.specs import in_brief
from budwood.state import State
from budwood.step import Step

FORMAT = "budwood-checkpoint"
VERSION = 1

_MAY_CHANGE = ("generations", "max_evaluations", "max_seconds", "target_loss", "threads")
_UNBOUND: Any = None
"""Stands for the evaluator, until a run adopts the state."""


@attrs.frozen(eq=False)
class Checkpoint:
    """A run's recipe as data, a digest of its cases, and its state after some generation."""

    settings: dict[str, Any]
    digest: str
    state: State

    @classmethod
    def of(cls, run: Run, state: State) -> Checkpoint:
        return cls(run.recipe.to_data(), _digest(run), state.bound_to(_UNBOUND))

    def differences(self, run: Run) -> list[str]:
        """What keeps this run from going on from here. Only its budget and threads may differ."""
        settings, digest = run.recipe.to_data(), _digest(run)
        # A problem with a fingerprint is known by its content, wherever its file is now.
        is_known = bool(run.recipe.problem.fingerprint())
        ignored = {*_MAY_CHANGE, *{"split_copies"} - self.settings.keys(), *["problem"] * is_known}
        changed = [
            key
            for key in settings
            if key not in ignored and in_brief(settings[key]) != in_brief(self.settings.get(key))
        ]
        return changed + ["the data or the rows that are held out"] * (digest != self.digest)

    @property
    def splits_copies(self) -> bool:
        """A run that was stored without this setting knew nothing of copies."""
        return bool(self.settings.get("split_copies", True))

    def split_as_stored(self, recipe: Recipe) -> Recipe:
        """A run that began by parting the copies of a row can only go on so."""
        has_parted = self.splits_copies and recipe.problem.originals() is not None
        return recipe.replace(split_copies=True) if has_parted else recipe

    def resumed_by(self, run: Run) -> State:
        if differences := self.differences(run):
            raise BudwoodError(
                f"The checkpoint is of another run. It differs in {listing(differences)}."
            )
        return run.adopt(self.state)

    def save(self, path: AnyPath) -> None:
        arrays: dict[str, Any] = {}

        def stow(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                arrays[name := f"array{len(arrays)}"] = value
                return {"array in this file": name}
            return value.item()

        state, archive = self.state, self.state.archive
        data = {
            "format": FORMAT,
            "version": VERSION,
            "recipe": self.settings,
            "digest": self.digest,
            "population": _population_data(state.population),
            "archive": [_population_data(archive.members), archive.losses, archive.chosen],
            **{key: getattr(state, key) for key in ("history", "memories", "stopped_by")},
        }
        text = np.frombuffer(json.dumps(data, default=stow).encode(), np.uint8)
        with atomic_write(path) as file:
            np.savez(file, json=text, **arrays)

    @classmethod
    def load(cls, path: AnyPath) -> Checkpoint:
        try:
            with zipfile.ZipFile(path) as stored:
                data = _read(stored)
            members, losses, chosen = data["archive"]
            archive = Archive(_population(members), losses, chosen)
            progress = (data[key] for key in ("history", "memories", "stopped_by"))
            state = State(_population(data["population"]), archive, *progress)
            _check_whole(state)
            return cls(data["recipe"], data["digest"], state)
        except BudwoodError:
            raise
        except OSError as error:
            raise BudwoodError(f"Cannot read {path}: {error.strerror}.") from error
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            RuntimeError,
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            IndexError,
        ) as error:
            raise BudwoodError(f"{path} is damaged, or is not a checkpoint: {error}") from error


class Checkpointer(Observer):
    """Saves a run after its first generation, and from then on every few seconds."""

    def __init__(self, path: AnyPath, seconds: float = 2.0) -> None:
        self._path, self._seconds, self._due = path, seconds, 0.0

    def start(self, run: Run) -> None:
        self._unsaved = run.recipe.to_data(), _digest(run)

    def observe(self, state: State, step: Step) -> None:
        if (began := time.monotonic()) >= self._due:
            Checkpoint(*self._unsaved, state).save(self._path)
            # However large the population, saving it may take only a twentieth of the time.
            self._due = began + max(self._seconds, 20 * (time.monotonic() - began))


def _digest(run: Run) -> str:
    rows = run.training_rows.astype("<i8").tobytes()
    return hashlib.sha256(run.recipe.problem.fingerprint().encode() + rows).hexdigest()


def _read(stored: zipfile.ZipFile) -> Any:
    def array(name: str) -> Any:
        with stored.open(f"{name}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    def unstow(table: dict[str, Any]) -> Any:
        return array(table["array in this file"]) if "array in this file" in table else table

    if damaged := stored.testzip():
        raise ValueError(f"the checksum of {damaged} is wrong")
    data = json.loads(array("json").tobytes(), object_hook=unstow)
    if data["format"] != FORMAT:
        raise ValueError(f"its format is {data['format']!r}")
    if data["version"] > VERSION:
        raise BudwoodError(
            f"{stored.filename} is in format {data['version']}, from a newer budwood; this one "
            f"reads up to format {VERSION}. Upgrade budwood."
        )
    return data


def _check_whole(state: State) -> None:
    """The programs themselves are checked by the run that takes them over."""
    archive = state.archive
    for population in (state.population, archive.members):
        count = len(population.programs)
        shapes = population.losses.shape, population.sizes.shape, population.coefficients.shape[:-1]
        kinds = (
            a.dtype.kind for a in (population.losses, population.sizes, population.coefficients)
        )
        if not (count and set(shapes) == {(count,)} and "".join(kinds) == "fif"):
            raise ValueError("its scores do not match its programs")
    if archive.losses.shape != archive.members.losses.shape:
        raise ValueError("its archive's losses do not match its programs")
    if archive.chosen not in range(len(archive.members)):
        raise ValueError("its best program is not in its archive")
    for key in ("generation", "evaluations", "effort", "seconds", "best_loss"):
        float(state.history[-1][key])


def _population_data(population: Population) -> dict[str, Any]:
    scores = {key: getattr(population, key) for key in ("losses", "sizes", "coefficients", "exact")}
    nodes, offsets = population.programs.nodes, population.programs.offsets
    return {"nodes": nodes, "aligned": nodes.dtype.isalignedstruct, "offsets": offsets, **scores}


def _population(data: dict[str, Any]) -> Population:
    nodes = data.pop("nodes")
    if data.pop("aligned"):
        # NumPy's files forget that, but to compiled code it makes the records another type.
        fields = [(name, nodes.dtype[name]) for name in nodes.dtype.names]
        nodes = nodes.view(np.dtype(fields, align=True))
    programs = Programs(nodes, data.pop("offsets"))
    return Population(programs, **data, evaluator=_UNBOUND)
