"""A self-contained page that takes matplotlib's figures."""

from typing import TYPE_CHECKING, Self

from budwood import cli
from budwood_study.figures import rendered

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Page(cli.Page):
    def figure(self, figure: "Figure", caption: str) -> Self:
        return self.image(rendered(figure, "svg"), caption)
