"""Graphviz."""

from budwood import Function
from budwood_engine import Formula, Leaf, Operator
from budwood_tabular.models.model import Model


def to_dot(model: Model) -> str:
    """The formula as a tree under what it predicts, with arguments from left to right."""
    lines: list[str] = []

    def node(label: str, shape: str, children: list[str]) -> str:
        name = f"n{len(lines)}"
        quoted = label.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        lines.append(f'  {name} [label="{quoted}", shape={shape}];')
        lines.extend(f"  {name} -> {child};" for child in children)
        return name

    def leaf(token: Leaf) -> str:
        return node(str(Formula.of(token)), "plaintext" if isinstance(token, float) else "box", [])

    def call(operator: Operator, children: list[str]) -> str:
        sign = operator.infix if isinstance(operator, Function) else ""
        return node(sign or operator.name, "ellipse", children)

    if len(model.classes) > 2:
        titles = [f"score({label})" for label in model.classes]
    else:
        titles = [f"log odds of {model.classes[1]}" if model.classes else model.target]
    for title, formula in zip(titles, model.written_out, strict=True):
        node(title, "note", [formula.fold(leaf, call)])
    return "\n".join(["digraph formula {", "  ordering=out;", *lines, "}\n"])
