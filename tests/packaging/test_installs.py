"""Each documented way to install with pip, in a new environment. `nox -s installs` runs these."""

import re
import sys
import zipfile

import pytest

from support import run_in


def test_the_first_command_of_the_readme_runs_the_main_job(checkout, tmp_path):
    run_in(tmp_path, "git", "clone", checkout, ".")
    first, second = re.findall(r"(?m)^\$ (.*)", (checkout / "README.md").read_text("utf-8"))
    assert "never saw" in run_in(tmp_path, "bash", "-ec", first).stdout
    assert second in (checkout / ".ci/run").read_text("utf-8").splitlines()


@pytest.mark.parametrize("way", ["git", "wheels"])
def test_the_main_job_runs(way, checkout, wheels, tmp_path):
    sources = {"git": [f"git+{checkout.as_uri()}"], "wheels": wheels.values()}
    run_in(tmp_path, sys.executable, "-m", "venv", "env")
    run_in(tmp_path, "env/bin/pip", "install", "--no-compile", *sources[way])
    # The default search takes long to compile, and the matrix runs it from the wheels.
    search = ["--preset", "classic", "--generations", "3"]
    fitted = run_in(tmp_path, "env/bin/budwood", "fit", "example:breast-cancer", *search)
    assert "never saw" in fitted.stdout


def test_the_released_root_wheel_pins_every_sibling_and_names_no_path(wheels):
    with zipfile.ZipFile(wheels["budwood-all"]) as wheel:
        (name,) = (name for name in wheel.namelist() if name.endswith("/METADATA"))
        lines = wheel.read(name).decode().splitlines()
    required = {line.split()[1].partition("==")[0] for line in lines if "Requires-Dist" in line}
    assert {name for name in required if "budwood" in name} == wheels.keys() - {"budwood-all"}
    assert not any("file:" in line for line in lines)


def test_an_install_by_uv_outlives_its_clone(checkout, tmp_path):
    run_in(tmp_path, "git", "clone", checkout, "clone")
    run_in(tmp_path, "uv", "venv", "--python", sys.executable, "env")
    run_in(tmp_path / "clone", "uv", "pip", "install", "--python", tmp_path / "env", ".")
    (tmp_path / "clone").rename(tmp_path / "moved")
    assert "fitted-weights" in run_in(tmp_path, "env/bin/budwood", "plugins").stdout
