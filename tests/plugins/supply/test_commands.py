import numpy as np
import pytest
from scipy.stats import binom

from budwood import installed
from budwood_supply.reproduction.simulation import PLOTS, simulate_figure


@pytest.fixture
def supply(budwood):
    return lambda line: budwood("supply", *line.split())


def test_size(supply):
    found = supply("size --terminals 32 --leaves 32 --order 4 --risk 0.05 --json").json()
    assert (found["exact"], found["model"]) == (159, pytest.approx(158.5881999, rel=1e-8))
    assert "Recommended population: 611\n" in supply("size --terminals 32 --height 4 --order 4").out


def test_blocks_make_the_risk_overall(supply):
    assert (
        supply("size --terminals 32 --height 4 --order 4 --risk 0.2 --blocks 4 --json").json()[
            "exact"
        ]
        == 611
    )


def test_no_population_suffices_for_trees_that_are_too_small(supply):
    line = "size --terminals 32 --leaves 3 --order 4"
    assert "No population can suffice" in supply(line).out
    assert supply(f"{line} --json").json()["exact"] is None


def test_probability(supply):
    line = "probability --terminals 32 --leaves 16 --order 4 --population 400"
    found = supply(f"{line} --json").json()
    assert (found["exact"], found["model"]) == pytest.approx((0.685256287, 0.8074145908), rel=1e-8)
    assert "present: 0.685256\n" in supply(line).out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("size --terminals 31 --leaves 8 --order 2", "must be even, not 31"),
        ("size --terminals 8 --leaves 8 --order 5", "order 5 is above the 4 pairs"),
        ("size --terminals 8 --leaves 8 --order 2 --blocks 3", "3 blocks of order 2 need more"),
        ("size --terminals 8 --leaves 8 --order 2 --risk 0", "between 0 and 1"),
        ("size --terminals 8 --leaves 8 --order 2 --risk 1.5 --blocks 2", "between 0 and 1"),
        ("size --terminals 8 --leaves 0 --order 2", "leaves must be at least 1"),
        ("size --terminals 8 --height 9999 --order 2", "height may be 60 at most"),
        ("size --terminals 200 --height 9 --order 90", "order may be 32 at most"),
        ("size --terminals 8 --order 2", "either --leaves or --height"),
        ("size --terminals 8 --order 2 --leaves 4 --height 2", "either --leaves or --height"),
        ("probability --terminals 8 --leaves 8 --order 0 --population 9", "order must be at least"),
        ("probability --terminals 8 --leaves 8 --order 2 --population -1", "population must be"),
        ("fragments --problem quartic --risk 2", "between 0 and 1"),
    ],
)
def test_an_impossible_input_gets_its_cause(supply, line, message):
    outcome = supply(line)
    assert (outcome.status, outcome.out, message in outcome.err) == (2, "", True)


def test_fragments_of_a_recipe_file_agree_with_a_run(budwood, tmp_path):
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(
        'problem = "parity"\nseed = 3\n'
        'representation = "trees:initialiser=full,initial_depths=3,unique=false"\n'
    )
    found = budwood("supply", "fragments", recipe, "--json").json()
    twigs = next(row for row in found["fragments"] if row["letter"] == "e")
    assert (found["never"], twigs["instances"], twigs["occurrences"]) == (
        ["F(T,F)", "F(F,T)"],
        100,
        4,
    )
    run = budwood("run", recipe, "--population", "supply", "--generations", 1, "--json").json()
    assert run["recipe"]["population"] == found["size"]
    assert "Never occur: F(T,F)  F(F,T)\n" in budwood("supply", "fragments", recipe).out


def test_fit_takes_the_rule(budwood):
    flags = "--population", "supply:risk=0.05", "--generations", 2, "--seed", 0, "--json"
    outcome = budwood("fit", "example:diabetes", *flags)
    assert f"a population of {outcome.json()['recipe']['population']:,} holds" in outcome.err


@pytest.mark.parametrize("figure", PLOTS)
def test_simulations_are_within_binomial_tolerance_of_the_exact_curves(figure):
    simulated = simulate_figure(figure, 1000, seed=0)
    counts = np.round(1000 * np.array(list(simulated.values())))
    exact = np.array([setting.exact for setting in simulated])
    least, most = binom.interval(1 - 0.01 / len(counts), 1000, exact)
    assert ((least <= counts) & (counts <= most)).all()
    # A bias too small for any one point would show in their sum.
    assert abs((counts - 1000 * exact).sum()) < 3.3 * np.sqrt((1000 * exact * (1 - exact)).sum())


def test_the_reproduction_writes_its_figures(budwood, tmp_path):
    flags = "--out", tmp_path, "--populations", 5, "--repeats", 1, "--jobs", 1, "--json"
    found = budwood("reproduce", "building-block-supply", *flags).json()
    assert [run["bound"] for run in found["runs"]] == [54, 29, 750, 174]
    assert (found["runs"][0]["solved"][0], found["runs"][0]["solved"][-1]) == (0, 1)
    assert len(list(tmp_path.glob("*.png"))) == 6
    assert (tmp_path / "report.html").read_text("utf-8").count("<img") == 6


def test_the_reproduction_names_the_package_that_it_needs(budwood, monkeypatch):
    monkeypatch.delitem(installed().versions, "budwood-study")
    outcome = budwood("reproduce", "building-block-supply")
    assert (outcome.status, "budwood-study" in outcome.err) == (2, True)
