"""Where trials run: in this process, on local processes, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from importlib.util import find_spec
from itertools import islice

lazy import cloudpickle
lazy import dask
lazy from distributed import Client, KilledWorker, as_completed
lazy from joblib.externals.loky import ProcessPoolExecutor
lazy from threadpoolctl import threadpool_limits

from budwood import BudwoodError
from budwood.cli import note
from budwood_study.trials import Line, Trial, Workload, failure, perform

type Workloads = Mapping[str, Workload]
type Lines = Generator[Line]

_ONE_THREAD = dict.fromkeys(
    (
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
        *("VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS", "POLARS_MAX_THREADS"),
    ),
    "1",
)
_CONNECTION_SECONDS = 10

_workloads: dict[str, Workload] = {}
"""In a local worker: what it was sent when it started."""


def in_this_process(trials: Sequence[Trial], workloads: Workloads) -> Lines:

    # As on a worker, since a threaded BLAS may add in another order.
    with threadpool_limits(1):
        for trial in trials:
            yield perform(trial, workloads[trial.problem])


def on_processes(trials: Sequence[Trial], workloads: Workloads, jobs: int) -> Lines:
    """Lines in the order in which they finish. Loky can send classes that a script defines."""
    pool = ProcessPoolExecutor(
        jobs, initializer=_start_worker, initargs=(workloads, os.getpid()), env=_ONE_THREAD
    )
    submitted = (pool.submit(_perform_locally, trial) for trial in trials)
    running: set[Future[Line]] = set()
    try:
        # No more than fit loky's queue, so the cost of a run does not grow with the study.
        running.update(islice(submitted, 2 * jobs))
        while running:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            for future in sorted(finished, key=lambda future: future.exception() is not None):
                yield future.result()
            running.update(islice(submitted, len(finished)))
    except BrokenExecutor as error:
        raise BudwoodError(
            "A worker process died, perhaps for lack of memory. Try again with fewer jobs: "
            "a study with a folder resumes where it stopped."
        ) from error
    finally:
        # Loky trips over a task that it has not yet queued when its workers are killed.
        while not all(future.running() or future.done() for future in running):
            time.sleep(0.001)
        pool.shutdown(kill_workers=True)


def _start_worker(workloads: Workloads, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the study, which then stops us
    _workloads.update(workloads)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A study that is killed outright cannot stop its workers, so they watch for it."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _perform_locally(trial: Trial) -> Line:
    return perform(trial, _workloads[trial.problem])


def on_cluster(trials: Sequence[Trial], workloads: Workloads, address: str) -> Lines:
    """Lines in the order in which they finish. Dask runs again what a lost worker held."""
    if find_spec("distributed") is None:
        raise BudwoodError(
            "A scheduler needs Dask. Install it with: pip install 'dask[distributed]'"
        )
    try:
        client = Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BudwoodError(f"Cannot reach a Dask scheduler at {address}: {error}") from error

    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        if not client.nthreads():
            note(f"The scheduler at {address} has no workers yet. Waiting for one.")
        # A table is a task's result: a worker fetches it once, and unlike scattered data it
        # outlives the workers that held it.
        loaded = {
            problem: client.submit(cloudpickle.loads, cloudpickle.dumps(workload), pure=False)
            for problem, workload in workloads.items()
        }
        needs = [loaded[trial.problem] for trial in trials]
        running = dict(zip(client.map(perform, trials, needs, pure=False), trials, strict=True))
        for future in as_completed(running, loop=client.loop):
            trial = running.pop(future)
            try:
                yield future.result()
            except KilledWorker as error:
                yield failure(trial, workloads[trial.problem], error)
            except Exception as error:  # not the run's own, which `perform` catches
                raise BudwoodError(
                    f"The cluster at {address} could not do a run: {error!r}. Its scheduler and "
                    "workers must be up, with the same packages as this machine."
                ) from error
            future.release()
