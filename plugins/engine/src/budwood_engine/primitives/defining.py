"""The decorator that puts a built-in function's whole meaning beside its code."""

import math
from collections.abc import Callable
from typing import Any

from budwood import Function
from budwood_engine.primitives.forms import Form

type Interval = tuple[float, float]

UNDEFINED = math.nan, math.nan
"""The bounds of a function that has no value somewhere on its arguments' intervals."""

_LANGUAGES = "python", "c", "sql", "excel", "latex", "sympy"


def built_in[F: Callable[..., float]](
    *,
    infix: str = "",
    bounds: Callable[..., Interval] | None = None,
    slopes: tuple[str, ...] = (),
    everywhere: Form | None = None,
    **forms: Form | str,
) -> Callable[[F], F]:
    """Attach a `Function` to a plain function, which others can still call.

    `everywhere` is the form for each language that has none of its own. A text is taken to bind as
    a call does.
    """
    own = {
        language: Form(form) if isinstance(form, str) else form for language, form in forms.items()
    }
    shared = dict.fromkeys(_LANGUAGES, everywhere) if everywhere else {}

    def attach(apply: Any) -> Any:
        apply.primitive = Function(
            apply, infix=infix, bounds=bounds, slopes=slopes, forms=frozendict(shared | own)
        )
        return apply

    return attach
