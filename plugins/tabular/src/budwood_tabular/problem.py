"""Tables as problems."""

from abc import abstractmethod
from functools import cached_property
from typing import Literal

import attrs
import numpy as np

from budwood import Cases, Ints, Problem, Scaling, parameter
from budwood_tabular.encoding import Input, encode, learn_inputs
from budwood_tabular.examples import Examples, Task
from budwood_tabular.options import FileOptions


@attrs.frozen(slots=False)
class Tabular(Problem):
    """A problem whose cases are the rows of a table."""

    preset = "formula"

    @property
    @abstractmethod
    def examples(self) -> Examples: ...

    def strata(self) -> Ints:
        return self.examples.strata()

    def fingerprint(self) -> str:
        return self.examples.fingerprint()

    def cases(self, rows: Ints, training: Ints, scaling: Scaling) -> Cases:
        return encode(self.examples, self.inputs(training, scaling), rows)

    def inputs(self, training: Ints, scaling: Scaling) -> tuple[Input, ...]:
        """The columns of the search. One run asks several times, so the last answer is kept."""
        last = vars(self).get("_last_inputs")
        if last is None or last[0] != scaling or not np.array_equal(last[1], training):
            last = scaling, training, learn_inputs(self.examples, training, scaling)
            vars(self)["_last_inputs"] = last
        return last[2]


@attrs.frozen(slots=False)
class Table(Tabular, FileOptions):
    """Predict one column of a table from the others."""

    data: str = parameter(help="A file, - for standard input, or example:NAME.")
    target: str | None = parameter(
        None, help="The column to predict, by name or 1-based number; by default the last."
    )
    task: Task | None = parameter(
        None, help="classification or regression; by default the target's values decide."
    )

    ignore: tuple[str, ...] = parameter((), help="Columns to leave out.")
    keep: tuple[str, ...] = parameter((), help="Columns to use though they look like ids or dates.")
    text: tuple[str, ...] = parameter((), help="Columns of numbers to treat as categories.")
    weight: str | None = parameter(None, help="A column that says how much each row counts.")
    class_weight: Literal["balanced"] | None = parameter(
        None, help="balanced, to give each class the same weight in all."
    )

    @cached_property
    def examples(self) -> Examples:
        from budwood_tabular.reading import read_examples

        return read_examples(self)


class InMemory(Tabular):
    """A table that a program already holds. A stored recipe cannot bring its rows back."""

    def __init__(self, examples: Examples) -> None:
        vars(self)["_examples"] = examples

    @property
    def examples(self) -> Examples:
        held: Examples = vars(self)["_examples"]
        return held
