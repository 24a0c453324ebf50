"""Each kind of scaffold, from `budwood new-plugin` to `pip uninstall`, as its README has it."""

import json
import os
import re
import subprocess

import numpy as np
import pytest

from support import environment_on_top

STUDY = """
problems = ["quartic"]
repeats = 3
recipe = {population = 30, generations = 3}
grid = {selection = ["standard", "my-idea"]}
"""


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return environment_on_top(tmp_path_factory.mktemp("scaffolds"))


@pytest.fixture
def shell(programs, tmp_path):
    def run(script, status=0):
        path = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        command = ["bash", "-ec", script]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | path, capture_output=True, text=True
        )
        assert done.returncode == status, f"{script}\n{done.stdout}\n{done.stderr}"
        return done.stderr if status else done.stdout

    return run


def use_the_selection(shell, folder):
    assert "my-idea" in shell("budwood selection pressure --scheme my-idea --population 9")
    (folder / "study.toml").write_text(STUDY)
    shell("budwood study study.toml --out study --jobs 2")
    runs = (folder / "study/runs.jsonl").read_text().splitlines()
    assert (len(runs), sum('"name": "my-idea"' in run.replace('":"', '": "') for run in runs)) == (
        6,
        3,
    )


def use_the_primitive(shell, folder):
    x = np.linspace(-3, 3, 61)
    y = x / (1 + abs(x))
    np.savetxt(folder / "data.csv", np.c_[x, y], delimiter=",", header="x,y", comments="")
    search = "--preset classic --primitives my_idea,mul --scaling none --generations 3 --seed 0"
    shell(f"budwood fit data.csv {search} --out model.json")
    assert json.loads((folder / "model.json").read_text())["functions"].keys() == {"my_idea"}
    predicted = shell("budwood predict model.json data.csv").splitlines()[1:]
    np.testing.assert_allclose(np.array(predicted, float), y, atol=1e-4)


@pytest.mark.parametrize(
    "kind", ["selection", "primitive", "fitness", "loss", "best-of-run", "representation"]
)
def test_a_scaffold_installs_runs_passes_its_tests_and_uninstalls(kind, shell, tmp_path):
    def packages():
        offers = json.loads(shell(f"budwood plugins {kind} --json"))["offers"][kind]
        return {offer["package"] for offer in offers}

    shell(f"budwood new-plugin my-idea --kind {kind}")
    readme = (tmp_path / "budwood-my-idea/README.md").read_text()
    install, run, test = re.search(r"```sh\n(.*?)```", readme, re.DOTALL)[1].splitlines()
    shell(install)
    try:
        assert "budwood-my-idea" in packages()
        recipe = json.loads(shell(f"{run} --generations 3 --json"))["recipe"]
        recipe |= {"loss": recipe["fitness"].get("loss")}
        used = recipe["primitives"] if kind == "primitive" else recipe[kind.replace("-", "_")]
        assert "my_idea" in used if kind == "primitive" else used["name"] == "my-idea"
        assert " passed" in shell(test)
        if use := {"selection": use_the_selection, "primitive": use_the_primitive}.get(kind):
            use(shell, tmp_path)
    finally:
        shell("pip uninstall --yes budwood-my-idea")
    assert "budwood-my-idea" not in packages()
    if kind == "primitive":
        assert len(shell("budwood predict model.json data.csv").splitlines()) == 62
