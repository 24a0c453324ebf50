import shutil
import sys

import pytest

from support import ROOT, run_in


def pytest_addoption(parser):
    parser.addoption("--python", action="append", help="Run the matrix on this Python, as 3.12.")


def pytest_generate_tests(metafunc):
    if "python" in metafunc.fixturenames:
        pythons = metafunc.config.getoption("python") or ["{}.{}".format(*sys.version_info)]
        if "lowest" in metafunc.function.__name__:  # old releases have no wheels for new Pythons
            pythons = pythons[:1]
        # A Python's cells share one environment, so they must also share one worker.
        cells = [pytest.param(python, marks=pytest.mark.xdist_group(python)) for python in pythons]
        metafunc.parametrize("python", cells)


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """The tracked files as they are now, as a repository of their own."""
    copy = tmp_path_factory.mktemp("checkout")
    for name in run_in(ROOT, "git", "ls-files").stdout.splitlines():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        run_in(copy, "git", *command)
    return copy


@pytest.fixture(scope="session")
def wheels(checkout, tmp_path_factory):
    """The wheels of a release, by distribution."""
    dist = tmp_path_factory.mktemp("dist")
    run_in(checkout, "uv", "build", "--all-packages", "--out-dir", dist)
    return {wheel.name.partition("-")[0].replace("_", "-"): wheel for wheel in dist.glob("*.whl")}
