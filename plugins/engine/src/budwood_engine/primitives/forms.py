"""How a function is written in an export language."""

from enum import IntEnum
from typing import NamedTuple


class Binding(IntEnum):
    """How tightly a piece of text holds together."""

    LOOSE = 0
    SUM = 1
    PRODUCT = 2
    SIGNED = 3
    ATOM = 4


class Form(NamedTuple):
    """A call is written `text.format(*arguments)`, and then binds at `level`.

    An argument is bracketed if it binds more loosely than its entry in `needs`. `helper` is source
    code that the text relies on, to be included once.
    """

    text: str
    level: Binding = Binding.ATOM
    needs: tuple[Binding, ...] = (Binding.LOOSE,) * 3
    helper: str = ""

    @staticmethod
    def of(form: Form | str) -> Form:
        """A bare text may bind in any way, so it and its arguments get brackets."""
        return form if isinstance(form, Form) else Form(form, Binding.LOOSE, (Binding.ATOM,) * 3)


def python_helper(name: str, arity: int, body: str) -> Form:
    """A call of a Python function with this body, whose arguments are `a`, `b` and `c`."""
    return _call(name, arity, f"def {name}({', '.join('abc'[:arity])}):\n    {body}")


def c_helper(name: str, arity: int, result: str) -> Form:
    """A call of a C function that returns this expression in `a`, `b` and `c`."""
    declared = ", ".join(f"double {argument}" for argument in "abc"[:arity])
    return _call(name, arity, f"static double {name}({declared}) {{ return {result}; }}")


def _call(name: str, arity: int, helper: str) -> Form:
    places = ", ".join(f"{{{index}}}" for index in range(arity))
    return Form(f"{name}({places})", helper=helper)
