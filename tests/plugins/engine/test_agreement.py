"""The engine against plain NumPy. `test_processors.py` runs this file again for other CPUs."""

import numpy as np
import pytest
from sklearn.linear_model import QuantileRegressor

from budwood import Step, build, build_primitives
from budwood_engine import FUNCTIONS, Dataset, Formula, Outputs, TruthTable, Variable, evaluate
from budwood_engine.evaluation import Machine
from budwood_trees import Trees
from numpy_oracle import EXACT, ROUNDED, interpret

NAMES = ("a", "b", "c")
SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-40, -1e-40, 3e38, 1.0, 0.0005]


def awkward_columns(rows, rng):
    columns = rng.normal(size=(3, rows)) * 10.0 ** rng.integers(-2, 3, size=(3, rows))
    return np.where(rng.random((3, rows)) < 0.1, rng.choice(SPECIAL, (3, rows)), columns)


def random_programs(cases, primitives, seed, count=150):
    trees = Trees(max_size=60, initial_depths=(0, 5))
    space = trees.bind(build_primitives(primitives), cases)
    programs = space.create(count, Step(seed))
    return space, programs, [space.formula(programs, index) for index in range(count)]


def test_the_oracle_covers_every_function():
    assert EXACT.keys() | ROUNDED.keys() == FUNCTIONS.keys()


@pytest.mark.parametrize("rows", [1, 15, 255, 256, 257, 2049, 5003])
def test_random_programs_agree_to_the_bit(rows):
    columns = awkward_columns(rows, np.random.default_rng(rows))
    cases = Dataset(tuple(map(Variable, NAMES)), columns, np.zeros(rows))
    space, programs, formulas = random_programs(cases, list(EXACT), seed=rows)
    by_name = dict(zip(NAMES, columns, strict=True))
    narrow = [interpret(formula, by_name, np.float32) for formula in formulas]
    np.testing.assert_array_equal(Outputs().bind(space, cases, 1).outputs(programs), narrow)


def test_formulas_agree_to_the_bit_in_float64():
    columns = awkward_columns(301, np.random.default_rng(0))
    cases = Dataset(tuple(map(Variable, NAMES)), columns, np.zeros(301))
    formulas = random_programs(cases, ["add", "mul", "div", "min", "sqrt", "gt", "if"], 0)[2]
    wide = [interpret(formula, dict(zip(NAMES, columns, strict=True))) for formula in formulas]
    by_variable = dict(zip(cases.variables, columns, strict=True))
    np.testing.assert_array_equal(evaluate(formulas, by_variable, 301), wide)


@pytest.mark.parametrize("name", ROUNDED)
def test_transcendental_functions_are_within_three_units_in_the_last_place(name):
    rng = np.random.default_rng(0)
    any_bits = rng.integers(2**32, size=200_000, dtype=np.uint32).view(np.float32)
    near_zeros = np.arange(1, 20_000) * np.pi / 2
    parts = any_bits, rng.normal(0, 30, 100_000), rng.normal(1, 0.5, 100_000), near_zeros, SPECIAL
    a = np.concatenate([np.asarray(part, np.float32) for part in parts])
    columns = {"a": a, "b": rng.permutation(a)}
    cases = Dataset((Variable("a"), Variable("b")), np.array([*columns.values()]), np.zeros(len(a)))
    space = Trees().bind(build_primitives(name), cases)
    formula = Formula.call(name, *cases.variables[: FUNCTIONS[name].arity])
    machine = Machine(space.primitives, list(cases.columns))
    (found,) = machine.outputs(machine.tape(space.lower(space.parse(str(formula)))))

    with np.errstate(all="ignore"):
        exact = interpret(formula, columns, np.float32 if name == "pow" else np.float64)
        if name in ("sin", "cos"):
            exact[np.abs(a) > 2**23] = np.nan
        rounded = exact.astype(np.float32)
        is_finite = np.isfinite(rounded)
        error = np.abs(found - exact)[is_finite] / np.spacing(np.abs(rounded[is_finite]))
    np.testing.assert_array_equal(found[~is_finite], rounded[~is_finite])
    assert error.max() <= 3


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 9000])
def test_boolean_programs_agree_bit_for_bit(rows):
    *columns, target = np.random.default_rng(rows).random((4, rows)) < 0.5
    cases = TruthTable(NAMES, np.array(columns), target)
    space, programs, formulas = random_programs(cases, "and,or,not,nand,nor,xor,if", rows)
    outputs = np.array([interpret(f, dict(zip(NAMES, columns, strict=True))) for f in formulas])
    scorer = Outputs().bind(space, cases, 1)
    np.testing.assert_array_equal(scorer.case_errors(programs, None), outputs != target)
    np.testing.assert_array_equal(
        scorer.score(programs, Step(0)).losses, (outputs != target).sum(1)
    )


