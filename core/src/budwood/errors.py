"""The one exception that means "the input is wrong", and help in wording it."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_CHOICES_SHOWN = 25


class BudwoodError(ValueError):
    """A mistake that the user can mend. The command line prints its message and exits 2."""


def unknown(what: str, name: str, choices: Iterable[str]) -> BudwoodError:
    """The error for a name that is not among the choices, with the nearest one if any is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        hint = f"Did you mean {by_folded[nearest[0]]!r}?"
    elif by_folded:
        hint = f"Choose from {listing(by_folded.values())}."
    else:
        hint = "There are none."
    return BudwoodError(f"Unknown {what} {name!r}. {hint}")


def listing(names: Iterable[str]) -> str:
    """Names for a message, cut short if there are many."""
    names = list(names)
    hidden = len(names) - _MOST_CHOICES_SHOWN
    return ", ".join(names[:_MOST_CHOICES_SHOWN]) + (f" and {hidden} more" if hidden > 0 else "")
