import pickle

import numpy as np
import pytest

from budwood import BudwoodError, Function, build_primitives
from budwood_engine import Formula, Variable, evaluate, parse_formula

TEXT = "norm(X - E1) - sum(X * E2) where X = [a, 2 * b], E1 = [1, -1], E2 = [0.5, 3]"


def parse(text):
    return parse_formula(text, build_primitives("gagne"))


def test_a_vector_is_printed_and_counted_once():
    formula = parse(TEXT)
    assert (str(formula), formula.size) == (TEXT, 9 + 4 + 2 + 2)
    assert formula.variables == (Variable("a"), Variable("b"))
    assert pickle.loads(pickle.dumps(formula)) == formula


def test_folding_meets_only_scalar_functions():
    def call(operator, arguments):
        assert isinstance(operator, Function)
        return Formula.call(operator, *arguments)

    scalar = parse(TEXT).fold(Formula.of, call)
    assert str(scalar) == "sqrt(square(a - 1) + square(2 * b - -1)) - (a * 0.5 + 2 * b * 3)"


def test_variables_and_constants_are_replaced_inside_vectors():
    formula = parse("2 * sum(X) where X = [a, 3]").substitute(lambda _: Formula.of(Variable("b")))
    assert str(formula.with_constants(lambda c: c + 1)) == "3 * sum(X) where X = [b, 4]"


def test_nested_reductions_are_evaluated_without_multiplying_out():
    text = "mean(X * " * 40 + "1" + ")" * 40 + f" where X = [{', '.join('a' * 50)}]"
    (values,) = evaluate([parse(text)], {Variable("a"): np.array([1.0, 2.0])}, 2)
    assert values.tolist() == [1, 2**40]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("X where", "the name of a new vector"),
        ("X where X = [1], X = [2]", "the name of a new vector"),
        ("X where X [1]", "expected '='"),
        ("X where X = 1", r"expected '\['"),
        ("X where X = []", "expected a value"),
        ("X where X = [1, 2", "found its end"),
        ("X where X = [1] 2", "expected ','"),
        ("X where X = [[1]]", "expected a value"),
        ("(X where X = [1])", "found 'where'"),
        ("X + E where X = [1, 2], E = [1, 2, 3]", "E is not as long"),
    ],
)
def test_a_malformed_definition_is_explained(text, message):
    with pytest.raises(BudwoodError, match=message):
        parse(text)
