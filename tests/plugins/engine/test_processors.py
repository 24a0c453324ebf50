"""The agreement tests again, with the engine compiled for older processors."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite.binding import get_host_cpu_features

TARGETS = {
    "avx2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"},
    "generic": {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
}


@pytest.mark.parametrize("target", TARGETS)
def test_the_engine_agrees_with_numpy(target):
    if target == "avx2" and not get_host_cpu_features().get("avx2"):
        pytest.skip(f"this {platform.machine()} processor cannot run AVX2 code")
    tests = Path(__file__).with_name("test_agreement.py")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", tests],
        env=os.environ | TARGETS[target],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
