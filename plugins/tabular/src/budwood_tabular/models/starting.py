"""Starting a search from a user's formula, as it is printed or typed."""

import re

from budwood import BudwoodError, Recipe
from budwood_engine import Formula, Variable
from budwood_tabular.tables.inputs import parse

_PRINTED = re.compile(r"P\(.*?\) = logistic\((.*)\)|(?:score\(.*?\) = |[^=]* = (?!=))?(.*)")
_HOLDS = re.compile(r'(`[^`]*`|"(?:[^"\\]|\\.)*")|(?:^|, )holding \S.* to .*')
"""The clause that ends a model's text, unless it is inside quotes."""
_FALLBACK = re.compile(r", or \S+ if undefined$")


def starting_from(text: str, recipe: Recipe) -> Recipe:
    """The recipe with this start: one formula or, for many classes, a line for each."""
    if not hasattr(recipe.representation, "start"):
        raise BudwoodError(f"The representation {recipe.representation.name!r} takes no start.")
    return recipe.replace(representation={"start": by_keys(text, recipe)})


def by_keys(text: str, recipe: Recipe) -> str:
    """Formulas as they are printed or typed, rewritten as a representation reads them."""
    lines = [_HOLDS.sub(lambda match: match[1] or "", line.strip()) for line in text.splitlines()]
    matches = (_PRINTED.fullmatch(line) for line in lines if line not in ("", "P = softmax(score)"))
    texts = (_FALLBACK.sub("", match[1] or match[2] or "") for match in matches if match)
    formulas = (parse(each, recipe.primitives).substitute(_by_plain_name) for each in texts)
    return "\n".join(map(str, formulas))


def _by_plain_name(variable: Variable) -> Formula:
    """A representation knows an input by its key."""
    return Formula.of(Variable(variable.key))
