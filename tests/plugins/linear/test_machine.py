"""Programs and their variation, against a register machine in plain Python."""

import numpy as np
import pytest

from budwood import Function, Inputs, Programs, Recipe, Run, Step, evolve
from budwood_linear import INSTRUCTION, REGISTER, Instructions
from numpy_oracle import EXACT

NUMERIC = {"problem": "formula:expression=x*y+z,rows=30", "primitives": "add,sub,mul,neg,if"}
BOOLEAN = {"problem": "multiplexer:address_bits=2", "primitives": "and,or,not,if"}
SMALL = {"representation": "linear", "population": 100, "generations": 12, "seed": 0}
OPERATORS = ["crossover", "insert", "delete", "change", "constant", "reproduction"]


def execute(space, program, inputs, constant, call):
    """Run every instruction, dead or not, on values of any kind."""
    registers = [inputs[index % len(inputs)] for index in range(space.linear.registers)]

    def read(symbol, value):
        if symbol == REGISTER:
            return registers[int(value)]
        is_input = isinstance(space.primitives[symbol], Inputs)
        return inputs[int(value)] if is_input else constant(value)

    for line, (symbol, destination, symbols, values) in enumerate(program.tolist()):
        function = space.primitives[symbol]
        assert isinstance(function, Function)
        operands = list(map(read, symbols[: function.arity], values, strict=False))
        registers[destination] = call(line, function.name, operands)
    return registers[0]


def output(space, program, columns):
    def call(line, name, operands):
        return EXACT[name](*operands).astype(np.float32)

    with np.errstate(all="ignore"):
        return execute(space, program, columns, lambda v: np.full_like(columns[0], v), call)


def size(space, program):
    inputs = [1] * len(space.variables)
    return execute(space, program, inputs, lambda _: 1, lambda line, name, sizes: 1 + sum(sizes))


def effective_lines(space, program):
    def call(line, name, operands):
        return {line}.union(*operands)

    return sorted(execute(space, program, [set()] * len(space.variables), lambda _: set(), call))


def evolved(*layers, **settings):
    result = evolve(Recipe(SMALL, *layers, **settings))
    return result.run, result.state.population


def assemble(space, *programs):
    """Programs from lines like ("add", 0, 1, "x"): a function, a destination and operands."""
    symbols = {primitive.name: index for index, primitive in enumerate(space.primitives)}
    names = [variable.name for variable in space.variables]

    def instruction(name, destination, *operands):
        pairs = [
            (symbols["variables"], names.index(each)) if each in names else (REGISTER, each)
            for each in operands
        ]
        return symbols[name], destination, *zip(*[*pairs, (0, 0), (0, 0)][:3], strict=True)

    return Programs.of(np.array([instruction(*x) for x in p], INSTRUCTION) for p in programs)


@pytest.mark.parametrize("registers", [1, 2, 8])
@pytest.mark.parametrize("problem", [NUMERIC, BOOLEAN])
def test_the_engine_computes_what_a_plain_machine_does(problem, registers):
    run, population = evolved(problem, representation={"registers": registers})
    space = run.space
    if problem is NUMERIC:
        columns = space.training.columns.astype(np.float32)
    else:
        columns = (np.arange(64) >> np.arange(6)[:, None] & 1).astype(np.float32)
    programs = population.programs.join(space.create(100, Step(1)))
    effective, sizes = space.effective(programs), space.sizes(programs)
    assert len(effective.nodes) < len(programs.nodes)
    for index, found in enumerate(run.evaluator.scorer.outputs(programs)):
        program = programs[index]
        np.testing.assert_array_equal(found, output(space, program, columns))
        assert np.array_equal(effective[index], program[effective_lines(space, program)])
        assert sizes[index] == size(space, program) == space.formula(programs, index).size


def test_dead_instructions_are_not_lowered_printed_or_compared():
    space = Run(Recipe(SMALL, NUMERIC)).space
    live = [("mul", 2, 1, "x"), ("add", 0, 2, 2)]
    padded = [("neg", 2, "z"), live[0], ("sub", 3, 2, "z"), live[1], ("neg", 1, 0)]
    other, dead = [("sub", 2, 1, "x"), live[1]], [("neg", 1, 0)]
    programs = assemble(space, padded, live, other, dead)
    assert len(space.lower(programs.between(0, 1)).vertices) == 4
    assert space.text(programs, 0) == "r[2] = y * x; r[0] = r[2] + r[2]"
    assert space.text(programs, 3) == "r[0] = x"
    keys = space.keys(programs)
    assert (keys[0] == keys[1], len(set(keys))) == (True, 3)
    left, right = programs.take(np.array([0, 0, 0, 3])), programs.take(np.array([1, 2, 3, 3]))
    assert space.distances(left, right).tolist() == [0, 0.5, 1, 0]


