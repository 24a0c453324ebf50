"""C99."""

import json
from functools import partial

from budwood_engine import Variable
from budwood_tabular.export.writer import (
    Writer,
    case_pairs,
    fallbacks,
    held,
    helpers_needed,
    identifiers,
)
from budwood_tabular.models.model import Model
from budwood_tabular.tables.inputs import Is

_held = partial(held, infinity="INFINITY")

_HELPERS = {
    "known_or": "static double known_or(double a, double b) { return isnan(a) ? b : a; }",
    "finite_or": "static double finite_or(double a, double b) { return isfinite(a) ? a : b; }",
    "held": "static double held(double a, double b, double c)"
    " { return a < b ? b : a > c ? c : a; }",
    "is_label": r"""static int space_at(const char *text) {
    if (!strncmp(text, "\302\240", 2)) return 2;
    if (!strncmp(text, "\342\200\257", 3)) return 3;
    return *text == ' ' || (*text >= '\t' && *text <= '\r');
}
// The label is given in UTF-8, in lower case and in upper case.
static double is_label(const char *cell, const char *lower, const char *upper) {
    if (!cell) return 0;
    while (space_at(cell)) cell += space_at(cell);
    while (*lower) {
        size_t a = 1, b = 1;
        while ((lower[a] & 0xC0) == 0x80) a++;
        while ((upper[b] & 0xC0) == 0x80) b++;
        if (*lower == ' ' && space_at(cell)) cell += space_at(cell);
        else if (!strncmp(cell, lower, a)) cell += a;
        else if (!strncmp(cell, upper, b)) cell += b;
        else return 0;
        lower += a, upper += b;
    }
    while (space_at(cell)) cell += space_at(cell);
    return !*cell;
}""",
}

_SOFTMAX = """    int best = 0;
    double total = 0;
    for (int i = 1; i < COUNT; i++) best = scores[i] > scores[best] ? i : best;
    for (int i = 0; i < COUNT; i++) total += exp(scores[i] - scores[best]);
    for (int i = 0; probabilities && i < COUNT; i++)
        probabilities[i] = exp(scores[i] - scores[best]) / total;
    return isnan(total) ? -1 : best;"""


def to_c(model: Model) -> str:
    """A function `predict`, with an argument for each column that the formula reads."""
    names = identifiers(model.variables)
    arguments = {column: f"column{n}" for n, column in enumerate(model.columns_used, 1)}
    writer = Writer("c", names.__getitem__, "step{}".format)
    scores = [
        _held(f"finite_or({writer.write(formula)}, {fallback})", model.hold.limits)
        for formula, fallback in zip(model.computed, fallbacks(model, "NAN"), strict=True)
    ]
    definitions = [(_read(v, arguments[v.name], model), name) for v, name in names.items()]
    body = [f"    double {name} = {text};" for text, name in (*definitions, *writer.steps.items())]
    # As JSON, a name is one line of ASCII that cannot end its comment.
    parameters = [
        (f"{'const char *' if is_text else 'double '}{arguments[column]}", json.dumps(column))
        for column, is_text in model.columns_used.items()
    ]
    if model.classes:
        labels = ", ".join(_string(str(label)) for label in model.classes)
        top = (
            f"const char *const CLASSES[] = {{{labels}}};\n\n"
            "// Returns an index into CLASSES, or -1 if undefined.\nint"
        )
        parameters.append(("double *probabilities", "filled in for each class, unless NULL"))
        listed = ",\n        ".join(["0.0"] * (len(scores) == 1) + scores)
        body.append(f"    double scores[] = {{\n        {listed}\n    }};")
        body.append(_SOFTMAX.replace("COUNT", str(len(model.classes))))
    else:
        top = "double"
        body.append(f"    return {scores[0]};")
    declared = "".join(
        f"\n    {parameter}{',' * (number < len(parameters))}  // {comment}"
        for number, (parameter, comment) in enumerate(parameters, 1)
    )
    code = "\n".join(body)
    parts = (
        "// A formula found by budwood. An empty cell is NAN or NULL. Do not use -ffast-math.\n"
        "#include <math.h>\n#include <string.h>",
        "\n".join([*helpers_needed(_HELPERS, code), *writer.helpers]),
        f"{top} predict({declared or 'void'}\n) {{\n{code}\n}}\n",
    )
    return "\n\n".join(parts)


def _read(variable: Variable, argument: str, model: Model) -> str:
    if isinstance(variable, Is):
        keys = model.spellings(variable)
        return " || ".join(
            f"is_label({argument}, {_string(k)}, {_string(_upper(k))})" for k in keys
        )
    return _held(f"known_or({argument}, {model.fill_for(variable)!r})", model.range_held(variable))


def _upper(key: str) -> str:
    """Letter by letter, so that the two spellings stay in step."""
    upper_of = {lower: upper for upper, lower in case_pairs(key).items()}
    return "".join(each.upper() if each.isascii() else upper_of.get(each, each) for each in key)


def _string(text: str) -> str:
    """Octal for all but plain characters: `?` could start a trigraph."""
    bytes_ = (
        chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in text.encode()
    )
    return f'"{"".join(bytes_)}"'
