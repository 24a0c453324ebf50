"""Tree fragments: the paper's seven, their mirrors, and their like for any arity."""

from collections.abc import Iterable
from itertools import product

import attrs

from budwood import BudwoodError


@attrs.frozen
class Fragment:
    """A root and its children, anywhere in a tree: F is a function, T a terminal and * anything.

    `Fragment("F", "T*")` is a binary function whose first argument is a terminal. A lone F is a
    function of any arity. An *instance* gives each F and T a label: `add(x, *)`.
    """

    root: str
    children: str = ""

    def __attrs_post_init__(self) -> None:
        allowed = {"F": set("FT*"), "T": set()}.get(self.root)
        if allowed is None or not set(self.children) <= allowed:
            raise BudwoodError(f"{self} is not a fragment, which is T, F or the like of F(T,*).")

    def __str__(self) -> str:
        return f"{self.root}({','.join(self.children)})" if self.children else self.root

    @property
    def functions(self) -> int:
        return (self.root + self.children).count("F")

    @property
    def terminals(self) -> int:
        return (self.root + self.children).count("T")

    @property
    def order(self) -> int:
        return self.functions + self.terminals

    @property
    def mirror(self) -> Fragment:
        return Fragment(self.root, self.children[::-1])

    @property
    def letter(self) -> str:
        """Its name in the paper's Table 1, with a prime for a mirror; empty if it has none."""
        return next((letter for letter, other in FRAGMENTS.items() if other == self), "")


FRAGMENTS = {
    "a": Fragment("F"),
    "b": Fragment("T"),
    "c": Fragment("F", "T*"),
    "c'": Fragment("F", "*T"),
    "d": Fragment("F", "F*"),
    "d'": Fragment("F", "*F"),
    "e": Fragment("F", "TT"),
    "f": Fragment("F", "TF"),
    "f'": Fragment("F", "FT"),
    "g": Fragment("F", "FF"),
}
"""Table 1 of Sastry et al. (2003), with the mirrors of c, d and f."""


def fragments_up_to(order: int, arities: Iterable[int] = (2,)) -> list[Fragment]:
    """All fragments of at most `order` nodes, for functions of these arities, smallest first."""
    rooted = (
        Fragment("F", "".join(children))
        for arity in sorted(set(arities) - {0})
        for children in product("TF*", repeat=arity)
        if set(children) != {"*"}
    )
    every = [FRAGMENTS["a"], FRAGMENTS["b"], *rooted]
    return sorted((f for f in every if f.order <= order), key=lambda fragment: fragment.order)
