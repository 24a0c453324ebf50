import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from budwood import BudwoodError, atomic_write
from support import ROOT

QUICK = ("--problem", "quartic", "--population", 30, "--generations", 3)


def test_a_stored_result_runs_again(budwood, tmp_path):
    first = budwood("run", *QUICK, "--json")
    (tmp_path / "result.json").write_text(first.out)
    again = budwood("run", tmp_path / "result.json", "--json").json()
    assert (again["program"], again["seed"]) == (first.json()["program"], first.json()["seed"])
    assert again["program"] in budwood("run", tmp_path / "result.json").out


def test_plugins_lists_parameters_and_papers(budwood):
    selections = {o["name"]: o for o in budwood("plugins", "--json").json()["offers"]["selection"]}
    assert selections["standard"]["package"] == "budwood-tournament"
    assert "Fang and Li" in selections["standard"]["paper"]
    assert selections["standard"]["parameters"][0]["name"] == "size"
    assert "max_size=" in budwood("plugins", "representation").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "names no problem"),
        (["run", "--problme", "quartic"], "--problem"),
        (["run", "--problem", "quartik"], "Did you mean 'quartic'"),
        (["run", "absent.toml"], "Cannot read absent.toml"),
        (["run", __file__], "is not a recipe"),
        (["run", *QUICK, "--seed", "-1"], "seed must be at least 0"),
        (["run", "--problem", "formula:expression=add(x"], "position 6"),
        (["run", "--problem", "parity", "--primitives", "and,variables,constant"], "truth values"),
        (["plugins", "selektion"], "Did you mean 'selection'"),
        (["run", *QUICK, "--population", "1e8"], "at most 10,000,000"),
        (["run", *QUICK, "--population", "3e6"], "limit of 1,000,000,000 nodes"),
        (["run", *QUICK, "--representation", "trees:max_size=1e5"], "at most 65,535"),
        (["walk"], "No such command"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(budwood, arguments, message):
    status, out, err = budwood(*arguments)
    assert (status, out, err.count("Error")) == (2, "", 1)
    assert message in err


def test_progress_shows_on_a_terminal_only(budwood):
    pty = pytest.importorskip("pty")
    assert "generation" not in budwood("run", *QUICK).err
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "budwood", "run", *map(str, QUICK)]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, env=environment, check=True)
    assert b"generation 3, mean squared error" in os.read(screen, 65536)


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    def fail_halfway():
        with atomic_write(path) as file:
            file.write(b"new")
            raise OSError(28, "No space left on device")

    path = tmp_path / "kept"
    path.write_text("old")
    with pytest.raises(BudwoodError, match="No space left"):
        fail_halfway()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def in_shell(folder, script):
    command = script.replace("budwood", f"{sys.executable} -m budwood")
    return subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    "script",
    [
        "budwood --version > /dev/full",
        "budwood plugins > /dev/full",
        "ulimit -f 4; PYTHONUNBUFFERED=1 budwood plugins --json > cut",
        "ulimit -f 4; budwood plugins --json > cut",
    ],
)
def test_output_that_cannot_be_written_is_one_line_and_a_failure(script, tmp_path):
    done = in_shell(tmp_path, script)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "Cannot write standard output" in done.stderr


def test_the_file_behind_standard_input_is_not_written_over(tmp_path):
    (tmp_path / "f.csv").write_text("age,sex\n30,male\n")
    model = shutil.copy(ROOT / "tests/fixtures/model-1.json", tmp_path)
    done = in_shell(tmp_path, f"budwood predict {Path(model).name} - --out f.csv < f.csv")
    assert (done.returncode, (tmp_path / "f.csv").read_text()) == (2, "age,sex\n30,male\n")
