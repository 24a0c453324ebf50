"""Checkpoints, Ctrl-C and being killed."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from budwood import BudwoodError, Checkpoint, Checkpointer, Interrupted, Observer, Recipe, evolve
from support import ROOT, BetterOfTwo, one_max

RUN = ("run", "--problem", "quartic", "--target-loss", "none", "--population", "60", "--seed", "3")


def figures(history):
    return [{key: value for key, value in row.items() if key != "seconds"} for row in history]


def started(*arguments, until):
    command = [sys.executable, "-m", "budwood", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while not until.exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    return process


class Remembering(BetterOfTwo):
    interrupt_at = None

    def select(self, population, ranks, count, step):
        step.memory["seen"] = np.append(step.memory.get("seen", []), step.generation)
        if step.generation == self.interrupt_at:
            raise KeyboardInterrupt
        return np.roll(super().select(population, ranks, count, step), len(step.memory["seen"]))


def test_an_interrupted_run_keeps_its_last_whole_generation_and_resumes_exactly(
    tmp_path, monkeypatch
):
    recipe = one_max(selection=Remembering())
    unbroken = evolve(recipe)
    with monkeypatch.context() as patch:
        patch.setattr(Remembering, "interrupt_at", 6)
        with pytest.raises(Interrupted) as caught:
            evolve(recipe)
    assert figures(caught.value.result.history) == figures(unbroken.history[:6])
    caught.value.result.checkpoint().save(tmp_path / "run")
    resumed = evolve(recipe, start=Checkpoint.load(tmp_path / "run"))
    assert figures(resumed.history) == figures(unbroken.history)


def test_a_run_that_an_observer_stopped_stays_stopped(tmp_path):
    class Once(Observer):
        def observe(self, state, step):
            return "enough" if step.generation == 3 else None

    recipe = one_max(observers=[Once()])
    evolve(recipe, watchers=[Checkpointer(tmp_path / "run")]).checkpoint().save(tmp_path / "run")
    resumed = evolve(recipe, start=Checkpoint.load(tmp_path / "run"))
    assert (len(resumed.history), resumed.stopped_by) == (4, "enough")


def test_a_killed_run_resumes_to_equal_an_unbroken_one(budwood, tmp_path):
    process = started(
        *RUN, "--generations", 10**9, "--checkpoint", tmp_path / "run", until=tmp_path / "run"
    )
    process.kill()
    process.communicate()
    total = Checkpoint.load(tmp_path / "run").state.generations + 20
    resumed = budwood("run", "--resume", tmp_path / "run", "--generations", total, "--json").json()
    unbroken = budwood(*RUN, "--generations", total, "--json").json()
    assert (resumed["program"], figures(resumed["history"])) == (
        unbroken["program"],
        figures(unbroken["history"]),
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reports_and_saves_the_best_so_far(budwood, number, tmp_path):
    run, model = tmp_path / "run", tmp_path / "model.json"
    flags = "--generations", 10**9, "--checkpoint", run, "--out", model, "--json"
    process = started("fit", "example:diabetes", *flags, until=run)
    process.send_signal(number)
    out, err = process.communicate()
    assert (process.returncode, json.loads(out)["stopped_by"]) == (130, "interrupt"), err
    assert Checkpoint.load(run).state.generations == json.loads(model.read_text())["generations"]


def test_fit_resumes_to_equal_an_unbroken_fit(budwood, tmp_path):
    fit = "fit", "example:wine", "--population", 40, "--json"
    budwood(*fit, "--seed", 1, "--generations", 5, "--checkpoint", tmp_path / "run")
    resumed = budwood(*fit, "--generations", 10, "--resume", tmp_path / "run").json()
    assert resumed["formula"] == budwood(*fit, "--seed", 1, "--generations", 10).json()["formula"]
    status, _, err = budwood("fit", "example:iris", "--resume", tmp_path / "run")
    assert (status, "differs in the data" in err) == (2, True)


def test_only_the_budget_may_change():
    with pytest.raises(BudwoodError, match="differs in population, seed"):
        evolve(one_max(seed=1, population=9), start=evolve(one_max()).checkpoint())


def test_a_damaged_checkpoint_is_refused_or_the_same(tmp_path):
    whole = (ROOT / "tests/fixtures/checkpoint-1.npz").read_bytes()
    expected = Checkpoint.load(
        ROOT / "tests/fixtures/checkpoint-1.npz"
    ).state.population.programs.nodes
    rng, refused = np.random.default_rng(0), 0
    for _ in range(150):
        damaged = bytearray(
            whole[: rng.choice([len(whole), rng.integers(1, len(whole))], p=[0.9, 0.1])]
        )
        damaged[rng.integers(len(damaged))] ^= 1 << rng.integers(8)
        (tmp_path / "run").write_bytes(damaged)
        try:
            assert np.array_equal(
                Checkpoint.load(tmp_path / "run").state.population.programs.nodes, expected
            )
        except BudwoodError:
            refused += 1
    assert refused > 100


def test_a_checkpoint_from_a_newer_format_says_so(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("budwood.checkpoint.VERSION", 2)
        evolve(one_max()).checkpoint().save(tmp_path / "run")
    with pytest.raises(BudwoodError, match="newer budwood"):
        Checkpoint.load(tmp_path / "run")


def test_the_stored_checkpoint_and_recipe_of_format_1_open():
    stored = Checkpoint.load(ROOT / "tests/fixtures/checkpoint-1.npz")
    result = evolve(Recipe(stored.settings, generations=6), start=stored)
    assert stored.state.population.programs.nodes.dtype.isalignedstruct
    assert (result.history[:3], len(result.history)) == (stored.state.history, 6)
    assert (
        Recipe.from_file(ROOT / "tests/fixtures/recipe-1.toml").replace(generations=6)
        == result.recipe
    )


@pytest.mark.parametrize("flag", ["--out", "--report", "--checkpoint"])
def test_a_bad_output_fails_before_the_search_and_harms_no_input(budwood, tmp_path, flag):
    data = tmp_path / "data.csv"
    data.write_text("x,y\n1,2\n2,4\n3,7\n")
    (tmp_path / "link").symlink_to(data)
    for path in (tmp_path / "absent" / "file", tmp_path, data, tmp_path / "link"):
        status, _, err = budwood("fit", data, "--generations", 10**9, flag, path)
        assert (status, "Cannot write" in err) == (2, True)
    status, _, err = budwood("run", "--problem", f"table:data={data}", "--checkpoint", data)
    assert (status, data.read_text()) == (2, "x,y\n1,2\n2,4\n3,7\n")


def test_a_long_run_keeps_one_line_a_generation_and_nothing_else():
    import tracemalloc

    def kept(generations):
        tracemalloc.start()
        result = evolve(one_max(generations=generations, population=200))
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert len(result.history) == generations
        return size

    assert (kept(2200) - kept(200)) / 2000 < 800
