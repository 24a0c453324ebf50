"""The compiled vector primitives against plain NumPy, which holds a value as features × rows."""

import threading
import time
from functools import reduce
from itertools import product

import attrs
import numpy as np
import pytest

from budwood import BudwoodError, Function, Programs, Recipe, Reduction, Run, Step, build_primitives
from budwood_engine import Dataset, Outputs, Variable, evaluate, parse_formula
from budwood_trees import Trees
from budwood_vector.evaluation.kernels import STEP_BITS
from budwood_vector.evaluation.tape import REDUCTION
from budwood_vector.primitives import AS_PUBLISHED


def in_order(combine, a):
    return reduce(combine, a)[np.newaxis]


ORACLE = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "pdiv": lambda a, b: np.where(np.abs(b) < 0.001, 1, a / b),
    "max": np.maximum,
    "min": np.minimum,
    "abs": np.abs,
    "saturate": lambda a: np.clip(a, -1, 1),
    "sum": lambda a: in_order(np.add, a),
    "mean": lambda a: in_order(np.add, a) / len(a),
    "largest": lambda a: a.max(axis=0, keepdims=True),
    "smallest": lambda a: a.min(axis=0, keepdims=True),
    "norm": lambda a: np.sqrt(in_order(np.add, a * a)),
    "if": lambda c, a, b: np.where(np.isnan(c), c, np.where(c > 0, a, b)),
}
PUBLISHED = ",".join(AS_PUBLISHED)
OPERATORS = [p for p in build_primitives("gagne,if") if p.arity]

OPERANDS = (
    [("row", 0)],
    [("exemplar", 3)],
    [("mul", 0), ("row", 0), ("exemplar", 5)],
    [("mean", 0), ("row", 0)],
    [("smallest", 0), ("exemplar", 7)],
    [("variables", 1)],
    [("constant", 0.25)],
)
"""In prefix order: vectors and scalars; read, computed and constant."""


def dataset(features, rows, seed=0):
    rng = np.random.default_rng(seed)
    columns = rng.uniform(-2, 2, (features, rows))
    # Around the threshold of protected division.
    columns[rng.random(columns.shape) < 0.2] *= 0.001
    names = tuple(Variable(f"x{index}") for index in range(features))
    return Dataset(names, columns, rng.integers(2, size=rows).astype(float), classes=2)


def space_of(cases, primitives=f"{PUBLISHED},if,variables,constant", depths=(1, 6)):
    return Trees(initial_depths=depths).bind(build_primitives(primitives), cases)


def programs_of(space, prefixes):
    names, node = [p.name for p in space.primitives], space.create(1, Step(0)).nodes.dtype

    def encode(prefix):
        spans, nodes = [], []
        for name, value in reversed(prefix):
            symbol = names.index(name)
            spans.append(1 + sum(spans.pop() for _ in range(space.primitives[symbol].arity)))
            nodes.append((symbol, spans[-1], value))
        return np.array(nodes[::-1], node)

    return Programs.of(map(encode, prefixes))


def expected(space, programs, columns, precision=np.float32):
    columns, exemplars = columns.astype(precision), space.training.columns.astype(precision)
    terminals = {
        "row": lambda _: columns,
        "exemplar": lambda index: exemplars[:, [int(index)]],
        "variables": lambda index: columns[[int(index)]],
        "constant": lambda value: np.full((1, 1), value, precision),
    }

    def run(program):
        stack = []
        for symbol, _, value in program[::-1].tolist():
            name, arity = space.primitives[symbol].name, space.primitives[symbol].arity
            arguments = [stack.pop() for _ in range(arity)]
            stack.append(ORACLE[name](*arguments) if arity else terminals[name](value))
        return np.broadcast_to(ORACLE["sum"](stack.pop())[0], columns.shape[1])

    with np.errstate(all="ignore"):
        return np.array([run(program) for program in programs])


@pytest.mark.parametrize("operator", OPERATORS, ids=lambda operator: operator.name)
def test_each_primitive_on_each_mix_of_scalars_and_vectors(operator):
    cases = dataset(5, 70)
    space = space_of(cases)
    mixes = product(OPERANDS, repeat=operator.arity)
    programs = programs_of(space, (sum(mix, [(operator.name, 0)]) for mix in mixes))
    outputs = Outputs().bind(space, cases, 1).outputs(programs)
    np.testing.assert_array_equal(outputs, expected(space, programs, cases.columns))

    formulas = [space.formula(programs, index) for index in range(len(programs))]
    in_float64 = evaluate(formulas, dict(zip(cases.variables, cases.columns, strict=True)), 70)
    wanted = expected(space, programs, cases.columns, np.float64)
    np.testing.assert_allclose(in_float64, wanted, rtol=1e-5, atol=1e-5)


