import shutil

import pytest

from support import ROOT, run_in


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
