"""What the benchmarks share: clocks, peak memory, the hardware and tables."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

DATA = Path(os.environ.get("BUDWOOD_DATA", Path(__file__).parents[3] / "shared" / "data"))


def hardware():
    features = get_host_cpu_features()
    vectors = next((name for name in ("avx512f", "avx2", "neon") if features.get(name)), "none")
    libraries = ("numba", "numpy", "scikit-learn", "gplearn", "deap")
    return (
        f"{get_host_cpu_name()} ({vectors}), {os.cpu_count()} cores, {platform.system()}, "
        f"Python {platform.python_version()}, "
        + ", ".join(f"{name} {version(name)}" for name in libraries)
    )


def timed(function, *arguments, **keywords):
    """The seconds that a call took, and what it returned."""
    start = time.perf_counter()
    result = function(*arguments, **keywords)
    return time.perf_counter() - start, result


class Process(NamedTuple):
    seconds: float
    megabytes: float
    output: str


_MEASURE_CHILD = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[2:]], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
open(sys.argv[1], "w").write(f"{time.perf_counter() - start} {peak}")
"""


def in_new_process(*arguments, **environment):
    """Run Python with these arguments: its wall time, its peak memory and all that it printed."""
    # Through a small go-between, since a child's peak starts at the size of its parent.
    with tempfile.NamedTemporaryFile("r") as report:
        done = subprocess.run(
            [sys.executable, "-c", _MEASURE_CHILD, report.name, *map(str, arguments)],
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(done.stdout)
        seconds, peak = map(float, report.read().split())
    return Process(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), done.stdout)


def header(*names):
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    texts = (f"{cell:.3g}" if isinstance(cell, float) and cell < 999 else cell for cell in cells)
    whole = (text if isinstance(text, str) else f"{text:,.0f}" for text in texts)
    print("|", " | ".join(whole), "|", flush=True)
