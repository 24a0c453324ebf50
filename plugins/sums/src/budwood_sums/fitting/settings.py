"""The parameters of the fitness: the loss, and what a term must earn to stay."""

import attrs

from budwood import Loss, parameter


@attrs.frozen
class Settings:
    variable_price: float | None = parameter(
        None,
        help="The price in nats of a term that is one variable: 0.4 for classes, else 1.",
        at_least=0,
    )
    node_price: float | None = parameter(
        None,
        help="The price of a node of any other term: 3, or 1 for two classes, or 0.6 for more.",
        at_least=0,
    )
    constant_price: float = parameter(
        2.0, help="The further price of a constant, which the search tunes to fit.", at_least=0
    )
    tail_price: float = parameter(
        1.0, help="In regression, the further price of a term's excess kurtosis.", at_least=0
    )
    ridge: float | None = parameter(
        None, help="The ridge on standardised terms; by default a linear model's.", above=0
    )
    rows: int = parameter(
        4096, help="Search on a fixed sample of this many rows, if there are more.", at_least=1
    )
    loss: Loss | None = parameter(None, help="By default squared, or log for classes.")
