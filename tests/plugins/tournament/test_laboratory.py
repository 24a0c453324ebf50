"""`budwood selection` and the reproductions."""

import csv

import attrs
import numpy as np
import pytest

from budwood import BudwoodError, Selection, installed
from budwood_tournament import Standard, models, plots, pressure, takeovers
from support import BetterOfTwo

PRESSURE = ("selection", "pressure", "--trials", 200)


def test_pressure_gives_the_model_with_a_simulation_beside_it(budwood):
    found = budwood(
        *PRESSURE, "--scheme", "round-replacement:size=3", "--classes", "4,3,2,1", "--json"
    ).json()
    assert found["win_probability"] == pytest.approx([1 / 120, 31 / 360, 49 / 240, 3 / 10])
    selected = [0.08086445312, 0.6271624212, 0.9536940023, 0.9993]
    assert found["selected_at_least_once"] == pytest.approx(selected)
    assert found["loss_of_diversity"] == pytest.approx(1 - np.dot(selected, [4, 3, 2, 1]) / 10)
    for key in ("win_probability", "selected_at_least_once", "loss_of_diversity"):
        assert key in found["exact"]
        assert found[key] != found["simulation"][key] == pytest.approx(found[key], abs=0.05)


def test_a_measure_without_a_model_is_the_simulations(budwood):
    found = budwood(*PRESSURE, "--scheme", "unbiased:size=3", "--population", 10, "--json").json()
    assert "win_probability" in found["exact"]
    assert "loss_of_diversity" not in found["exact"]
    assert found["loss_of_diversity"] == pytest.approx(found["simulation"]["loss_of_diversity"])


def test_every_scheme_on_offer_can_be_compared_and_plotted(budwood, tmp_path):
    names = installed().names("selection")
    schemes = [word for name in names for word in ("--scheme", name)]
    command = ("selection", "pressure", *schemes, "--distribution", "random", "--trials", 2)
    shown = budwood(*command, "--plot", tmp_path / "all.svg")
    assert all(f"\n{name}, for one" in shown.out for name in names)
    assert "<svg" in (tmp_path / "all.svg").read_text()
    assert [found["scheme"]["name"] for found in budwood(*command, "--json").json()] == names


def test_a_scheme_from_elsewhere_is_simulated():
    found = pressure(BetterOfTwo(), (4, 3, 2, 1))
    assert (found.model, found.exact, found.never_sampled) == (None, [], None)
    assert found.win_probability == pytest.approx(models.win_probability((4, 3, 2, 1), 2), abs=0.01)


def test_a_subclass_does_not_inherit_the_model():
    class Uniform(Standard):
        def entrants(self, individuals, count, step):
            return super().entrants(individuals, count, step)[:1]

    assert pressure(Uniform(), (1, 1)).win_probability == pytest.approx([0.5, 0.5], abs=0.04)


def test_a_scheme_that_returns_nonsense_is_named():
    @attrs.frozen
    class Outside(Selection):
        def select(self, population, ranks, count, step):
            return np.full(count, -1)

    with pytest.raises(BudwoodError, match="'outside'"):
        pressure(Outside(), (1, 1))


def test_duplicates(budwood):
    command = ("selection", "duplicates", "--size", 7, "--population", 200)
    found = budwood(*command, "--json").json()
    assert found["probability"] == pytest.approx(0.1007158655)
    assert found["simulation"]["probability"] == pytest.approx(0.1007, abs=0.01)
    assert found["least_population"] == {"0.9": 202, "0.95": 412, "0.99": 2092}
    assert "2,092" in budwood(*command).out


def test_takeover_is_simulated_as_the_chain_predicts(budwood):
    command = ("selection", "takeover", "--scheme", "standard:size=2", "--population", 100)
    found = budwood(*command, "--json").json()
    assert (found["probability"], found["generations"]) == pytest.approx((0.7988, 9.63), rel=1e-3)
    assert found["simulation"]["probability"] == pytest.approx(0.7988, abs=0.06)
    assert found["simulation"]["generations"] == pytest.approx(9.63, abs=0.4)
    assert "8.847" in budwood(*command, "--trials", 2).out


def test_a_covering_scheme_never_loses_the_best_and_drift_stays_undecided():
    assert takeovers("unbiased:size=2", 30, trials=20)[:3] == (20, 0, 0)
    assert takeovers("unbiased:size=1", 30, trials=2, generations=5)[:3] == (0, 0, 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("pressure", "exactly one of"),
        ("pressure --classes 1,2 --population 3", "exactly one of"),
        ("pressure --classes 4,x", "4,3,2,1"),
        ("pressure --classes 4,0", "at least 1"),
        ("pressure --classes 4,99999999999", "10,000,000"),
        ("pressure --population 0", "population"),
        ("pressure --population 99999999999", "10,000,000"),
        ("pressure --population 5 --tournaments 0", "tournaments"),
        ("pressure --population 5 --trials 0", "trials"),
        ("pressure --population 3 --scheme no-replacement:size=4", "size=4"),
        ("pressure --population 5 --scheme standrad", "'standard'"),
        ("pressure --distribution quadratc", "'quadratic'"),
        ("pressure --population 5 --plot plot.txt", ".png"),
        ("pressure --population 5 --trials 2 --plot no/such/folder.png", "Cannot write"),
        ("pressure --population 30000 --scheme epsilon-lexicase", "20,000"),
        ("duplicates --size 0", "size"),
        ("duplicates --confidence 1", "confidence"),
        ("takeover --population 1", "population"),
    ],
)
def test_a_mistake_exits_with_its_cause(budwood, arguments, cause):
    outcome = budwood("selection", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


def test_a_missing_extra_is_named(budwood, monkeypatch):
    monkeypatch.setattr(plots, "find_spec", lambda name: None)
    monkeypatch.delitem(installed().versions, "budwood-validation")
    assert "matplotlib" in budwood(*PRESSURE, "--population", 5, "--plot", "a.png").err
    assert "budwood-validation" in budwood("reproduce", "tournament-schemes").err


def test_the_sampling_reproduction(budwood, tmp_path):
    command = ("reproduce", "tournament-sampling", "--runs", 20, "--out", tmp_path / "new")
    found = budwood(*command, "--json").json()
    assert (len(found["loss_of_diversity"]), len(found["gathercole"])) == (48, 9)
    for cell in found["loss_of_diversity"]:
        assert abs(cell["exact"] - cell["simulated"]) < 5 * cell["standard_error"]
    with (tmp_path / "new" / "gathercole.csv").open() as file:
        assert float(next(csv.DictReader(file))["never selected"]) == pytest.approx(0.4290445299)
    assert "<img" in (tmp_path / "new" / "report.html").read_text("utf-8")


def test_the_schemes_reproduction(budwood, tmp_path):
    command = ("reproduce", "tournament-schemes", "--runs", 1, "--generations", 2, "--jobs", 1)
    rows = budwood(*command, "--out", tmp_path, "--json").json()["results"]
    assert len({(row["problem"], row["size"], row["scheme"]) for row in rows}) == 36
    assert {(row["problem"], row["runs"]) for row in rows} == {
        *(("parity", 1), ("regression", 1), ("classification", 3))
    }
    for standard, other in zip(rows[::4], rows[3::4], strict=True):
        assert other["difference"] == pytest.approx(other["mean"] - standard["mean"])
    assert (tmp_path / "differences.png").stat().st_size
    assert "'parity'" in budwood(*command, "--problem", "party").err
