"""What a finished run gives back."""

import platform
from typing import Any

import attrs
import numpy as np

from budwood.arrays import Ints
from budwood.checkpoint import Checkpoint
from budwood.population import Population
from budwood.recipe import Recipe
from budwood.registry import installed
from budwood.run import Run
from budwood.state import State


@attrs.frozen(eq=False, repr=False)
class Result:
    """The best program of a run, with all that is needed to judge it or to run it again."""

    run: Run
    state: State
    stopped_by: str

    @property
    def recipe(self) -> Recipe:
        """The recipe as it ran, with its seed and its population as numbers."""
        return self.run.recipe

    @property
    def history(self) -> list[dict[str, Any]]:
        return self.state.history

    @property
    def best(self) -> Population:
        """The individual that the best-of-run policy chose, as a population of one."""
        return self.state.archive.best

    @property
    def program(self) -> str:
        return self.best.text(0)

    @property
    def loss(self) -> float:
        """The best program's loss on the training cases."""
        return float(self.best.losses[0])

    @property
    def size(self) -> int:
        return int(self.best.sizes[0])

    def loss_on(self, rows: Ints) -> float:
        """The best program's loss on any rows of the problem, with nothing refitted."""
        evaluator = self.run.evaluator_for(np.asarray(rows))
        return float(evaluator.test(self.best, self.run.step("test"))[0])

    def checkpoint(self) -> Checkpoint:
        """What `evolve(..., start=)` needs to go on from here. It can be saved."""
        return Checkpoint.of(self.run, self.state)

    def to_data(self) -> dict[str, Any]:
        """The result as plain data. `score` is the loss in the sign of its `measure`."""
        scorer, last = self.run.evaluator.scorer, self.history[-1]
        return {
            "program": self.program,
            "size": self.size,
            "loss": self.loss,
            "measure": scorer.measure,
            "score": 0.0 - self.loss if scorer.maximised else self.loss,
            "held_out_loss": last.get("held_out_loss"),
            "generations": len(self.history),
            **{key: last[key] for key in ("evaluations", "effort", "seconds")},
            "stopped_by": self.stopped_by,
            "seed": self.recipe.seed,
            "recipe": self.recipe.to_data(),
            "versions": versions(),
            "history": self.history,
        }

    def __repr__(self) -> str:
        return f"Result(program={self.program!r}, loss={self.loss:.6g}, size={self.size})"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C in the middle of a run. `result` is the run up to its last whole generation."""

    REASON = "interrupt"

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker process can pass on the interruption, but not a run's compiled code.
        return KeyboardInterrupt, ()


def versions() -> dict[str, str]:
    """The versions on which a result depends."""
    return {"python": platform.python_version(), "numpy": np.__version__, **installed().versions}
