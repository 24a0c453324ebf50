import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from budwood import BudwoodError, Recipe, Symbol, build, evolve
from budwood_engine import FUNCTIONS, Formula, Variable, evaluate, parse_formula

LEAVES = st.floats(allow_nan=False, allow_infinity=False) | st.builds(
    Variable,
    st.sampled_from(["x", "a b", "`", "sin", "größe", "1", "e5", "x·y"]) | st.text(max_size=3),
)


def calls(arguments):
    return st.sampled_from(list(FUNCTIONS.values())).flatmap(
        lambda f: st.tuples(*[arguments] * f.arity).map(lambda given: Formula.call(f, *given))
    )


@given(st.recursive(LEAVES.map(Formula.of), calls, max_leaves=12))
def test_printing_and_parsing_round_trip(formula):
    assert parse_formula(str(formula)) == formula


@pytest.mark.parametrize(
    "text", ["1 - 2 - x", "-x**2", "-2**2", "2**-x", "2**x**2", "8/x/2*3", "-(x + 1)*-2", "--2"]
)
def test_precedence_is_pythons(text):
    found = evaluate([parse_formula(text)], {Variable("x"): np.array([3.0])}, 1)
    assert found.item() == pytest.approx(eval(text, {"x": 3.0}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("add(x", "position 6"),
        ("", "position 1"),
        ("x y", "position 3"),
        ("x + )", "position 5"),
        ("(x, y)", "position 3"),
        ("1e999", "position 1"),
        ("sin(x, y)", "takes 1"),
        ("sine(x)", "Did you mean 'sin'"),
    ],
)
def test_a_mistake_is_located(text, message):
    with pytest.raises(BudwoodError, match=message):
        parse_formula(text)


@given(st.lists(st.sampled_from([*"()+-*/^,<` x1.e", "add(", "**"]) | st.text(max_size=1)))
def test_any_text_is_a_formula_or_a_message(pieces):
    try:
        formula = parse_formula("".join(pieces))
    except BudwoodError:
        return
    assert parse_formula(str(formula)) == formula


def test_a_chain_5000_deep_parses_prints_pickles_and_runs():
    formula = parse_formula("abs(1 + " * 5000 + "x" + ")" * 5000)
    assert parse_formula(str(formula)) == formula == pickle.loads(pickle.dumps(formula))
    assert evaluate([formula], {Variable("x"): np.array([2.0])}, 1).item() == 5002


def test_tiny_coefficients_keep_their_digits():
    assert str(Formula.of(Variable("x")).affine(-2.5e-7, 1.25e-7)) == "1.25e-07 * x - 2.5e-07"


def all_cases(spec):
    problem = build("problem", spec)
    rows = np.arange(len(problem.strata()))
    return problem.cases(rows, rows, "none")


def test_the_classic_problems_are_as_defined():
    parity = all_cases("parity:bits=4")
    assert len({tuple(row) for row in parity.columns.T}) == 16
    assert parity.target.tolist() == [sum(row) % 2 == 0 for row in parity.columns.T.tolist()]
    a0, a1, *data = all_cases("multiplexer:address_bits=2").columns
    assert np.array_equal(
        all_cases("multiplexer:address_bits=2").target, np.choose(a0 + 2 * a1, data)
    )
    x = all_cases("quartic").columns[0].astype(float)
    np.testing.assert_allclose(all_cases("quartic").target, np.polyval([1, 1, 1, 1, 0], x))


@pytest.mark.parametrize("problem", ["parity:bits=3", "multiplexer:address_bits=2", "quartic"])
def test_the_classic_problems_get_solved(problem):
    settings = {"primitives": "add,mul,variables"} if problem == "quartic" else {}
    assert evolve(Recipe(settings, problem=problem, seed=0)).loss == 0


def test_a_formula_that_is_undefined_in_its_range_is_refused():
    with pytest.raises(BudwoodError, match="not finite everywhere"):
        all_cases("formula:expression=log(x)")


def test_a_symbol_without_arguments_prints_as_its_name():
    move, both = Symbol("move", "", 0), Symbol("both", "", 2)
    formula = Formula((Variable("x"), move, both, move, both))
    assert str(formula) == "both(both(x, move), move)"
    assert parse_formula(str(formula), [move, both]) == formula
