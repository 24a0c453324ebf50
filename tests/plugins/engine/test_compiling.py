import math
import os
import shutil
import subprocess
import sys
from math import exp
from types import ModuleType

import numpy as np
import pytest

import budwood_engine
import budwood_trees
from budwood import BudwoodError, Function
from budwood_engine import FUNCTIONS, Formula, Variable, evaluate, kernel


def python(code, **environment):
    command = [sys.executable, "-B", "-c", code]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    )


def apply(function, x):
    return evaluate([Formula.call(function, Variable("x"))], {Variable("x"): x}, len(x))[0]


def halved(x):
    return 0.5 * x


def test_a_primitive_may_use_helpers_closures_and_any_spelling_of_maths():
    def make(offset):
        return lambda x: halved(math.sin(x)) + np.tanh(x) + exp(x) + offset

    x = np.linspace(-2, 2, 100)
    for offset in (1.0, 2.0):
        function = Function(make(offset), "mixed")
        np.testing.assert_allclose(
            apply(function, x), np.sin(x) / 2 + np.tanh(x) + np.exp(x) + offset
        )
        narrow, out = x.astype(np.float32), np.empty(100, np.float32)
        pointers = (np.ctypeslib.as_ctypes(array) for array in (out, narrow, narrow, narrow))
        kernel(function, np.float32).ctypes(*pointers, 100)
        np.testing.assert_allclose(out, apply(function, x), atol=1e-5)


def test_a_primitive_that_cannot_be_compiled_is_named():
    with pytest.raises(BudwoodError, match="'wordy' cannot be compiled"):
        kernel(Function(lambda x: open(x), "wordy"), np.float32)  # noqa: PTH123, SIM115


def test_built_in_functions_are_plain_python():
    assert FUNCTIONS["pdiv"].apply(1.0, 0.0) == 1
    assert FUNCTIONS["aq"].apply(5.0, 0.75) == 4


def test_the_cache_notices_a_changed_helper_and_otherwise_compiles_nothing(tmp_path):
    code = (
        "import logging; logging.basicConfig(level='INFO')\n"
        "from budwood import Function; from budwood_engine import *\n"
        "def helper(x): return x + {}\n"
        "formula = Formula.call(Function(lambda x: helper(x), 'f'), 1.0)\n"
        "print(evaluate([formula], {{}}, 1)[0, 0])"
    )
    runs = [python(code.format(step), NUMBA_CACHE_DIR=str(tmp_path)) for step in (1.0, 1.0, 2.0)]
    assert [float(run.stdout) for run in runs] == [2, 2, 3]
    assert ["Compiling" in run.stderr for run in runs] == [True, False, True]


def test_two_first_runs_at_once_from_a_read_only_install(tmp_path):
    """A file stands where numba would make its folder, which stops even root from writing there."""
    for package in (budwood_engine, budwood_trees):
        copy = tmp_path / "site" / package.__name__
        shutil.copytree(package.__path__[0], copy, ignore=shutil.ignore_patterns("__pycache__"))
        for module in copy.glob("**/__init__.py"):
            module.with_name("__pycache__").touch()
    before = sorted(tmp_path.glob("site/**/*"))
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": str(tmp_path / "site"), "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def start(problem):
        command = [sys.executable, "-m", "budwood", "run", "--problem", problem, "--seed", "0"]
        return subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    problems = "parity:bits=3", "formula:expression=x*x"
    first = [process.communicate() for process in [start(problem) for problem in problems]]
    again = [start(problem).communicate() for problem in problems]
    assert all("Compiling" in err and "stopped by" in out for out, err in first), first
    assert [(out.splitlines()[0], err) for out, err in again] == [
        (out.splitlines()[0], "") for out, _ in first
    ]
    assert sorted(tmp_path.glob("site/**/*")) == before


DOUBLING = (
    "import logging; logging.basicConfig(level='INFO'); from budwood_engine import *\n"
    "print(evaluate([parse_formula('2 * x')], {Variable('x'): [4.0]}, 1)[0, 0])"
)


def test_a_damaged_cache_and_a_lock_that_cannot_be_opened_are_got_past(tmp_path):
    python(DOUBLING, NUMBA_CACHE_DIR=str(tmp_path))
    for ending in ("nbi", "nbc"):
        for file in tmp_path.glob(f"**/*.{ending}"):
            file.write_bytes(b"")
            # Not even root can open a folder as a file.
            (lock := file.with_name("budwood.lock")).is_dir() or lock.unlink(missing_ok=True)
            lock.mkdir(exist_ok=True)
        again = python(DOUBLING, NUMBA_CACHE_DIR=str(tmp_path))
        assert (again.stdout, "Compiling" in again.stderr) == ("8.0\n", True)
    assert python(DOUBLING, NUMBA_CACHE_DIR=str(tmp_path)).stderr == ""


def test_what_else_was_imported_does_not_change_the_key(tmp_path):
    run = "from budwood.cli import main; main('run --problem quartic --generations 2'.split())"
    python(run, NUMBA_CACHE_DIR=str(tmp_path))
    first = "import scipy.optimize, numpy.ma, numpy.polynomial; "
    assert python(first + run, NUMBA_CACHE_DIR=str(tmp_path)).stderr == ""


config = ModuleType("config")
config.limits = ModuleType("config.limits")


def capped(x):
    return min(x, config.limits.high)


def test_a_primitive_follows_a_setting_that_changes_between_runs():
    for high in (1.0, 2.0):
        config.limits.high = high
        assert apply(Function(capped), [5.0]).tolist() == [high]
