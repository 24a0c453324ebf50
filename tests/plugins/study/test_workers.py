import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from budwood import BudwoodError
from budwood_study import Report, Results, folder, workers
from plugins.study.probes import BITS, Fuse, bits_study, figures_of, logged, slow_study, wait_for
from support import ROOT

posix = pytest.mark.skipif(os.name != "posix", reason="sends signals")


@contextmanager
def process(*arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=environment, **options) as started:
        try:
            yield started
        finally:
            started.kill()


def stored(out):
    runs = out / "runs.jsonl"
    return runs.read_bytes().count(b"\n") if runs.exists() else 0


def unbroken(logs):
    """The slow study's results, with its logs wiped."""
    results = slow_study(logs).run()
    for name in ("diary", "parcel"):
        (logs / name).write_text("")
    return results


SCRIPT = """
import attrs
from threadpoolctl import threadpool_info
from budwood import Selection
from budwood_study import Study

@attrs.frozen
class Anyone(Selection):
    def select(self, population, ranks, count, step):
        return step.rng.integers(len(ranks), size=count)

def bowl(x):
    return x * x - 0.375

def threads(result, rows):
    return max(result.run.threads, *(pool["num_threads"] for pool in threadpool_info()))

study = Study(
    tables=["example:diabetes"],
    recipe={"preset": "classic", "population": 30, "generations": 3},
    arms={"mine": {"selection": Anyone(), "primitives": ["add", bowl]}, "usual": {}},
    folds=3,
    repeats=1,
    metrics={"threads": threads},
)
study.run("alone").check()
study.run("shared", jobs=2).check()
"""


def test_workers_take_a_scripts_components_use_one_thread_and_change_nothing(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    with process("script.py", cwd=tmp_path) as script:
        assert script.wait() == 0
    alone, shared = Results.open(tmp_path / "alone"), Results.open(tmp_path / "shared")
    assert figures_of(shared) == figures_of(alone)
    assert [run.metrics["threads"] for run in shared.runs] == [1] * 6


@posix
def test_a_killed_study_resumes_with_other_jobs_and_repeats_no_run(tmp_path):
    expected, out = unbroken(tmp_path), tmp_path / "out"
    script = "from plugins.study.probes import *; slow_study({!r}).run({!r}, jobs={})"
    finished = set()
    for jobs, runs in ((2, 3), (1, 25)):
        code = script.format(str(tmp_path), str(out), jobs)
        with process("-c", code, stdout=subprocess.PIPE) as study:
            wait_for(lambda runs=runs: stored(out) >= runs)
            study.send_signal(signal.SIGKILL)
            study.communicate(timeout=200)  # returns once no worker is left to hold the pipe
        assert not finished & {int(seed) for _, seed in logged(tmp_path / "diary")}
        finished = {run.seed for run in Results.open(out).runs}
        assert runs <= len(finished) < 60
        (tmp_path / "diary").write_text("")

    resumed = slow_study(tmp_path).run(out, jobs=3)
    assert len(logged(tmp_path / "diary")) == 60 - len(finished)
    assert stored(out) == 60
    assert figures_of(resumed) == figures_of(expected)
    assert str(Report(resumed)) == str(Report(expected))


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_an_interrupt_stops_the_workers_quietly_and_keeps_the_runs(tmp_path, monkeypatch):
    others = set(multiprocessing.active_children())  # joblib keeps workers from earlier tests

    def store_then_interrupt(out, line, store=folder.store):
        store(out, line)
        if stored(out) == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(folder, "store", store_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        slow_study(tmp_path).run(tmp_path / "out", jobs=2)
    assert len(Results.open(tmp_path / "out").runs) == 5
    assert set(multiprocessing.active_children()) <= others


def test_a_worker_that_dies_is_a_message(tmp_path):
    study = bits_study(recipe=BITS | {"observers": [Fuse(str(tmp_path), fatal=True)]})
    with pytest.raises(BudwoodError, match="A worker process died"):
        study.run(jobs=2)


@posix
def test_a_cluster_that_loses_a_worker_gives_the_same_figures(tmp_path):
    distributed = pytest.importorskip("distributed")
    expected, out, contact = unbroken(tmp_path), tmp_path / "out", tmp_path / "scheduler.json"
    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    shared = (*loopback, "--scheduler-file", contact)
    with ThreadPoolExecutor() as threads, ExitStack() as stack:
        stack.enter_context(process("-m", "dask", "scheduler", "--port", 0, *shared))
        worker = ("-m", "dask", "worker", "--no-nanny", "--nthreads", 1, *shared)
        doomed, survivor = (stack.enter_context(process(*worker)) for _ in range(2))
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        with distributed.Client(address, timeout=200) as client:
            client.wait_for_workers(2, timeout=200)
        running = threads.submit(slow_study(tmp_path).run, out, scheduler=address)
        wait_for(lambda: len({pid for pid, _ in logged(tmp_path / "diary")}) == 2 and stored(out))
        doomed.kill()
        assert stored(out) < 60
        results = running.result(timeout=200).check()

    assert figures_of(results) == figures_of(expected)
    assert stored(out) == 60
    received = [int(pid) for (pid,) in logged(tmp_path / "parcel")]
    assert (received.count(doomed.pid), received.count(survivor.pid)) == (1, 1)


def test_a_scheduler_that_does_not_answer_is_a_message(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_CONNECTION_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(BudwoodError, match="Cannot reach a Dask scheduler"):
            bits_study().run(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_scheduler_without_dask_names_the_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(BudwoodError, match=r"dask\[distributed\]"):
        bits_study().run(scheduler="never used")
