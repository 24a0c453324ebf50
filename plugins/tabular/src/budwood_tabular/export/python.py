"""Python with no dependencies, and SymPy."""

from budwood_engine import Variable
from budwood_tabular.examples import label_key
from budwood_tabular.export.writer import (
    ARITHMETIC,
    PRODUCT,
    SUM,
    Template,
    Writer,
    helpers_needed,
    identifiers,
)
from budwood_tabular.inputs import Is
from budwood_tabular.model import Model

_TEMPLATES: dict[str, Template | str] = {
    **ARITHMETIC,
    "div": Template("{0} / nonzero({1})", PRODUCT, (PRODUCT, 0)),
    **{name: f"{name}({{0}})" for name in ("abs", "square", "sqrt", "log", "exp")},
    **{name: f"math.{name}(finite({{0}}, math.nan))" for name in ("sin", "cos")},
    "tanh": "math.tanh({0})",
    "pow": "power({0}, {1})",
    "min": "lesser({0}, {1})",
    "max": "greater({0}, {1})",
    "gt": "above({0}, {1})",
    "if": "either({0}, {1}, {2})",
}

_HELPERS = {
    name: f"def {name}({arguments}):\n    {body}"
    for name, arguments, body in (
        (
            "number",
            "cell, fill",
            'return fill if cell in (None, "") or cell != cell else float(cell)',
        ),
        (
            "is_label",
            "cell, key",
            "return float(cell is not None and cell == cell and str(cell).strip().lower() == key)",
        ),
        ("finite", "a, fallback", "return a if math.isfinite(a) else fallback"),
        ("nonzero", "a", "return a or math.nan"),
        ("square", "a", "return a * a"),
        ("sqrt", "a", "return math.sqrt(a) if a >= 0 else math.nan"),
        ("log", "a", "return math.log(a) if a > 0 else math.nan"),
        ("exp", "a", "return math.exp(a) if a < 709 else math.nan"),
        ("lesser", "a, b", "return a if a < b or a != a else b"),
        ("greater", "a, b", "return a if a > b or a != a else b"),
        ("above", "a, b", "return 1.0 if a > b else 0.0 if a <= b else math.nan"),
        ("either", "test, a, b", "return a if test > 0 else b if test <= 0 else math.nan"),
        (
            "power",
            "a, b",
            "try:\n        return math.pow(a, b) if a == a and b == b else math.nan\n"
            "    except (ValueError, OverflowError):\n        return math.nan",
        ),
    )
}

_REGRESSION = '''def predict(row):
    """The prediction for a mapping of column names to cells. An empty cell is None or NaN."""
    return scores(row)[0]'''

_CLASSIFICATION = '''def predict(row):
    """The class for a mapping of column names to cells. An empty cell is None or NaN."""
    values = scores(row)
    return CLASSES[values.index(max(values))]


def predict_proba(row):
    """The probability of each class, by its label."""
    values = scores(row)
    odds = [math.exp(value - max(values)) for value in values]
    return {label: share / sum(odds) for label, share in zip(CLASSES, odds)}'''


def to_python(model: Model) -> str:
    """A module with `predict(row)` and, for classes, `predict_proba(row)`."""
    names = identifiers(model.variables)
    writer = Writer("Python", _TEMPLATES, names.__getitem__, "step{}".format)
    scores = [
        f"finite({writer.write(formula)}, {fallback!r}),"
        for formula, fallback in zip(model.formulas, model.fallbacks, strict=True)
    ]
    lines = [
        *(f"{name} = {_read(variable, model)}" for variable, name in names.items()),
        *(f"{name} = {text}" for text, name in writer.steps.items()),
        "return [",
        *(f"    {score}" for score in ["0.0,"] * (len(model.classes) == 2) + scores),
        "]",
    ]
    body = "\n    ".join(["def scores(row):", *lines])
    start = '"""A formula found by budwood."""\n\nimport math'
    start += f"\n\nCLASSES = {list(model.classes)!r}" if model.classes else ""
    parts = start, _CLASSIFICATION if model.classes else _REGRESSION, body
    return "\n\n\n".join([*parts, *helpers_needed(_HELPERS, body)]) + "\n"


_SYMPY_TEMPLATES: dict[str, Template | str] = {
    **ARITHMETIC,
    **{name: f"sympy.{name}({{0}})" for name in ("sqrt", "log", "exp", "sin", "cos", "tanh")},
    "abs": "sympy.Abs({0})",
    "square": "sympy.Pow({0}, 2)",
    "pow": "sympy.Pow({0}, {1})",
    "min": "sympy.Min({0}, {1})",
    "max": "sympy.Max({0}, {1})",
    # Not Piecewise, whose branches SymPy carries into a divisor or a test, taken or not.
    "gt": Template("sympy.Heaviside({0} - {1}, 0)", needs=(SUM, PRODUCT)),
    "if": "(sympy.Heaviside({0}, 0) * ({1}) + (1 - sympy.Heaviside({0}, 0)) * ({2}))",
    "*": "sympy.Function('NAME')(...)",
}


def to_sympy(model: Model) -> str:
    """A module with `expression`, or `scores` for many classes, and `substitutions(row)`."""
    names = identifiers(model.variables)
    writer = Writer("SymPy", _SYMPY_TEMPLATES, names.__getitem__, "step{}".format, _exact)
    texts = [f"sympy.sympify({writer.write(formula)})" for formula in model.formulas]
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
    start = '"""A formula found by budwood."""\n\nimport sympy\n\n' + "\n".join(lines)
    return "\n\n\n".join([start, reader, *helpers_needed(_HELPERS, reader)]) + "\n"


def _read(variable: Variable, model: Model) -> str:
    if isinstance(variable, Is):
        return f"is_label(row[{variable.name!r}], {label_key(variable.label)!r})"

    return f"number(row[{variable.name!r}], {model.fill_for(variable)!r})"


def _symbol(variable: Variable) -> str:
    return str(variable) if isinstance(variable, Is) else variable.name


def _exact(number: float) -> str:
    return (
        f"sympy.Integer({number:.0f})"
        if number.is_integer() and abs(number) < 1e6
        else repr(number)
    )
