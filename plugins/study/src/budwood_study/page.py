"""A self-contained page that takes matplotlib's figures."""

from typing import Self

lazy from matplotlib.figure import Figure

from budwood import cli
from budwood_study.figures import rendered


class Page(cli.Page):
    def figure(self, figure: Figure, caption: str) -> Self:
        return self.image(rendered(figure, "svg"), caption)