def test_the_papers_set_has_fifteen_primitives():
    assert sorted(p.arity for p in build_primitives("gagne")) == [0] * 2 + [1] * 7 + [2] * 6


@pytest.mark.parametrize(
    ("features", "rows"), [(1, 800), (2, 1), (5, 1700), (9, 63), (16, 129), (57, 900), (700, 65)]
)
def test_random_programs_agree_to_the_bit_on_rows_other_than_the_exemplars(features, rows):
    space, cases = space_of(dataset(features, 40, seed=1)), dataset(features, rows)
    programs = space.create(150, Step(features))
    outputs = Outputs().bind(space, cases, 1).outputs(programs)
    np.testing.assert_array_equal(outputs, expected(space, programs, cases.columns))


def test_error_rates_do_not_depend_on_threads_or_batches():
    cases = dataset(20, 2500)
    space = space_of(cases, PUBLISHED)
    programs = space.create(400, Step(0))
    one, two = (Outputs(loss="error-rate").bind(space, cases, threads) for threads in (1, 2))
    two.machine.batch = len(programs.nodes) // 2
    outputs = expected(space, programs, cases.columns)
    wanted = ((outputs > 0) != cases.target).mean(axis=1)
    wanted[~np.isfinite(outputs).all(axis=1)] = np.nan
    for scorer in (one, two):
        np.testing.assert_array_equal(scorer.score(programs, Step(0)).losses, wanted)


def test_a_users_own_function_and_reduction_work_on_vectors():
    def cube(a):
        return a * a * a

    spread = Reduction("product", "", lambda a, b: a * b, cube, lambda total, n: total + n)
    cases = dataset(3, 20)
    space = space_of(cases, [Function(cube), spread, "row"])
    programs = programs_of(space, [[("product", 0), ("cube", 0), ("row", 0)]])
    wanted = (cases.columns.astype(float) ** 9).prod(axis=0) + 3
    np.testing.assert_allclose(Outputs().bind(space, cases, 1).outputs(programs)[0], wanted, 1e-5)
    columns = dict(zip(cases.variables, cases.columns, strict=True))
    np.testing.assert_allclose(evaluate([space.formula(programs, 0)], columns, 20)[0], wanted)


def test_programs_print_and_are_read_back():
    cases = dataset(3, 20)
    space = space_of(attrs.evolve(cases, variables=tuple(map(Variable, ("X", "E", "where")))))
    programs = space.create(200, Step(0))
    for index in range(len(programs)):
        formula = space.formula(programs, index)
        assert parse_formula(str(formula), space.primitives) == formula


def test_vectors_are_refused_where_they_cannot_work():
    with pytest.raises(BudwoodError, match="cannot be computed on truth values"):
        Run(Recipe(problem="parity", primitives="and,row"))
    space = space_of(cases := dataset(3, 20))
    with pytest.raises(BudwoodError, match="index of a training case"):
        Outputs().bind(space, cases, 1).outputs(programs_of(space, [[("exemplar", 20)]]))
    wide = dataset(10_001, 2)
    with pytest.raises(BudwoodError, match="10,000 components"):
        Outputs().bind(space_of(wide, "gagne"), wide, 1)


def test_after_an_interrupt_the_other_threads_take_no_further_block():
    cases = dataset(20, 40_000)
    space = space_of(cases, PUBLISHED)
    scorer, blocks = Outputs().bind(space, cases, 2), []

    def run(*block):
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        blocks.append(block)
        time.sleep(0.05)

    scorer.machine.runner = lambda tape: run
    with pytest.raises(KeyboardInterrupt):
        scorer.score(space.create(100, Step(0)), Step(0))
    assert len(blocks) < 25  # of 53


def test_no_kernel_that_is_promised_no_overlap_has_any():
    """A reduction's kernel is compiled with `noalias`. The others may work exactly in place."""
    cases = dataset(6, 100)
    space = space_of(cases)
    machine = Outputs().bind(space, cases, 1).machine
    calls = machine.tape(space.lower(space.create(500, Step(0)))).instructions
    is_reduction = np.isin(
        calls["kernel"], machine.symbols["kernels"][machine.symbols["role"] == REDUCTION]
    )
    steps = [calls["steps"] >> place * STEP_BITS & (1 << STEP_BITS) - 1 for place in range(4)]
    tile = steps[3]
    out_end = calls["out"] + np.where(is_reduction, 1, calls["length"]) * tile
    in_place = 0
    for field, step in zip(("first", "second", "third"), steps, strict=False):
        end = calls[field] + (calls["length"] - 1) * step + 1
        overlaps = (calls[field] < out_end) & (calls["out"] < end)
        assert not (overlaps & is_reduction).any()
        is_same = (calls[field] == calls["out"]) & ((step == tile) | (calls["length"] == 1))
        assert is_same[overlaps].all()
        in_place += overlaps.sum()
    assert min(in_place, is_reduction.sum()) > 100
