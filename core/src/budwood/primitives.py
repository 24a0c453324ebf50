"""The kinds of function and terminal from which programs are built."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, TypeAlias

import attrs
import numpy as np

from budwood.arrays import Floats
from budwood.cases import Cases
from budwood.component import Component
from budwood.errors import BudwoodError


@attrs.frozen(cache_hash=True)
class Function:
    """A plain function of numbers, applied by component: to each row, and each part of a vector.

    As truth values, numbers above zero are true. `infix` is the operator that it prints as.
    """

    apply: Callable[..., float] = attrs.field(repr=False)
    name: str = attrs.field()
    arity: int = attrs.field()
    infix: str = attrs.field(default="", kw_only=True, repr=False)

    @name.default
    def _name_of_function(self) -> str:
        return self.apply.__name__.rstrip("_")

    @arity.default
    def _count_arguments(self) -> int:
        return len(inspect.signature(self.apply).parameters)

    def __attrs_post_init__(self) -> None:
        if not self.name.isidentifier():
            raise BudwoodError(f"A primitive needs a name such as 'cube', not {self.name!r}.")
        if self.arity < 1:
            raise BudwoodError(f"The primitive {self.name!r} must take at least one argument.")


@attrs.frozen
class Reduction:
    """Turns a vector into a scalar: `finish(fold(...each(component)...), length)`.

    A scalar counts as a vector of length 1. Each part is a plain function of numbers, and `finish`
    need not take the length.
    """

    name: str
    summary: str
    fold: Callable[[float, float], float]
    each: Callable[[float], float] | None = None
    finish: Callable[..., float] | None = None
    arity: ClassVar[int] = 1


@attrs.frozen
class Symbol:
    """A function with no arithmetic, for a fitness that reads the program's shape."""

    name: str
    summary: str
    arity: int


@attrs.frozen
class Inputs:
    """The problem's inputs as terminals: one for each input, or one `vector` of them all."""

    name: str
    summary: str
    vector: bool = False
    arity: ClassVar[int] = 0


class RandomConstant(Component, ABC):
    """A terminal whose value is drawn when it is placed in a program, and then kept.

    A `vector` constant is a copy of one training case's inputs, and its value is that case's index.
    """

    arity: ClassVar[int] = 0
    vector: ClassVar[bool] = False

    @abstractmethod
    def draw(self, count: int, training: Cases, rng: "np.random.Generator") -> Floats:
        """Return `count` fresh values."""


@attrs.frozen
class PrimitiveSet:
    """A name that stands for several primitives."""

    name: str
    members: tuple[str, ...]

    @property
    def summary(self) -> str:
        return f"The set {', '.join(self.members)}."


Primitive: TypeAlias = Function | Reduction | Symbol | Inputs | RandomConstant
