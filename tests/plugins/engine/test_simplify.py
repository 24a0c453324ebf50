import numpy as np
import pytest

from budwood import Step, build_primitives
from budwood_engine import Dataset, Variable, parse_formula, simplify
from budwood_trees import Trees
from numpy_oracle import interpret


@pytest.mark.parametrize(
    ("text", "simplest"),
    [
        ("2 * ((x - 1) / 4) + 3", "0.5 * x + 2.5"),
        ("x + y - x + sin(0)", "y"),
        ("(x / 2) * (y / 4) / (z / 8)", "x * y / z"),
        ("3 * x + 3 * y - 3 * z", "3 * (x + y - z)"),
        ("x * x * x / x", "square(x)"),
        ("1 - x / 2 > 0", "x < 2"),
        ("max(x / 10, 3) * 10", "max(x, 30)"),
        ("sqrt(4 * x) + abs(-2 * y)", "2 * (sqrt(x) + abs(y))"),
        ("-1 + 2 * square(x * y) + -3 * (x / z)", "2 * square(x * y) - 3 * x / z - 1"),
        ("-1 + 2 * square(x / y) + -3 * z", "2 * square(x / y) - 3 * z - 1"),
        ("max(x, x) + min(y + 1, y) + (z > z)", "x + y"),
        ("x / (1 - 1)", "x / (1 - 1)"),
    ],
)
def test_known_forms(text, simplest):
    assert str(simplify(parse_formula(text))) == simplest


def test_a_large_shift_stays_in_its_brackets():
    shifted = parse_formula("t - 1700000000")
    found = simplify(parse_formula("3 * ((t - 1700000000) / 100) + 1"), {shifted})
    assert str(found) == "0.03 * (t - 1700000000) + 1"


def test_random_formulas_keep_their_values_and_never_grow():
    columns = np.random.default_rng(0).uniform(-2, 2, (3, 40))
    cases = Dataset(tuple(map(Variable, "xyz")), columns, np.zeros(40))
    primitives = "add,sub,mul,div,neg,square,abs,sqrt,log,exp,min,max,tanh,gt,lt,aq"
    space = Trees(max_size=30, initial_depths=(1, 4)).bind(build_primitives(primitives), cases)
    programs, by_name = space.create(1500, Step(0)), dict(zip("xyz", columns, strict=True))
    disagreements = shrunk = 0
    for index in range(len(programs)):
        formula = space.formula(programs, index)
        simpler = simplify(formula)
        assert simpler.size <= formula.size
        shrunk += simpler.size < formula.size
        before, after = interpret(formula, by_name), interpret(simpler, by_name)
        is_defined = np.isfinite(before)
        disagreements += not np.allclose(before[is_defined], after[is_defined], rtol=1e-7)
    assert disagreements == 0
    assert shrunk > len(programs) / 10
