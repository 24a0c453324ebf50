"""Runs the named benchmarks, or all. Each is a module here whose `main` prints Markdown."""

import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

# One thread for every peer, set before any of them is imported.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

modules = {module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])}
benchmarks = sorted(modules - {"__main__", "measuring", "peers"})
if strangers := set(sys.argv[1:]) - set(benchmarks):
    sys.exit(f"No benchmark {', '.join(strangers)}. Choose from {', '.join(benchmarks)}.")

print(import_module("benchmarks.measuring").hardware())
for name in sys.argv[1:] or benchmarks:
    print(f"\n## {name}\n", flush=True)
    import_module(f"benchmarks.{name}").main()
