"""Table 1 and equations 21 to 32, against reference values and enumeration."""

import math
from itertools import product

import pytest

from budwood import BudwoodError
from budwood_supply import FRAGMENTS, Fragment, fragments_up_to
from budwood_supply import fragments as f

SEVEN = [FRAGMENTS[letter] for letter in "abcdefg"]
C, D, E, F, G = SEVEN[2:]


def full(height):
    return [2, *full(height - 1) * 2] if height else [0]


def shapes(functions):
    """Every binary shape in prefix order, with its chance as a random search tree."""
    if not functions:
        return [((0,), 1.0)]
    return [
        ((2, *left, *right), p * q / functions)
        for on_left in range(functions)
        for (left, p), (right, q) in product(shapes(on_left), shapes(functions - 1 - on_left))
    ]


def families(shape):
    """The position of each function and of its two children."""
    stack, found = [], []
    for position in reversed(range(len(shape))):
        if shape[position]:
            found.append((position, stack.pop(), stack.pop()))
        stack.append(position)
    return found


def places(fragment, shape):
    """Each occurrence, as the positions of its named nodes."""
    kinds = ["F" if arity else "T" for arity in shape]
    if not fragment.children:
        return [(position,) for position, kind in enumerate(kinds) if kind == fragment.root]
    pattern = "F" + fragment.children
    return [
        tuple(node for node, wanted in zip(family, pattern, strict=True) if wanted != "*")
        for family in families(shape)
        if all(wanted in ("*", kinds[node]) for node, wanted in zip(family, pattern, strict=True))
    ]


def labellings(shape, functions, terminals):
    return list(product(*(range(functions if arity else terminals) for arity in shape)))


def test_the_seven_and_their_mirrors():
    assert [f.count_instances(fragment, 4, 3) for fragment in SEVEN] == [4, 3, 12, 16, 36, 48, 64]
    assert set(fragments_up_to(3)) == {*SEVEN, *(fragment.mirror for fragment in SEVEN)}
    assert (str(F), str(F.mirror), F.mirror.letter) == ("F(T,F)", "F(F,T)", "f'")
    assert list(map(str, fragments_up_to(2, [1]))) == ["F", "T", "F(T)", "F(F)"]


@pytest.mark.parametrize(
    ("kind", "last"),
    [
        ("paper", [16 / 7, 12 / 7, 9 / 7]),
        ("uniform", [28 / 13, 24 / 13, 15 / 13]),
        ("ptc2", [8 / 3, 4 / 3, 5 / 3]),
        ("full", [4, 0, 3]),
    ],
)
def test_reference_occurrences(kind, last):
    found = [f.mean_occurrences(fragment, 15, kind) for fragment in SEVEN]
    assert found == pytest.approx([7, 8, 4, 3, *last], rel=1e-8)


def test_reference_values():
    near = lambda value: pytest.approx(value, rel=1e-8)  # noqa: E731
    table, rough = f.mean_occurrences(F, 31), f.rough_occurrences(F, 31)
    assert f.mean_occurrences(F, 7) == near(2 / 3)
    assert f.instance_absent(48, table) ** 20 == near(1 - 0.7923679771)
    assert f.instance_supplied(48, table, 20) == near(0.7923679771)
    assert f.instance_supplied_exponential(48, table, 20) == near(0.7889279122)
    assert f.instance_supplied_exponential(48, rough, 20) == near(0.8010264412)
    assert f.partition_success(36, rough, 50) == near(0.8470960254)
    assert f.partition_success_exponential(36, rough, 50) == near(0.8474195628)
    assert f.population_size(36, rough, 0.01) == near(76.07556348)
    assert f.population_size_of_fragment(E, 4, 3, 31, 1 / 100) == near(76.07556348)
    assert f.partition_risk(36, rough, 76.07556348) == near(0.01)
    assert f.exact_instance_present(D, full(3), 4, 3, repeats="left") == near(169 / 1024)
    assert f.exact_instance_present(D, full(3), 4, 3) == near(23 / 128)
    assert round(f.exact_instance_present(E, full(4), 4, 4), 4) == 0.1184
    assert f.exact_partition_success(12, 4, 10) == near(0.6732161801)
    assert f.population_size(48, 0, 0.05) == math.inf


def test_expression_caps_equation_32_but_not_its_mended_form():
    assert f.building_block_supplied(48, 31 / 8, 20, 0.5) == pytest.approx(0.8010264412 / 2)
    assert f.building_block_supplied(48, 31 / 8, 10**6, 0.5) == 0.5
    assert f.expressed_instance_supplied(48, 31 / 8, 40, 0.5) == pytest.approx(0.8010264412)


@pytest.mark.parametrize("fragment", FRAGMENTS.values(), ids=str)
def test_mean_occurrences_match_enumeration(fragment):
    for functions in range(7):
        counts = [(len(places(fragment, shape)), chance) for shape, chance in shapes(functions)]
        uniform, ptc2 = sum(n for n, _ in counts) / len(counts), sum(n * p for n, p in counts)
        assert f.mean_occurrences(fragment, 2 * functions + 1, "uniform") == pytest.approx(uniform)
        assert f.mean_occurrences(fragment, 2 * functions + 1, "ptc2") == pytest.approx(ptc2)
    for shape in map(full, range(5)):
        assert f.mean_occurrences(fragment, len(shape), "full") == len(places(fragment, shape))


@pytest.mark.parametrize(
    ("letter", "labels", "repeats"),
    [
        *(("a", (0,), ""), ("b", (1,), ""), ("c", (0, 1), ""), ("c'", (0, 0), "")),
        *(("d", (0, 1), ""), ("d", (0, 0), "left"), ("d'", (0, 0), "right"), ("e", (0, 1, 1), "")),
        *(("f", (0, 1, 1), ""), ("f", (0, 1, 0), "right"), ("f'", (0, 0, 1), "left")),
        *(("g", (0, 1, 1), ""), ("g", (0, 1, 2), ""), ("g", (0, 0, 1), "left")),
        ("g", (0, 0, 0), "both"),
    ],
)
def test_presence_in_one_tree_matches_enumeration(letter, labels, repeats):
    for shape, _ in shapes(4)[::2]:
        trees, found = labellings(shape, 3, 2), places(FRAGMENTS[letter], shape)
        holding = sum(any(tuple(t[i] for i in place) == labels for place in found) for t in trees)
        exact = f.exact_instance_present(FRAGMENTS[letter], shape, 3, 2, repeats)
        assert exact == pytest.approx(holding / len(trees))


def test_partition_success_matches_enumeration():
    found = places(C, full(2))
    held = [{(tree[a], tree[b]) for a, b in found} for tree in labellings(full(2), 2, 2)]
    complete = sum(len(one | other) == 4 for one, other in product(held, repeat=2))
    assert f.exact_partition_success(4, 2, 2) == pytest.approx(complete / len(held) ** 2)


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        (f.mean_occurrences, (E, 8), "No binary tree has 8"),
        (f.mean_occurrences, (E, 9, "full"), "No full binary tree"),
        (f.mean_occurrences, (Fragment("F", "T"), 9), "has no fragment F"),
        (f.exact_partition_success, (12, 2.5, 10), "whole number"),
        (f.exact_instance_present, (E, [2, 0], 2, 2), "arities of a binary tree"),
        (f.exact_instance_present, (E, [2, 0, 0], 2, 2, "left"), "only an F"),
        (Fragment, ("T", "F"), "not a fragment"),
    ],
)
def test_impossible_inputs_are_refused(formula, arguments, message):
    with pytest.raises(BudwoodError, match=message):
        formula(*arguments)
