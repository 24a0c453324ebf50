import json
import shutil

import pandas as pd
import polars as pl
import pytest

from budwood import BudwoodError
from budwood_study import Report, Results, Study
from plugins.study.probes import BITS, Diary, Fuse, bits_study, figures_of, logged
from support import ROOT


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_folder_cut_off_anywhere_resumes_to_the_same_figures(tmp_path):
    diary, runs = tmp_path / "diary", tmp_path / "out" / "runs.jsonl"
    study = bits_study(recipe=BITS | {"observers": [Diary(str(diary))]}, repeats=2)
    unbroken = figures_of(study.run(runs.parent))
    whole = runs.read_bytes()
    end = whole.index(b"\n")
    for cut in (0, 1, end, end + 1, end + 2, len(whole) // 2, len(whole) - 1, len(whole)):
        runs.write_bytes(whole[:cut])
        diary.write_text("")
        assert figures_of(study.run(runs.parent)) == unbroken
        assert figures_of(Results.open(runs.parent)) == unbroken
        assert len(logged(diary)) == 4 - whole[:cut].count(b"\n")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"seed": 1}, "seed is 0 there and 1 here"),
        ({"repeats": 7}, "repeats"),
        ({"recipe": BITS | {"population": 13}}, "population is 12 there and 13 here"),
        ({"grid": {"variation.rate": [0.04]}}, "rate=0.5"),
    ],
)
def test_another_study_is_refused_and_changes_nothing(settings, words, tmp_path):
    bits_study().run(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(BudwoodError, match=f"holds a different study: .*{words}"):
        bits_study(**settings).run(tmp_path)
    assert contents(tmp_path) == before


def test_the_analysis_may_change_without_a_new_run(tmp_path):
    bits_study().run(tmp_path)
    before = contents(tmp_path)["runs.jsonl"]
    bits_study(baseline="rate=0.5", compare="size", name="Again").run(tmp_path)
    assert contents(tmp_path)["runs.jsonl"] == before
    assert Report(Results.open(tmp_path)).comparisons[0].arm == "rate=0.04"


@pytest.mark.parametrize("name", ["report.html", "study.json", "runs.jsonl"])
def test_a_strangers_file_is_not_overwritten(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(BudwoodError, match=name):
        bits_study().run(tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_one_process_at_a_time(tmp_path):
    def intrude(result, rows):
        bits_study(repeats=1, metrics={"m": lambda *_: 0}).run(tmp_path)

    results = bits_study(repeats=1, metrics={"m": intrude}).run(tmp_path)
    assert "Another process is running" in results.failures[0].error


def test_a_damaged_line_and_a_newer_format_are_named(tmp_path):
    bits_study(repeats=1).run(tmp_path)
    with (tmp_path / "runs.jsonl").open("a") as file:
        file.write("{}\n")
    with pytest.raises(BudwoodError, match=r"Line 3 of .* is damaged"):
        bits_study(repeats=1).run(tmp_path)
    (tmp_path / "study.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(BudwoodError, match="format 2"):
        Results.open(tmp_path)


def test_a_run_that_raises_is_recorded_and_tried_again_next_time(tmp_path):
    fuse, out = tmp_path / "fuse", tmp_path / "out"
    fuse.touch()
    study = bits_study(recipe=BITS | {"observers": [Fuse(str(fuse))]}, shared_seeds=False)
    study.run(out)
    results = Results.open(out)
    assert {run.seed % 2 for run in results.runs} == {0}
    assert {failure.error for failure in results.failures} == {"RuntimeError: <b>blown</b>"}
    assert len(results.runs) + len(results.failures) == 12
    a, b = ({run.repeat for run in results.cell("bits", arm)} for arm in results.arms)
    assert Report(results).comparisons[0].pairs == len(a & b) < max(len(a), len(b))
    with pytest.raises(BudwoodError, match="of 12 runs failed"):
        results.check()
    fuse.unlink()
    study.run(out)
    assert figures_of(Results.open(out).check()) == figures_of(study.run())


def test_polars_and_pandas_read_the_runs_of_unlike_recipes(tmp_path):
    arms = {"a": {}, "b": {"primitives": "add,constant", "max_evaluations": 30}}
    recipe = {"population": 20, "generations": 2}
    results = Study(problems=["quartic"], recipe=recipe, arms=arms, repeats=60).run(tmp_path)
    for frame in (
        pl.read_ndjson(tmp_path / "runs.jsonl"),
        pd.read_json(tmp_path / "runs.jsonl", lines=True),
    ):
        assert sorted(frame["seed"]) == sorted(run.seed for run in results.runs)
        assert frame["loss"].sum() == pytest.approx(sum(r.metrics["loss"] for r in results.runs))


def test_a_folder_of_the_first_format_still_opens(tmp_path):
    results = Results.open(shutil.copytree(ROOT / "tests/fixtures/study-1", tmp_path / "old"))
    assert (results.problems, results.arms) == (["quartic"], ["size=2", "size=7"])
    assert results.values("quartic", "size=7", "size").tolist() == [2, 6]
    assert results.curves("quartic", "size=2", "best_loss").shape == (2, 2)
    assert "too few runs" in Report(results).write(tmp_path / "old").read_text("utf-8")