def test_a_size_too_great_to_count_stays_above_every_limit():
    space = Run(Recipe(SMALL, NUMERIC)).space
    programs = assemble(space, [("mul", 0, 0, 0)] * 10, [("if", 0, 0, 0, 0)] * 10_000)
    assert space.sizes(programs)[0] == 2**11 - 1
    assert space.sizes(programs)[1] > 1e12
    assert len(space.lower(programs).vertices) == 10_011


@pytest.mark.parametrize(("max_size", "max_length"), [(4, 1), (4, 30), (25, 6), (300, 40)])
def test_creation_and_variation_keep_the_limits(max_size, max_length):
    limits = {"max_size": max_size, "max_length": max_length, "initial_lengths": (1, 50)}
    doubling = {"registers": 2, "register_share": 0.9}
    for generations in (1, 20):
        run, population = evolved(
            NUMERIC,
            representation=limits | doubling,
            generations=generations,
            selection="standard:size=1",
        )
        assert max_size / 2 < max(size(run.space, p) for p in population.programs) <= max_size
        lengths = population.programs.lengths
        assert 1 <= lengths.min() <= lengths.max() <= max_length


def test_first_programs_that_always_read_registers_have_no_dead_code():
    space = Run(Recipe(SMALL, NUMERIC, representation={"register_share": 1})).space
    programs = space.create(300, Step(0))
    assert set(programs.lengths) == set(range(10, 31))
    assert all(len(effective_lines(space, program)) == len(program) for program in programs)


def children(operator):
    """The space, a parent that has dead code and constants, its mate, and many children."""
    settings = {"register_share": 0.6, "constant_share": 0.6, "initial_lengths": (8,)}
    run, population = evolved(NUMERIC, representation=settings, generations=1)
    space, programs = run.space, population.programs
    first = next(
        index
        for index, program in enumerate(programs)
        if 4 <= len(effective_lines(space, program)) < 8 and "0." in space.text(programs, index)
    )
    variation = Instructions(**dict.fromkeys(OPERATORS, 0) | {operator: 1}, segment=3)
    plan = variation.plan(200, Step(0))
    parents = np.resize([first, first - 1] if operator == "crossover" else first, plan.parents)
    before = programs.nodes.tobytes()
    offspring = variation.apply(plan, population, parents, Step(0))
    assert programs.nodes.tobytes() == before
    assert offspring.copies.tolist() == [first] * (200 - len(offspring.programs))
    assert len(offspring.programs) > 150 or operator == "reproduction"
    return space, programs[first], programs[first - 1], offspring.programs


def lines_whose_removal_gives(longer, shorter):
    return {i for i in range(len(longer)) if np.array_equal(np.delete(longer, i), shorter)}


def test_an_inserted_instruction_is_effective():
    space, parent, _, made = children("insert")
    for child in made:
        assert lines_whose_removal_gives(child, parent) & set(effective_lines(space, child))


def test_deletion_reaches_each_effective_instruction_and_no_other():
    space, parent, _, made = children("delete")
    deleted = set().union(*(lines_whose_removal_gives(parent, child) for child in made))
    assert sorted(deleted) == effective_lines(space, parent)


@pytest.mark.parametrize(
    ("operator", "fields"), [("change", set(INSTRUCTION.names)), ("constant", {"values"})]
)
def test_a_small_mutation_alters_one_effective_instruction(operator, fields):
    space, parent, _, made = children(operator)
    altered = set()
    for child in made:
        (line,) = (child != parent).nonzero()[0]
        assert line in effective_lines(space, parent)
        altered |= {name for name in INSTRUCTION.names if (child[name] != parent[name]).any()}
    assert altered == fields


def test_crossover_replaces_a_short_run_with_one_of_the_mates():
    _, parent, mate, made = children("crossover")
    runs = [(start, start + length) for start in range(8) for length in (1, 2, 3)]
    possible = {
        parent[:a].tobytes() + mate[c:d].tobytes() + parent[b:].tobytes()
        for a, b in runs
        for c, d in runs
    }
    assert {child.tobytes() for child in made} <= possible
    assert set(made.lengths) == {6, 7, 8, 9, 10}


def test_reproduction_only_copies():
    assert len(children("reproduction")[3]) == 0
