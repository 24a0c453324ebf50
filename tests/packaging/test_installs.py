"""Each documented way to install, tried in a new environment. `nox -s installs` runs these."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from support import ROOT


def run(*command, cwd, check=True):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """The tracked files as they are now, as a repository of their own."""
    copy = tmp_path_factory.mktemp("checkout")
    for name in run("git", "ls-files", cwd=ROOT).stdout.splitlines():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        run("git", *command, cwd=copy)
    return copy


@pytest.fixture(scope="session")
def wheels(checkout, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run("uv", "build", "--all-packages", "--out-dir", dist, cwd=checkout)
    return {wheel.name.partition("-")[0]: wheel for wheel in dist.glob("*.whl")}


def installed(folder, *requirements):
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    run(folder / "env/bin/pip", "install", "--no-compile", *requirements, cwd=folder)
    return folder / "env/bin/budwood"


@pytest.mark.parametrize("way", ["folder", "git", "wheels"])
def test_the_main_job_runs(way, checkout, wheels, tmp_path):
    sources = {"folder": [checkout], "git": [f"git+{checkout.as_uri()}"], "wheels": wheels.values()}
    budwood = installed(tmp_path, *sources[way])
    assert "never saw" in run(budwood, "fit", "example:breast-cancer", cwd=tmp_path).stdout


def test_the_core_alone_says_what_to_install(wheels, tmp_path):
    budwood = installed(tmp_path, wheels["budwood"])
    assert "lowest-loss" in run(budwood, "plugins", cwd=tmp_path).stdout
    refused = run(budwood, "run", "--problem", "quartic", cwd=tmp_path, check=False)
    assert (refused.returncode, "pip install" in refused.stderr) == (2, True)


def test_the_released_root_wheel_pins_every_sibling_and_names_no_path(wheels):
    with zipfile.ZipFile(wheels["budwood_all"]) as wheel:
        (name,) = (name for name in wheel.namelist() if name.endswith("/METADATA"))
        lines = wheel.read(name).decode().splitlines()
    required = {line.split()[1].partition("==")[0] for line in lines if "Requires-Dist" in line}
    assert required == {name.replace("_", "-") for name in wheels} - {"budwood-all"}
    assert not any("file:" in line for line in lines)
