"""The report's picture of a formula of one measurement: the curve through the points."""

import numpy as np

from budwood import Floats
from budwood_tabular.cli.drawing import as_svg, literal, new_figure
from budwood_tabular.models.model import Model
from budwood_tabular.tables.examples import Categories, Columns

_MOST_CURVES = 10
_POINTS_ON_A_CURVE = 400


def has_curve(model: Model) -> bool:
    """Whether it predicts a quantity from one number, and at most one column of text."""
    return not model.classes and sorted(model.columns_used.values()) in ([False], [False, True])


def curve_figure(model: Model, columns: Columns, target: Floats) -> bytes:
    """With a column of text, each of its commonest categories gets a colour and a curve."""
    number, *texts = sorted(model.columns_used, key=model.columns_used.__getitem__)
    x = np.asarray(columns[number])
    groups = columns[texts[0]] if texts else Categories(("",), np.zeros(len(x), np.int32))
    assert isinstance(groups, Categories)
    figure, (axes,) = new_figure(1, 1, 6.5)
    grid = np.linspace(*model.ranges.get(number, (0, 1)), _POINTS_ON_A_CURVE)
    codes, counts = np.unique(groups.codes[groups.codes >= 0], return_counts=True)
    lines, shown = [], codes[np.argsort(-counts)[:_MOST_CURVES]]
    for code in shown:
        label = Categories(groups.labels, np.full(len(grid), code))
        lines += axes.plot(
            grid, model.scores({number: grid, **dict.fromkeys(texts, label)}, len(grid))[0]
        )
        is_own = groups.codes == code
        axes.plot(x[is_own], target[is_own], "o", color=lines[-1].get_color(), alpha=0.6, ms=4)
    if texts:
        axes.legend(lines, [literal(groups.labels[code][:40]) for code in shown], frameon=False)
    axes.set(xlabel=literal(number), ylabel=literal(model.target))
    return as_svg(figure)
