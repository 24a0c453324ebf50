"""The case of an ORDER problem."""

from functools import cached_property

import attrs

from budwood import Cases, Floats


@attrs.frozen(eq=False, slots=False)
class Blocks(Cases):
    """The one case of an ORDER problem: consecutive blocks of pairs, each scored alike.

    Input 2i is X(i + 1), and input 2i + 1 is its complement.
    """

    measure: str
    count: int
    payoffs: Floats
    """A block's score for each number of positives expressed in it. The last is the best."""

    @property
    def order(self) -> int:
        return len(self.payoffs) - 1

    @property
    def pairs(self) -> int:
        return self.count * self.order

    @property
    def optimum(self) -> float:
        return self.count * float(self.payoffs[-1])

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(f"{sign}X{pair + 1}" for pair in range(self.pairs) for sign in ("", "~"))
