"""Writing `a - 3 * x` for `a + -3 * x`, and changing nothing else in a user's formula."""

from budwood_engine import FUNCTIONS, Formula, Operator

_ADD, _SUB, _NEG, _MUL, _DIV = (FUNCTIONS[name] for name in ("add", "sub", "neg", "mul", "div"))


def tidy_signs(formula: Formula) -> Formula:
    return formula.fold(Formula.of, _tidied)


def _tidied(operator: Operator, arguments: list[Formula]) -> Formula:
    if operator in (_ADD, _SUB, _NEG) and (factor := _leading_factor(arguments[-1])) is not None:
        negated = Formula((-factor, *arguments[-1].tokens[1:]))
        if operator == _NEG:
            return negated
        if factor < 0:
            return Formula.call(_SUB if operator == _ADD else _ADD, arguments[0], negated)
    return Formula.call(operator, *arguments)


def _leading_factor(formula: Formula) -> float | None:
    """The number with which a product or a quotient starts, if it starts with one."""
    while formula.tokens[-1] in (_MUL, _DIV):
        formula = formula.operands[0]
    return last if isinstance(last := formula.tokens[-1], float) else None
