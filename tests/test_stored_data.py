"""What each release wrote still opens, predicts as it did, and can be gone on from."""

import shutil

import numpy as np
import pytest

from budwood_study import Results
from support import ROOT

FIXTURES = ROOT / "tests/fixtures"
NEW_ROWS = "a,b,side,y\n2,1,north,9\n0,0,south,30\n-4,50,west,12\n,1,,20\n900,-7,North,1\n"


@pytest.fixture(autouse=True)
def among_copies(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "copies"))


@pytest.mark.parametrize(
    ("model", "last_column"),
    [
        ("sums", [12.837944373768956, 21.344, 21.344, 19.07392146246735, 3091.166524054594]),
        (
            "vectors",
            [0.8679950172362098, 1.0, 0.39579337541171605, 0.6991107319104856, 0.3196967795729488],
        ),
    ],
)
def test_a_model_predicts_as_it_did(model, last_column, budwood, tmp_path):
    (tmp_path / "new.csv").write_text(NEW_ROWS)
    lines = budwood("predict", f"model-1-{model}.json", tmp_path / "new.csv").out.splitlines()
    found = [float(line.split(",")[-1]) for line in lines[1:]]
    np.testing.assert_allclose(found, last_column, rtol=1e-14)


def test_a_model_of_format_2_predicts_what_its_formula_says(budwood, tmp_path):
    (tmp_path / "new.csv").write_text(NEW_ROWS)
    lines = budwood("predict", "model-2.json", tmp_path / "new.csv").out.splitlines()
    a, b = np.clip([2, 0, -4, 5.43, 900], 1, 9), np.clip([1, 0, 50, 1, -7], -3, 3)
    side = np.array([-0.97, -0.45, 0.48, 0, -0.97])
    expected = 2.059 * a * side + 2.968 * a + 2.986 * np.maximum(b, 0) ** 2 + 20.08
    np.testing.assert_allclose([float(line) for line in lines[1:]], expected, rtol=1e-14)


@pytest.mark.parametrize(("kind", "flags"), [("sums", []), ("vectors", ["--target", "side"])])
def test_a_checkpoint_of_a_table_is_gone_on_from(kind, flags, budwood):
    resuming = "--resume", f"checkpoint-1-{kind}.npz", "--generations", 9
    outcome = budwood("fit", "table-1.csv", *flags, *resuming, "--json").json()
    assert (outcome["generations"], outcome["fitted_rows"]) == (9, 53)


def test_a_study_is_reported_on(budwood):
    assert len(Results.open("study-1").runs) == 4
    assert budwood("study", "study-1").status == 0
