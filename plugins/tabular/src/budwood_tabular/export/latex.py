"""LaTeX, for a document that loads amsmath."""

from budwood_engine import Variable
from budwood_tabular.export.writer import Writer
from budwood_tabular.models.model import Model, can_be_undefined
from budwood_tabular.tables.inputs import Filled, Is

_BY_NAME = r"\operatorname{{\detokenize{{NAME}}}}\left(...\right)"

_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


def to_latex(model: Model) -> str:
    """An `aligned` block, to be put in any maths environment. [...] is 1 if true and 0 if not."""
    writer = Writer("latex", _variable, "u_{{{}}}".format, _number, r"\left({0}\right)", _BY_NAME)
    if len(model.classes) > 2:
        names = [rf"z_{{{_text(str(label))}}}" for label in model.classes]
        lines = [r"P(c) &= \frac{e^{z_c}}{\sum_k e^{z_k}}"]
    elif model.classes:
        names, lines = ["z"], [rf"P({_text(str(model.classes[1]))}) &= \frac{{1}}{{1 + e^{{-z}}}}"]
    else:
        names, lines = [_text(model.target)], []
    for name, formula, fallback in zip(names, model.formulas, model.fallbacks, strict=True):
        proviso = rf"\text{{, or }} {_number(fallback)} \text{{ if undefined}}"
        lines.append(f"{name} &= {writer.write(formula)}{proviso * can_be_undefined(formula)}")
    lines += [f"{name} &= {text}" for text, name in writer.steps.items()]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}\n"


def _variable(variable: Variable) -> str:
    name = _text(variable.name)
    if isinstance(variable, Is):
        return rf"\left[{name} = {_text(variable.label)}\right]"
    if isinstance(variable, Filled):
        return rf"\left({name} \text{{ if known else }} {_number(variable.fill)}\right)"
    return name


def _text(text: str) -> str:
    return rf"\text{{{text.translate(_ESCAPES)}}}"


def _number(number: float) -> str:
    digits, _, exponent = repr(number).removesuffix(".0").partition("e")
    return rf"\left({digits} \times 10^{{{int(exponent)}}}\right)" if exponent else digits
