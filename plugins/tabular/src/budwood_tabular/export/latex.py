"""LaTeX, for a document that loads amsmath."""

from budwood_engine import Variable
from budwood_tabular.export.writer import ARITHMETIC, ATOM, PRODUCT, SIGNED, Template, Writer
from budwood_tabular.inputs import Filled, Is
from budwood_tabular.model import Model, can_be_undefined

_TEMPLATES: dict[str, Template | str] = {
    **ARITHMETIC,
    "mul": Template(r"{0} \cdot {1}", PRODUCT, (PRODUCT, ATOM)),
    "div": Template(r"\frac{{{0}}}{{{1}}}", PRODUCT),
    "square": Template("{{{0}}}^{{2}}", SIGNED, (ATOM,)),
    "pow": Template("{{{0}}}^{{{1}}}", SIGNED, (ATOM, 0)),
    **{name: rf"\{name}\left({{0}}\right)" for name in ("exp", "sin", "cos", "tanh")},
    **{name: rf"\{name}\left({{0}}, {{1}}\right)" for name in ("min", "max")},
    "log": r"\ln\left({0}\right)",
    "abs": r"\left|{0}\right|",
    "sqrt": r"\sqrt{{{0}}}",
    "gt": r"\left[{0} > {1}\right]",
    "lt": r"\left[{0} < {1}\right]",
    "if": r"\begin{{cases}}{1} & {0} > 0 \\ {2} & \text{{otherwise}}\end{{cases}}",
    "*": r"\operatorname{{\detokenize{{NAME}}}}\left(...\right)",
}

_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


def to_latex(model: Model) -> str:
    """An `aligned` block, to be put in any maths environment. [...] is 1 if true and 0 if not."""
    writer = Writer("LaTeX", _TEMPLATES, _variable, "u_{{{}}}".format, _number, r"\left({0}\right)")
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
