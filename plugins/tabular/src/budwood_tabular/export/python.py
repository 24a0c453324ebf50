"""Python with no dependencies, and SymPy."""

from functools import partial

from budwood_engine import Variable
from budwood_tabular.export.writer import (
    Writer,
    fallbacks,
    held,
    helpers_needed,
    identifiers,
)
from budwood_tabular.models.model import Model
from budwood_tabular.tables.inputs import Is
from budwood_tabular.tables.labels import HARD_SPACES, MISSING

_held = partial(held, infinity="math.inf")

_HELPERS = {
    "number": f"""def number(cell, fill):
    text = str(cell).strip().lower()
    if text in {MISSING!r}:
        return fill
    if text.endswith("%"):
        return float(text[:-1].strip() + PER_CENT)
    return float(text == "true") if text in ("true", "false") else float(cell)""",
    "is_label": f"""def is_label(cell, *keys):
    text = str(cell).translate(dict.fromkeys({list(map(ord, HARD_SPACES))}, " ")).strip().lower()
    return float(text in keys and (isinstance(cell, str) or text not in ("none", "nan")))""",
    "finite": "def finite(a, fallback):\n    return a if math.isfinite(a) else fallback",
    "held": "def held(a, low, high):\n    return low if a < low else high if a > high else a",
}

_REGRESSION = '''def predict(row):
    """The prediction for a mapping of column names to cells, or NaN if it is undefined."""
    return scores(row)[0]'''

_CLASSIFICATION = '''def predict(row):
    """The class for a mapping of column names to cells, or None if it is undefined."""
    values = scores(row)
    return None if any(map(math.isnan, values)) else CLASSES[values.index(max(values))]


def predict_proba(row):
    """The probability of each class, by its label."""
    values = scores(row)
    odds = [math.exp(value - max(values)) for value in values]
    return {label: share / sum(odds) for label, share in zip(CLASSES, odds)}'''


def to_python(model: Model) -> str:
    """A module with `predict(row)` and, for classes, `predict_proba(row)`."""
    names = identifiers(model.variables)
    writer = Writer("python", names.__getitem__, "step{}".format)
    scores = [
        _held(f"finite({writer.write(formula)}, {fallback})", model.hold.limits) + ","
        for formula, fallback in zip(model.computed, fallbacks(model, "math.nan"), strict=True)
    ]
    lines = [
        *(f"{name} = {_held(_read(v, model), model.range_held(v))}" for v, name in names.items()),
        *(f"{name} = {text}" for text, name in writer.steps.items()),
        "return [",
        *(f"    {score}" for score in ["0.0,"] * (len(model.classes) == 2) + scores),
        "]",
    ]
    body = "\n    ".join(["def scores(row):", *lines])
    start = '"""A formula found by budwood."""\n\nimport math'
    start += f"\n\nCLASSES = {list(model.classes)!r}" if model.classes else ""
    parts = start, _CLASSIFICATION if model.classes else _REGRESSION, body
    return "\n\n\n".join([*parts, *_helpers(body, model), *writer.helpers]) + "\n"


def to_sympy(model: Model) -> str:
    """A module with `expression`, or `scores` for many classes, and `substitutions(row)`."""
    names = identifiers(model.variables)
    writer = Writer(
        "sympy", names.__getitem__, "step{}".format, _exact, by_name="sympy.Function('NAME')(...)"
    )
    texts = [f"sympy.sympify({writer.write(formula)})" for formula in model.written_out]
    lines = [
        *(f"{name} = sympy.Symbol({_symbol(v)!r}, real=True)" for v, name in names.items()),
        *(f"{name} = {text}" for text, name in writer.steps.items()),
    ]
    if len(texts) == 1:
        lines.append(f"expression = {texts[0]}")
    else:
        pairs = zip(model.classes, texts, strict=True)
        lines += ["scores = {", *(f"    {label!r}: {text}," for label, text in pairs), "}"]
    if len(model.classes) == 2:
        lines.append(f"probability = 1 / (1 + sympy.exp(-expression))  # of {model.classes[1]!a}")
    reader = "\n".join(
        [
            "def substitutions(row):",
            '    """The value of each symbol, from a mapping of column names to cells."""',
            "    return {",
            *(f"        {name}: {_read(variable, model)}," for variable, name in names.items()),
            "    }",
        ]
    )
    start = '"""A formula found by budwood."""\n\nimport sympy'
    return (
        "\n\n\n".join([start, *writer.helpers, "\n".join(lines), reader, *_helpers(reader, model)])
        + "\n"
    )


def _read(variable: Variable, model: Model) -> str:
    if isinstance(variable, Is):
        return (
            f"is_label(row[{variable.name!r}], {', '.join(map(repr, model.spellings(variable)))})"
        )
    return f"number(row[{variable.name!r}], {model.fill_for(variable)!r})"


def _helpers(code: str, model: Model) -> list[str]:
    exponent = '"e-2"' if model.layout.per_cent_is_hundredth else '""'
    return [source.replace("PER_CENT", exponent) for source in helpers_needed(_HELPERS, code)]


def _symbol(variable: Variable) -> str:
    return str(variable) if isinstance(variable, Is) else variable.name


def _exact(number: float) -> str:
    return (
        f"sympy.Integer({number:.0f})"
        if number.is_integer() and abs(number) < 1e6
        else repr(number)
    )
