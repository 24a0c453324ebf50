"""C99."""

import json

from budwood_engine import Variable
from budwood_tabular.export.writer import Writer, helpers_needed, identifiers
from budwood_tabular.models.model import Model
from budwood_tabular.tables.inputs import Is

_HELPERS = {
    "known_or": "static double known_or(double a, double b) { return isnan(a) ? b : a; }",
    "finite_or": "static double finite_or(double a, double b) { return isfinite(a) ? a : b; }",
    "is_label": """static double is_label(const char *cell, const char *label) {
    if (!cell) return 0;
    while (isspace((unsigned char)*cell)) cell++;
    for (; *label; cell++, label++)
        if (tolower((unsigned char)*cell) != tolower((unsigned char)*label)) return 0;
    while (isspace((unsigned char)*cell)) cell++;
    return !*cell;
}""",
}

_SOFTMAX = """    int best = 0;
    double total = 0;
    for (int i = 1; i < COUNT; i++) best = scores[i] > scores[best] ? i : best;
    for (int i = 0; i < COUNT; i++) total += exp(scores[i] - scores[best]);
    for (int i = 0; probabilities && i < COUNT; i++)
        probabilities[i] = exp(scores[i] - scores[best]) / total;
    return best;"""


def to_c(model: Model) -> str:
    """A function `predict`, with an argument for each column that the formula reads."""
    names = identifiers(model.variables)
    arguments = {column: f"column{n}" for n, column in enumerate(model.columns_used, 1)}
    writer = Writer("c", names.__getitem__, "step{}".format)
    scores = [
        f"finite_or({writer.write(formula)}, {fallback!r})"
        for formula, fallback in zip(model.formulas, model.fallbacks, strict=True)
    ]
    definitions = {_read(v, arguments[v.name], model): name for v, name in names.items()}
    body = [f"    double {name} = {text};" for text, name in (definitions | writer.steps).items()]
    # As JSON, a name is one line of ASCII that cannot end its comment.
    parameters = [
        (f"{'const char *' if is_text else 'double '}{arguments[column]}", json.dumps(column))
        for column, is_text in model.columns_used.items()
    ]
    if model.classes:
        labels = ", ".join(_string(str(label)) for label in model.classes)
        top = (
            f"const char *const CLASSES[] = {{{labels}}};\n\n// Returns an index into CLASSES.\nint"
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
        "#include <ctype.h>\n#include <math.h>",
        "\n".join([*helpers_needed(_HELPERS, code), *writer.helpers]),
        f"{top} predict({declared or 'void'}\n) {{\n{code}\n}}\n",
    )
    return "\n\n".join(parts)


def _read(variable: Variable, argument: str, model: Model) -> str:
    if isinstance(variable, Is):
        return f"is_label({argument}, {_string(variable.label.strip())})"
    return f"known_or({argument}, {model.fill_for(variable)!r})"


def _string(text: str) -> str:
    """Octal for all but plain characters: `?` could start a trigraph."""
    bytes_ = (
        chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in text.encode()
    )
    return f'"{"".join(bytes_)}"'
