"""LaTeX, for a document that loads amsmath."""

from budwood_engine import Variable
from budwood_tabular.export.writer import Writer
from budwood_tabular.models.holding import UNLIMITED
from budwood_tabular.models.model import Model
from budwood_tabular.tables.inputs import Filled, Is, Unheld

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
    for index, (name, formula) in enumerate(zip(names, model.computed, strict=True)):
        lines.append(f"{name} &= {writer.write(formula)}")
        if model.proviso(index):
            lines[-1] += rf"\text{{, or }} {_number(model.fallbacks[index])} \text{{ if undefined}}"
    held = [(_text(name), model.ranges[name]) for name in model.hold.columns]
    for name, ends in held + [(names[0], model.hold.limits)] * (model.hold.limits != UNLIMITED):
        low, high = (_number(end).replace("inf", r"\infty") for end in ends)
        lines.append(rf"{name} &\text{{ is held to }} \left[{low}, {high}\right]")
    lines += [f"{name} &= {text}" for text, name in writer.steps.items()]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}\n"


def _variable(variable: Variable) -> str:
    name = _text(variable.name)
    if isinstance(variable, Unheld):
        return rf"{name}_{{\text{{not held}}}}"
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
