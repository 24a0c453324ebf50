import base64
import copy
import csv
import math
import re
import shutil

import attrs
import numpy as np
import polars as pl
import pytest
from matplotlib.image import imread

import browser
from budwood import Command, Problem, hookimpl, installed
from budwood_study import Report, Results
from plugins.study.probes import Fuse, bits_study

SIZES = """
problems = ["quartic", "parity:bits=4"]
repeats = 30
seed = 1
[recipe]
population = 40
generations = 6
[grid]
selection.size = [1, 7]
"""

TABLE = """
tables = ["data/line.csv"]
folds = 5
repeats = 1
recipe = {preset = "classic", population = 20, generations = 2}
grid.selection.size = [2, 4]
"""


@pytest.fixture
def offer(monkeypatch):
    """Installs some hooks for the length of a test."""
    registry = installed()
    monkeypatch.setattr(registry, "_offers", copy.deepcopy(registry._offers))
    monkeypatch.setattr(registry, "versions", dict(registry.versions))
    return lambda **hooks: registry.add(type("Plugin", (), hooks), "a-plugin")


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def test_a_short_file_gives_a_report_that_a_browser_shows(budwood, tmp_path):
    study, out = written(tmp_path / "sizes.toml", SIZES), tmp_path / "out"
    data = budwood("study", study, "--out", out, "--jobs", 1, "--json").json()
    assert (data["planned"], data["finished"], data["failures"]) == (120, 120, [])

    runs = pl.read_csv(out / "runs.csv").filter(problem="parity:bits=4")
    weak, strong = (runs.filter(arm=arm)["loss"].to_numpy() for arm in ("size=1", "size=7"))
    assert data["cells"][3]["metrics"]["loss"]["deviation"] == pytest.approx(strong.std(ddof=1))
    assert data["comparisons"][1]["difference"] == pytest.approx((strong - weak).mean())
    assert [comparison["verdict"] for comparison in data["comparisons"]] == ["better"] * 2
    assert pl.read_csv(out / "comparisons.csv").to_dicts() == data["comparisons"]

    dom = browser.dom_of(out / "report.html")
    assert dom.count("<td>better</td>") == 2
    sources = re.findall(r'(?:src|href)="([^"]*)"', dom)
    assert [source.partition(",")[0] for source in sources] == ["data:image/svg+xml;base64"] * 4
    pixels = imread(browser.screenshot(out / "report.html", tmp_path / "page.png"))[..., :3]
    for colour in ((0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)):  # each arm's line was drawn
        assert (np.abs(pixels * 255 - colour).max(axis=2) < 8).sum() > 200


def test_a_table_is_found_beside_the_file_and_known_by_its_content(budwood, tmp_path):
    rows = "x,y\n" + "".join(f"{x},{x * x + 0.5}\n" for x in range(30))
    written(tmp_path / "here/data/line.csv", rows)
    written(tmp_path / "here/study.toml", TABLE)
    options = ("--out", tmp_path / "out", "--jobs", 1, "--json")
    first = budwood("study", tmp_path / "here/study.toml", *options).json()
    assert first["comparisons"][0]["metric"] == "test_loss"

    shutil.move(tmp_path / "here", tmp_path / "there")
    again = budwood("study", tmp_path / "there/study.toml", *options)
    assert again.json() == first
    assert "10 of the 10 runs already" in again.err

    written(tmp_path / "there/data/line.csv", rows.replace("9.5", "9.6"))
    changed = budwood("study", tmp_path / "there/study.toml", *options)
    assert changed.status == 2
    assert "holds a different study" in changed.err


def test_failed_runs_show_in_the_status_and_the_report(budwood, offer, tmp_path):
    offer(budwood_observers=hookimpl(lambda: [Fuse]))
    text = SIZES.replace("[recipe]", f"[recipe]\nobservers = 'fuse:path={tmp_path}'")
    study = written(tmp_path / "s.toml", text.replace("30", "4").replace(', "parity:bits=4"', ""))
    done = budwood("study", study, "--out", tmp_path / "out", "--jobs", 1)
    assert done.status == 1
    assert "of 8 runs failed" in done.out
    assert "too few runs" in done.out
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "of 8 runs failed" in page
    assert "RuntimeError: &lt;b&gt;blown" in page
    assert budwood("study", tmp_path / "out")[:2] == (1, done.out)


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        ("problems = [", (), "is not a study"),
        ("repeets = 3", (), "Did you mean 'repeats'"),
        ("population = 3", (), "belongs under [recipe]"),
        (SIZES, ("--jobs", 0), "jobs must be a whole number"),
        (SIZES, ("--seed", -1), "seed must be"),
    ],
)
def test_a_mistake_is_one_message(text, flags, words, budwood, tmp_path):
    done = budwood("study", written(tmp_path / "s.toml", text), "--out", tmp_path / "out", *flags)
    assert (done.status, done.out) == (2, "")
    assert words in done.err
    assert not (tmp_path / "out").exists()


def test_labels_stay_text_and_an_infinite_loss_is_owned_up_to(tmp_path):
    labels = ["<script>alert(1)</script>", "=1+1", r"$\nonsense$", "_größe"]
    arms, problems = {label: {} for label in labels}, {"<b>": Problem()}
    results = bits_study(problems=problems, grid=None, arms=arms, name="</title><i>").run()
    *runs, last = results.runs
    runs.append(attrs.evolve(last, metrics={**last.metrics, "loss": math.inf}))
    report = Report(Results(results.design, runs, []))
    page = report.write(tmp_path).read_text("utf-8")
    assert not re.search("<(script|b|i)>", page)
    pictures = [base64.b64decode(data).decode() for data in re.findall('base64,([^"]*)', page)]
    assert [r"$\nonsense$" in svg and "_größe" in svg for svg in pictures] == [True, True]
    with (tmp_path / "runs.csv").open(encoding="utf-8", newline="") as file:
        assert "'=1+1" in {row["arm"] for row in csv.DictReader(file)}
    assert report.comparisons[-1].verdict == "some values are not finite"
    assert "not finite: 1." in page


def test_reproduce_lists_and_runs_what_plugins_offer(budwood, offer):
    def run(sides: int = 6):
        """Roll a die."""
        print(sides)

    offer(budwood_studies=hookimpl(lambda: [Command("dice", run)]))
    listed = budwood("reproduce")
    assert listed.status == 0
    assert re.search(r"dice +Roll a die\.", listed.out)
    assert budwood("reproduce", "dice", "--sides", 8)[:2] == (0, "8\n")
    assert budwood("reproduce", "dyce").status == 2
