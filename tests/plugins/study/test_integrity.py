"""A study counts only the runs that it planned, keeps them, and lets no copy of a row leak."""

import json
import os

import numpy as np
import pytest

from budwood import BudwoodError
from budwood_study import Results, Study
from support import ROOT

SMALL = {"population": 10, "generations": 2}
TABLE = {"copies": str(ROOT / "tests/fixtures/table-1.csv")}  # Its last six rows repeat the first.


@pytest.fixture
def study():
    arms = {"two": {"selection": "standard:size=2"}, "five": {"selection": "standard:size=5"}}
    return Study(problems=["parity:bits=3"], recipe=SMALL, arms=arms, repeats=2, seed=1)


@pytest.mark.parametrize(
    "change",
    [{"repeat": 7}, {"seed": 5}, {"arm": "five"}, {"arm": "six"}, {"loss": -1}, {"size": "x"}],
)
def test_a_line_that_the_design_does_not_account_for_is_named(change, study, tmp_path):
    study.run(tmp_path)
    first = json.loads((tmp_path / "runs.jsonl").read_text().splitlines()[0])
    with (tmp_path / "runs.jsonl").open("a") as file:
        print(json.dumps(first | change), file=file)
    for use in (Results.open, study.run):
        with pytest.raises(BudwoodError, match="Line 5"):
            use(tmp_path)


def test_a_copied_line_counts_once(study, tmp_path):
    study.run(tmp_path)
    (tmp_path / "runs.jsonl").write_text(2 * (tmp_path / "runs.jsonl").read_text())
    assert len(study.run(tmp_path).runs) == 4


def test_each_run_is_flushed_to_the_disk(study, tmp_path, monkeypatch):
    runs, lines_when_flushed = tmp_path / "runs.jsonl", set()
    monkeypatch.setattr(
        os,
        "fsync",
        lambda _: lines_when_flushed.add(runs.exists() and runs.read_text().count("\n")),
    )
    study.run(tmp_path)
    assert lines_when_flushed >= {1, 2, 3, 4}


def parted_copies(result, test):
    sides = np.zeros(66)
    sides[test], sides[result.run.held_out_rows] = 1, 2
    return np.count_nonzero(sides[:6] != sides[60:])


def on_copies(**settings):
    recipe = SMALL | {"best_of_run": "validation"} | settings
    return Study(
        tables=TABLE, recipe=recipe, folds=3, repeats=1, seed=0, metrics={"parted": parted_copies}
    )


def test_no_fold_and_no_validation_set_parts_the_copies_of_a_row():
    assert not any(run.metrics["parted"] for run in on_copies().run().check().runs)


def test_a_folder_that_began_by_parting_copies_is_finished_so(tmp_path):
    whole = on_copies(split_copies=True).run(tmp_path).check()
    (tmp_path / "runs.jsonl").write_text((tmp_path / "runs.jsonl").read_text().splitlines(True)[0])
    resumed = on_copies().run(tmp_path)
    assert [run.program for run in resumed.runs] == [run.program for run in whole.runs]
    assert all(run.metrics["parted"] for run in resumed.runs)
