import signal
import subprocess
import sys

import pytest

SIGNALLED_AGAIN_AND_AGAIN = """
import os, sys, threading
from budwood import Run
from budwood.cli import main

record = Run.record

def record_then_signal(run, *arguments):
    reason = record(run, *arguments)
    if len(run.history) == 2:
        threading.Timer(delay, os.kill, (os.getpid(), int(sys.argv[1]))).start()
    return reason

Run.record = record_then_signal
for delay in (0.002 * index for index in range(1, 21)):
    try:
        main("run --problem parity --population 5000 --generations 1000000 --seed 0".split())
    except SystemExit as stop:
        assert stop.code == 130
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_during_compiled_code_keeps_the_best_so_far(name):
    command = [sys.executable, "-c", SIGNALLED_AGAIN_AND_AGAIN, str(signal.Signals[name].value)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout.count("stopped by interrupt")) == (0, 20), done.stderr
