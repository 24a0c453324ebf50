"""A progress bar for a run."""

import sys

lazy from rich.console import Console
lazy from rich.progress import Progress

from budwood.contracts import Observer
from budwood.run import Run
from budwood.state import State
from budwood.step import Step


class ProgressBar(Observer):
    """Shows how far a run has come, on standard error, if that is a terminal."""

    def start(self, run: Run) -> None:
        self._max_seconds = run.recipe.max_seconds
        self._bar: Progress | None = None

    def observe(self, state: State, step: Step) -> None:
        if not sys.stderr.isatty():
            return
        self._bar = self._bar or _start_bar()
        record, scorer = state.history[-1], state.population.evaluator.scorer
        by_time = record["seconds"] / self._max_seconds if self._max_seconds else 0
        best = -record["best_loss"] if scorer.maximised else record["best_loss"]
        self._bar.update(
            self._bar.task_ids[0],
            completed=max(step.progress, by_time),
            description=f"generation {state.generations}, {scorer.measure} {best:.4g}",
        )

    def finish(self, state: State) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


def _start_bar() -> Progress:
    bar = Progress(console=Console(stderr=True), transient=True)
    bar.add_task("", total=1)
    bar.start()
    return bar
