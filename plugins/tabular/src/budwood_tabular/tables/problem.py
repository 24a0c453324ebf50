"""Tables as problems."""

from abc import abstractmethod
from functools import cached_property

import attrs
import numpy as np

from budwood import Cases, Ints, Problem, Scaling
from budwood_tabular.tables.encoding import Input, encode, learn_inputs
from budwood_tabular.tables.examples import Examples
from budwood_tabular.tables.options import TableOptions
lazy from budwood_tabular.tables.reading.reader import read_examples


@attrs.frozen(slots=False)
class Tabular(Problem):
    """A problem whose cases are the rows of a table."""

    preset = "formula"
    preset_package = "budwood-sums"

    @property
    @abstractmethod
    def examples(self) -> Examples: ...

    def strata(self) -> Ints:
        return self.examples.strata()

    def originals(self) -> Ints | None:
        return self.examples.originals

    def fingerprint(self) -> str:
        return self.examples.fingerprint()

    def cases(self, rows: Ints, training: Ints, scaling: Scaling) -> Cases:
        return encode(self.examples, self.inputs(training, scaling), rows, scaling == "exact")

    def inputs(self, training: Ints, scaling: Scaling) -> tuple[Input, ...]:
        """The columns of the search. One run asks several times, so the last answer is kept."""
        last = vars(self).get("_last_inputs")
        if last is None or last[0] != scaling or not np.array_equal(last[1], training):
            last = scaling, training, learn_inputs(self.examples, training, scaling)
            vars(self)["_last_inputs"] = last
        return last[2]


@attrs.frozen(slots=False)
class Table(Tabular, TableOptions):
    """Predict one column of a table from the others."""

    @cached_property
    def examples(self) -> Examples:
        return read_examples(self)


class InMemory(Tabular):
    """A table that a program already holds. A stored recipe cannot bring its rows back."""

    def __init__(self, examples: Examples) -> None:
        vars(self)["_examples"] = examples

    @property
    def examples(self) -> Examples:
        held: Examples = vars(self)["_examples"]
        return held
