"""The ORDER problems, against a reading of each printed tree."""

import re
from functools import reduce

import pytest

from budwood import BudwoodError, Recipe, Run, Step, evolve
from budwood_supply import trap
from budwood_supply.expression import expressed


def signs_of(text, pairs):
    signs = {}
    for complement, number in re.findall(r"(~?)X(\d+)", text):
        signs.setdefault(int(number), -1 if complement else 1)
    return [signs.get(number, 0) for number in range(1, pairs + 1)]


@pytest.mark.parametrize(
    ("problem", "leaves", "score"),
    [
        ("unitation:pairs=8", "X1 ~X2 X2 X3 ~X1 X5 X6 X7 X8 ~X8", 6),
        ("deception:blocks=2", "X1 ~X2 X2 X3 ~X1 X5 X6 X7 X8 ~X8", 5 / 4),
        ("deception:blocks=2", "~X1", 3 / 2),
    ],
)
def test_reference_scores(problem, leaves, score):
    run = Run(Recipe(problem=problem))
    tree = run.space.parse(reduce("join({}, {})".format, (f"`{leaf}`" for leaf in leaves.split())))
    assert run.evaluator.score(tree, Step(0)).losses.tolist() == [-score]


def test_the_trap():
    assert trap(4, 0.25).tolist() == pytest.approx([3 / 4, 1 / 2, 1 / 4, 0, 1])


def test_a_whole_population_is_scored_as_its_trees_read():
    run = Run(Recipe(problem="deception:blocks=2,order=3,delta=0.1"))
    programs = run.space.create(300, Step(0))
    signs = [signs_of(run.space.text(programs, index), 6) for index in range(300)]
    assert expressed(programs, 6).tolist() == signs
    assert expressed(programs, 2).tolist() == [row[:2] for row in signs]
    payoff = [0.9, 0.45, 0, 1]
    scores = [payoff[row[:3].count(1)] + payoff[row[3:].count(1)] for row in signs]
    assert -run.evaluator.score(programs, Step(0)).losses == pytest.approx(scores)


@pytest.mark.parametrize(("problem", "optimum"), [("unitation", 16), ("deception:blocks=2", 2)])
def test_a_run_stops_at_the_optimum(budwood, problem, optimum):
    result = budwood("run", "--problem", problem, "--seed", 0, "--json").json()
    assert (result["score"], result["stopped_by"]) == (optimum, "optimum")
    assert set(signs_of(result["program"], 8)) == {1}
    assert evolve(Recipe(result["recipe"])).program == result["program"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"problem": "quartic", "fitness": "order"}, "unitation or deception"),
        ({"problem": "unitation", "primitives": "join,variables,constant"}, "never 'constant'"),
        ({"problem": "deception:order=1"}, "at least 2"),
        ({"problem": "deception:delta=1"}, "below 1"),
        ({"problem": "deception:blocks=9999"}, "10,000 at most"),
    ],
)
def test_what_cannot_work_is_refused(settings, message):
    with pytest.raises(BudwoodError, match=message):
        Run(Recipe(settings))
