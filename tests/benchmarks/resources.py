"""What a second thread gives, the memory of a million rows, and the first run's compiling."""

import tempfile
from statistics import median

from benchmarks.classic import ARITHMETIC, budwood, friedman
from benchmarks.measuring import header, in_new_process, row, timed


def threads():
    X, y, _, _ = friedman(100_000, 0)
    budwood(ARITHMETIC, 0, generations=2).fit(X, y)
    gains = []
    for seed in range(5):
        (slow, one), (fast, two) = (timed(budwood(ARITHMETIC, seed, n).fit, X, y) for n in (1, 2))
        assert one.front_ == two.front_
        gains.append(slow / fast)
    row("Two threads against one, 100,000 rows, identical results (median of 5)", median(gains))


def first_run():
    with tempfile.TemporaryDirectory() as cache:
        command = ("-m", "budwood", "fit", "example:breast-cancer")
        cold, *warm = (in_new_process(*command, NUMBA_CACHE_DIR=cache) for _ in range(4))
    assert ["Compiling" in run.output for run in (cold, *warm)] == [True, False, False, False]
    row("Seconds that the very first fit spends compiling", cold.seconds - warm[-1].seconds)


def main():
    header("What", "Figure")
    threads()
    million = in_new_process("-m", __name__)
    row("Peak MB of a process that fits 1,000,000 rows × 20, population 1,000", million.megabytes)
    first_run()


if __name__ == "__main__":
    budwood(ARITHMETIC, 0, threads=2).fit(*friedman(1_000_000, 0, features=20)[:2])