ROW_LOSSES = {
    "squared": lambda prediction, y: (prediction - y) ** 2,
    "absolute": lambda prediction, y: np.abs(prediction - y),
    "log": lambda prediction, y: np.logaddexp(0, prediction) - y * prediction,
    "error-rate": lambda prediction, y: (prediction > 0) != y,
}


def best_line(output, y, weights, for_classes):
    """Weighted least squares or, for classes, the log odds of two normals of one variance."""
    if not for_classes:
        return np.polyfit(output, y, 1, w=np.sqrt(weights))[::-1]
    means = np.array([np.average(output[y == c], weights=weights[y == c]) for c in (0, 1)])
    pooled = np.average((output - means[y.astype(int)]) ** 2, weights=weights)
    slope, share = (means[1] - means[0]) / pooled, np.average(y, weights=weights)
    return np.log(share / (1 - share)) - slope * means.mean(), slope


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("loss", ROW_LOSSES)
def test_losses_agree(loss, weighted, scaled):
    rng, rows, for_classes = np.random.default_rng(1), 2500, loss in ("log", "error-rate")
    columns = rng.normal(size=(3, rows)).astype(np.float32)
    y = 40 + 7 * (columns[0] * columns[1] + columns[2] + rng.normal(size=rows))
    y = (y > 45).astype(float) if for_classes else y
    weights = rng.random(rows) if weighted else np.ones(rows)
    cases = Dataset(
        tuple(map(Variable, NAMES)), columns, y, 2 * for_classes, weights if weighted else None
    )
    space, programs, formulas = random_programs(cases, "add,mul,aq,sqrt", 2, count=80)
    scorer = Outputs(loss, scaled).bind(space, cases, 1)
    scores = scorer.score(programs, Step(0))
    coefficients = scores.coefficients if scaled else np.empty((80, 0))
    tested = scorer.test(programs, coefficients, Step(0))
    by_case = scorer.case_errors(programs, coefficients)

    compared = 0
    for index, formula in enumerate(formulas):
        output = interpret(formula, dict(zip(NAMES, columns, strict=True)), np.float32).astype(
            float
        )
        if not np.isfinite(output).all():
            assert not np.isfinite([scores.losses[index], tested[index]]).any()
        elif np.ptp(output) > 0:
            intercept, slope = best_line(output, y, weights, for_classes) if scaled else (0, 1)
            if scaled and loss == "absolute":
                # The line is this loss's own, which the search only approaches.
                peer = QuantileRegressor(alpha=0).fit(output[:, None], y, weights)
                least = np.average(np.abs(peer.predict(output[:, None]) - y), weights=weights)
                assert scores.losses[index] == pytest.approx(least, rel=2e-3)
                intercept, slope = coefficients[index]
            expected = np.average(ROW_LOSSES[loss](intercept + slope * output, y), weights=weights)
            found = scores.losses[index], tested[index], np.average(by_case[index], weights=weights)
            assert found == pytest.approx([expected] * 3, rel=1e-5)
            compared += 1
    assert compared > 30


def test_threads_and_batches_change_no_bit():
    cases = build("problem", "formula:expression=a*b+c,rows=9000,noise=1").cases(
        np.arange(9000), None, "none"
    )
    space = Trees().bind(build_primitives("add,mul,aq"), cases)
    programs = space.create(8000, Step(0))
    assert len(programs.nodes) > 2**17
    one, two = (Outputs(linear_scaling=True).bind(space, cases, threads) for threads in (1, 2))
    losses = one.score(programs, Step(0)).losses
    np.testing.assert_array_equal(two.score(programs, Step(0)).losses, losses)
    np.testing.assert_array_equal(
        one.score(programs.between(7900, 8000), Step(0)).losses, losses[7900:]
    )
