"""The look of the report's figures."""

import io
import warnings

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure


def new_figure(rows: int, columns: int, width: float = 4.6) -> tuple[Figure, list[Axes]]:
    figure = Figure((width * columns, 0.72 * width * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def as_svg(figure: Figure) -> bytes:
    # Left as text, a label is drawn by the browser, which has fonts for every script.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(image := io.BytesIO(), format="svg")
    return image.getvalue()


def literal(text: str) -> str:
    """A label that is not read as mathematics, and has nothing that XML forbids."""
    return "".join(filter(str.isprintable, text)).replace("$", r"\$")
