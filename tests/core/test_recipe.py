import copy
import json
from types import SimpleNamespace

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from budwood import (
    BudwoodError,
    Fitness,
    Recipe,
    Run,
    build,
    build_primitives,
    evolve,
    hookimpl,
    installed,
    parse_spec,
)
from support import OneMax


def test_layers_are_defaults_preset_file_then_flags(tmp_path):
    file = tmp_path / "recipe.toml"
    file.write_text(
        'problem = "quartic"\npopulation = 20\nmax-seconds = 5\n[representation]\nmax_size = 30\n'
    )
    recipe = Recipe.from_file(file, population="1e2", representation="trees:max_depth=9")
    assert (recipe.ranking.name, recipe.selection.size, recipe.max_seconds) == ("loss", 7, 5)
    trees = recipe.representation
    assert (recipe.population, trees.max_size, trees.max_depth, trees.unique) == (100, 30, 9, True)


def test_a_stored_recipe_runs_again():
    result = evolve(
        Recipe(
            problem="quartic:rows=9",
            primitives="add,constant:low=-5,high=5,mul,variables",
            generations=4,
        )
    )
    stored = json.loads(json.dumps(result.to_data()))
    assert Recipe(stored["recipe"]) == result.recipe
    assert evolve(Recipe(stored["recipe"])).program == stored["program"]
    assert stored["versions"]["budwood-engine"]


def test_values_may_hold_commas_and_nested_components():
    assert parse_spec("a:f=max(x,y=2),d=2,6,in-ner=(b:c=1,e=2)") == {
        "name": "a",
        "f": "max(x,y=2)",
        "d": "2,6",
        "in_ner": "(b:c=1,e=2)",
    }


def test_primitives_come_from_names_sets_and_plain_functions():
    def cube(x):
        return x * x * x

    found = build_primitives(["logic", "and", cube, "constant:high=3"])
    assert [p.name for p in found] == ["and", "or", "nand", "nor", "cube", "constant"]
    assert (found[4].arity, found[5].high) == (1, 3)


def test_components_are_frozen():
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        build("selection", "standard").size = 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"generations": 0}, "generations must be at least 1"),
        ({"generations": None}, "needs generations, max_evaluations or max_seconds"),
        ({"population": "2.5"}, "population must be a whole number"),
        ({"populaton": 5}, "Did you mean 'population'"),
        ({"selection": "standard:size=0"}, "size of 'standard' must be at least 1"),
        ({"selection": "standrad"}, "Did you mean 'standard'"),
        ({"selection": "standard:sise=2"}, "Did you mean 'size'"),
        ({"selection": "standard:4"}, "key=value"),
        ({"selection": 4}, "by name, as a table or as an object"),
        ({"variation": "subtree:swap=-0.1"}, "swap of 'subtree' must be at least 0"),
        ({"variation": "subtree:swap=nan"}, "must be a finite number"),
        ({"primitives": "add,mull"}, "Did you mean 'mul'"),
        ({"problem": "formula"}, "needs a value for expression"),
        ({"preset": "kozza"}, "Did you mean 'koza'"),
        ({"scaling": "standerd"}, "Did you mean 'standard'"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(BudwoodError, match=message):
        Recipe({"problem": "quartic"} | settings)


WORDS = ["trees", ":", ",", "=", "(", ")", "max_size", "initial_depths", "unique", "name", "none"]


@given(st.lists(st.sampled_from([*WORDS, "7", "-1", "1e999", "²", " "]) | st.text(max_size=2)))
def test_any_text_is_a_component_or_a_message(words):
    try:
        assert build("representation", "trees:" + "".join(words)).max_size >= 1
    except BudwoodError as error:
        assert str(error)  # noqa: PT017


def test_a_wrapper_wraps_the_component_of_the_layer_below():
    @attrs.frozen
    class Wrapper(OneMax):
        wraps = "inner"
        inner: Fitness

    registry = copy.deepcopy(installed())
    registry.add(SimpleNamespace(budwood_fitnesses=hookimpl(lambda: [Wrapper])), "test")
    below = {"problem": "quartic", "fitness": "outputs:loss=absolute"}
    assert Recipe(below, fitness="wrapper", registry=registry).fitness.inner.loss.name == "absolute"


def test_constants_of_two_ranges_are_both_kept():
    primitives = "add,constant:low=0,high=1,constant:low=100,high=101,add"
    run = Run(Recipe(problem="quartic", primitives=primitives))
    nodes = run.space.create(50, run.step("create")).nodes
    assert set(nodes["value"][nodes["span"] == 1].astype(int)) == {0, 100}
