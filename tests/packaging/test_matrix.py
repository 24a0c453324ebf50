"""The built wheels, together and apart. `nox -s matrix` runs these."""

import json
import shutil
import sys
import tomllib
from functools import partial
from pathlib import Path

import pytest

from support import ROOT, run_in

PROJECTS = {
    project["name"]: project
    for file in [ROOT / "core/pyproject.toml", *sorted(ROOT.glob("plugins/*/pyproject.toml"))]
    for project in [tomllib.loads(file.read_text("utf-8"))["project"]]
}

STUDY = 'problems = ["one-max"]\nrepeats = 5\ngrid = {population = [10, 20]}\n'
COMMANDS = {
    "budwood-benchmarks": ["run --problem quartic --generations 3"],
    "budwood-parsimony": ["run --problem one-max --ranking lexicographic"],
    "budwood-study": ["study study.toml --out study --jobs 2", "reproduce"],
    "budwood-supply": ["supply size --terminals 32 --leaves 16 --order 4"],
    "budwood-tabular": [
        "fit data.csv --generations 5 --out model.json --report report.html",
        "fit data.csv --generations 2 --form c",
        "predict model.json data.csv",
        "export model.json --to sql",
    ],
    "budwood-tournament": [
        "selection pressure --population 9",
        "run --problem trap --selection standard",
    ],
}
"""What is run besides a package's presets. The example plugin supplies a problem where needed."""


def with_siblings(name):
    """A first-party package and those that it declares, however indirectly."""
    declared = (requirement.partition("==")[0] for requirement in PROJECTS[name]["dependencies"])
    return {name}.union(*(with_siblings(each) for each in declared if each in PROJECTS))


def needs_engine(name):
    return "budwood-engine" in with_siblings(name)


@pytest.fixture(scope="session")
def example(checkout, tmp_path_factory):
    dist = tmp_path_factory.mktemp("example")
    run_in(checkout / "docs/examples/budwood-bits", "uv", "build", "--wheel", "--out-dir", dist)
    return next(dist.glob("*.whl"))


# The cells of one resolution share an environment, so they must also share one worker.
@pytest.fixture(
    params=[pytest.param(r, marks=pytest.mark.xdist_group(r)) for r in ("highest", "lowest-direct")]
)
def install(request, wheels, tmp_path_factory):
    return partial(
        installed_in, tmp_path_factory.getbasetemp(), wheels, request.param, sys.executable
    )


def installed_in(base, wheels, resolution, python, names, *others):
    """Leaves exactly these packages, and what they declare, in an environment; returns its `bin`.

    Cells share the environment so that the engine, while it stays installed, compiles only once.
    Each sibling is given as a file, so no registry is asked for one.
    """
    folder = base / f"{Path(python).name}-{resolution}"
    if not folder.exists():
        run_in(base, "uv", "venv", "--no-project", "--python", python, folder)
    # Named outright, since uv lowers only the requirements that it is given itself.
    declared = (
        each for name in set(names) & PROJECTS.keys() for each in PROJECTS[name]["dependencies"]
    )
    floors = [each for each in declared if not each.startswith("budwood")]
    # The core afresh, since removing budwood-all takes with it the script that the two share.
    exactly = "--exact", "--reinstall-package=budwood", f"--python={folder}"
    choice = f"--resolution={resolution}", "--only-binary=:all:", "--no-binary=clevercsv"
    files = [wheels[name] for name in names]
    run_in(folder, "uv", "pip", "install", *exactly, *choice, *files, *floors, *others)
    return folder / "bin"


def exercise(programs, names, folder):
    rows = (f"{row},{row % 7},{2 * row + row % 7 + 0.5}\n" for row in range(60))
    (folder / "data.csv").write_text("a,b,y\n" + "".join(rows))
    (folder / "study.toml").write_text(STUDY)
    run_in(folder, programs / "python", Path(__file__).with_name("exercise.py"), *names)
    for command in (command for name in names for command in COMMANDS.get(name, ())):
        run_in(folder, programs / "budwood", *command.split())


def test_everything_together(install, example, tmp_path):
    exercise(install(["budwood-all", *PROJECTS], example), PROJECTS, tmp_path)


@pytest.mark.parametrize(
    "name", sorted(PROJECTS.keys() - {"budwood"}, key=lambda n: (not needs_engine(n), n))
)
def test_a_plugin_with_only_what_it_declares(name, install, example, tmp_path):
    programs = install(with_siblings(name), example)
    found = json.loads(run_in(tmp_path, programs / "budwood", "plugins", "--json").stdout)
    assert found["packages"].keys() == with_siblings(name) | {"budwood-bits"}
    exercise(programs, [name], tmp_path)


def test_the_core_alone_says_what_to_install(install, tmp_path):
    programs = install(["budwood"])
    exercise(programs, ["budwood"], tmp_path)
    budwood = programs / "budwood"
    assert "lowest-loss" in run_in(tmp_path, budwood, "plugins").stdout
    assert "pip install" in run_in(tmp_path, budwood, "run", "--problem=quartic", status=2).stderr
    assert "budwood-tabular" in run_in(tmp_path, budwood, "fit", "data.csv", status=2).stderr
    assert "Wrote" in run_in(tmp_path, budwood, "new-plugin", "idea").stdout


def test_the_example_plugin_on_the_core_alone(install, example, checkout, tmp_path):
    programs = install(["budwood"], example, "pytest>=9")
    exercise(programs, ["budwood-bits"], tmp_path)
    run_in(checkout / "docs/examples/budwood-bits", programs / "pytest", "-c", "pyproject.toml")


@pytest.mark.skipif(not shutil.which("python3.15t"), reason="python3.15t is not on the path")
def test_all_that_needs_no_numba_on_free_threaded_python(wheels, example, tmp_path):
    """numba has no free-threaded build for 3.15."""
    names = [name for name in PROJECTS if not needs_engine(name)]
    programs = installed_in(
        tmp_path, wheels, "highest", shutil.which("python3.15t"), names, example
    )
    exercise(programs, [*names, "budwood-bits"], tmp_path)
