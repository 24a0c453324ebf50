"""`budwood new-plugin`."""

import re
from importlib import resources
from pathlib import Path
from string import Template
from typing import Annotated, NamedTuple

import typer

from budwood.errors import BudwoodError, unknown
from budwood.files import atomic_write
from budwood.registry import installed

_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
_LONGEST_NAME = 40


class _Scaffold(NamedTuple):
    contract: str
    usage: str


_SCAFFOLDS = {
    "selection": _Scaffold("SelectionContract", "--problem quartic --selection $name"),
    "primitive": _Scaffold("PrimitiveContract", "--problem quartic --primitives add,mul,$word"),
    "fitness": _Scaffold("FitnessContract", "--problem quartic --fitness $name"),
    "loss": _Scaffold("LossContract", "--problem quartic --loss $name"),
    "best-of-run": _Scaffold("BestOfRunContract", "--problem quartic --best-of-run $name"),
    "representation": _Scaffold("", "--problem $name"),
}


def new_plugin(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Such as rank-roulette.")],
    kind: Annotated[
        str, typer.Option("--kind", metavar="KIND", help=f"One of: {', '.join(_SCAFFOLDS)}.")
    ] = "selection",
) -> None:
    """Write the folder budwood-NAME: a working component to change into yours, with its tests."""
    if kind not in _SCAFFOLDS:
        raise unknown("kind", kind, _SCAFFOLDS)
    name = name.removeprefix("budwood-")
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise BudwoodError(
            f"A plugin's name is up to {_LONGEST_NAME} lower-case letters, digits and hyphens, "
            f"starting with a letter, such as rank-roulette; not {name!r}."
        )
    folder, words = Path(f"budwood-{name}"), _words(name, kind)
    _check_free(folder, kind, words["component"])
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/budwood_{words['word']}/__init__.py": f"{kind}.py",
        f"tests/test_{words['word']}.py": "test.py" if words["contract"] else f"test-{kind}.py",
    }
    for path, template in files.items():
        text = (resources.files("budwood.cli") / "templates" / f"{template}.in").read_text("utf-8")
        _write(folder / path, Template(text).substitute(words))
    print(f"Wrote {folder}. Install it, use it and test it:\n")
    print(*(f"    {line}" for line in words["commands"].splitlines()), sep="\n")


def _words(name: str, kind: str) -> dict[str, str]:
    """What the templates leave open."""
    scaffold, word = _SCAFFOLDS[kind], name.replace("-", "_")
    commands = (
        # Without --no-deps, pip could fetch a stranger's package that is called budwood.
        f"pip install --no-deps --editable ./budwood-{name}",
        f"budwood run {Template(scaffold.usage).substitute(name=name, word=word)}",
        f"python -m pytest budwood-{name}",
    )
    return {
        "name": name,
        "word": word,
        "kind": kind,
        "component": word if kind == "primitive" else name,
        "contract": scaffold.contract,
        "commands": "\n".join(commands),
    }


def _check_free(folder: Path, kind: str, component: str) -> None:
    registry = installed()
    if folder.exists():
        raise BudwoodError(f"{folder} already exists. Choose another name, or move it.")
    if folder.name in {"budwood-all", *registry.versions, *registry.failures}:
        raise BudwoodError(f"{folder} is the name of another package. Choose another name.")
    # A representation comes with all that a run of it needs, under the same name.
    others = ("variation", "fitness", "problem", "preset") if kind == "representation" else ()
    for each in (kind, *others):
        for offer in registry.offers(each):
            if offer.item.name == component:
                raise BudwoodError(
                    f"{offer.package} already offers the {each} {component!r}. Choose another name."
                )


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BudwoodError(f"Cannot write {path}: {error.strerror}.") from error
    with atomic_write(path) as file:
        file.write(text.encode())
