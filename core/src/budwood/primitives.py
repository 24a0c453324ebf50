"""The kinds of function and terminal from which programs are built."""

import inspect
from abc import ABC, abstractmethod
from annotationlib import Format
from collections.abc import Callable
from typing import Any, ClassVar

import attrs
import numpy as np

from budwood.arrays import Floats
from budwood.cases import Cases
from budwood.component import Component
from budwood.errors import BudwoodError


def _meaning(default: Any, **options: Any) -> Any:
    """A field that describes a function, and so plays no part in telling it from another."""
    return attrs.field(default=default, kw_only=True, repr=False, eq=False, **options)


@attrs.frozen(cache_hash=True)
class Function:
    """A plain function of numbers, applied by component: to each row, and each part of a vector.

    As truth values, numbers above zero are true. All that is known about the function stands here.
    The engine derives what is left out from `apply`, if that is made of arithmetic, `math` and
    conditionals.
    """

    apply: Callable[..., float] = attrs.field(repr=False)
    name: str = attrs.field()
    arity: int = attrs.field()

    infix: str = attrs.field(default="", kw_only=True, repr=False)
    """The operator that it prints as."""

    bounds: Callable[..., tuple[float, float]] | None = _meaning(None)
    """From the least and greatest value of each argument in turn, those of the result: or NaN if
    it is undefined anywhere between."""

    slopes: tuple[str, ...] = _meaning(())
    """Its derivative by each argument, written as a formula in `a`, `b` and `c`."""

    forms: frozendict[str, Any] = _meaning(frozendict(), converter=frozendict)
    """How each export language writes it, as in `{"sql": "CBRT({0})"}`."""

    @name.default
    def _name_of_function(self) -> str:
        return self.apply.__name__.rstrip("_")

    @arity.default
    def _count_arguments(self) -> int:
        return len(inspect.signature(self.apply, annotation_format=Format.STRING).parameters)

    def __attrs_post_init__(self) -> None:
        if not self.name.isidentifier():
            raise BudwoodError(f"A primitive needs a name such as 'cube', not {self.name!r}.")
        if self.arity < 1:
            raise BudwoodError(f"The primitive {self.name!r} must take at least one argument.")
        if len(self.slopes) not in (0, self.arity):
            raise BudwoodError(f"The primitive {self.name!r} needs a slope for each argument.")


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

    The value of a `vector` constant is an index into its `vectors`.
    """

    arity: ClassVar[int] = 0
    vector: ClassVar[bool] = False

    @abstractmethod
    def draw(self, count: int, training: Cases, rng: np.random.Generator) -> Floats:
        """Return `count` fresh values."""

    def vectors(self, training: Cases) -> Cases:
        """For a vector constant, the cases whose inputs it copies: by default the training
        cases."""
        return training


@attrs.frozen
class PrimitiveSet:
    """A name that stands for several primitives."""

    name: str
    members: tuple[str, ...]

    @property
    def summary(self) -> str:
        return f"The set {', '.join(self.members)}."


Primitive = Function | Reduction | Symbol | Inputs | RandomConstant
"""A plain union, so that `isinstance` takes it."""
