"""Cells, rows and columns that would mislead a fit: each is mended, named or refused."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from budwood_tabular import FormulaClassifier, FormulaRegressor, save_model

QUICK = {"population": 50, "generations": 5, "random_state": 0}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def plane(rng):
    frame = pd.DataFrame(rng.uniform(1, 9, (300, 2)).round(2), columns=["a", "b"])
    return frame.assign(y=(3 * frame.a + 5 * frame.b + rng.normal(0, 0.1, 300)).round(2))


@pytest.fixture
def fit(budwood, tmp_path):
    def run(table, *flags):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / "fit.csv").write_text(text)
        quick = "--population", 50, "--generations", 5, "--seed", 0, "--json"
        return budwood("fit", tmp_path / "fit.csv", *quick, "--out", tmp_path / "m.json", *flags)

    return run


@pytest.fixture
def predict(budwood, tmp_path):
    def run(text):
        (tmp_path / "new.csv").write_text(text)
        return budwood("predict", tmp_path / "m.json", tmp_path / "new.csv")

    return run


def test_a_total_with_no_label_is_left_out(plane, fit):
    outcome = fit(pd.concat([plane, plane.sum().to_frame().T])).json()
    assert outcome["fitted_rows"] + outcome["test_rows"] == 300


def test_a_typo_is_found_in_a_small_table_a_sparse_column_and_a_heavy_tail(plane, rng, fit):
    flags = np.append(np.arange(299) < 25, 1e7)
    amounts = np.append(rng.lognormal(8, 2, 299), 99999999)
    small = plane[:12].assign(y=[*plane.y[:11], 123456])
    for table in (small, plane.assign(a=flags), plane.assign(y=amounts)):
        assert f"in row {len(table)}, where the rest" in fit(table).err


def test_typos_that_cannot_be_spared_are_still_named(plane):
    X = plane[["a", "b"]].assign(a=[*plane.a[:299], 1e9])
    with pytest.warns(UserWarning, match="Kept 1 row.* in row 300"):
        found = FormulaClassifier(**QUICK).fit(X, np.arange(300) == 299)
    assert len(found.classes_) == 2


@pytest.mark.parametrize(
    "count",
    [
        np.arange(3000, 0, -10),
        np.cumsum(np.random.default_rng(0).geometric(0.5, 300)),
        np.where(np.arange(300) == 17, np.nan, np.arange(300)),
    ],
)
def test_any_count_of_sorted_rows_is_left_out(count, plane, rng, fit):
    table = pd.DataFrame({"line": count, "a": plane.a, "y": np.sort(rng.normal(size=300))})
    assert fit(table).json()["columns"] == ["a"]


def test_a_running_total_keeps_its_day(plane, rng, fit):
    table = pd.DataFrame({"day": range(300), "a": plane.a, "km": rng.exponential(40, 300).cumsum()})
    assert fit(table).json()["test"]["formula"]["r2"] > 0.99


def test_a_count_does_not_hide_copies(rng, fit):
    table = pd.DataFrame(rng.normal(size=(25, 6)).repeat(12, axis=0), columns=list("abcdey"))
    table.insert(0, "entry", range(300))
    assert "275 row(s) repeat another" in fit(table).err


def test_common_labels_that_differ_in_case_are_pointed_out(plane, rng, fit):
    genes = rng.choice(["AA", "aa", "Bb"], 300)
    assert "'AA' and 'aa' count as one label" in fit(plane.assign(a=genes)).err


def test_a_respelling_that_is_not_matched_is_counted(plane, rng, fit, predict):
    codes = rng.choice([2134, 1000, 1000], 300)
    fit(plane.assign(a=codes, y=plane.y + 100 * (codes == 2134)), "--text", "a")
    assert "never seen in training in 1 row(s), first '02134'" in predict("a,b\n02134,2\n").err


def test_a_cut_off_line_or_the_first_one_cannot_swallow_rows(plane, fit):
    header, *lines = plane.assign(note="x").to_csv(index=False).splitlines()
    cut_off = [header, *lines[:119], '"1.5,2', *lines[120:]]
    headless = [lines[0][:-1] + '"12 inch', *lines[1:150], lines[150][:-1] + '14"', *lines[151:]]
    for text, line in ((cut_off, 121), (headless, 1)):
        assert f"Line {line} of" in fit("\n".join(text), "--target", 3).err


@pytest.mark.parametrize("place", [0, 2])
def test_a_cell_may_hold_lines_with_commas(place, plane, fit):
    plane.insert(place, "note", ["Called Tom, no reply\nTry Mon, Tue, or Wed", *["ok"] * 299])
    assert fit(plane[::-1]).json()["rows"] == 300


def test_a_record_that_starts_with_a_hash_gets_its_line(plane, fit, predict):
    fit(plane)
    orders = "".join(f"#{n},{n},2\n" for n in range(1, 30))
    assert len(predict(f"order,a,b\n{orders}#30,pending,2\n").out.splitlines()) == 31
    rows = "3,2\n" * 30
    assert len(predict(f"a,b\n{rows}#####,2\n#4,2\n# a, b\n").out.splitlines()) == 32


def test_a_named_limit_is_not_the_median(plane, fit):
    outcome = fit(plane.assign(a=plane.a.astype(str).mask(plane.a < 1.5, "<LOD"))).json()
    assert "if known" not in outcome["formula"]
    assert outcome["test"]["formula"]["r2"] > 0.999


def test_what_could_be_read_two_ways_is_refused(plane, fit):
    kilometres = [f"{n:,}".replace(",", ".") for n in range(300, 3300, 10)]
    thousands = pd.DataFrame({"km": kilometres, "y": range(300)}).to_csv(index=False, sep=";")
    per_cents = plane.assign(a=[f"{a}{'%' * bool(n % 10)}" for n, a in enumerate(plane.a)])
    joined = plane.to_csv(index=False) + plane[["b", "a", "y"]].to_csv(index=False)
    for table, cause in ((thousands, "--decimal"), (per_cents, "lack the sign"), (joined, "order")):
        outcome = fit(table)
        assert (outcome.status, cause in outcome.err) == (2, True)


def test_the_estimator_keeps_numbers_that_a_question_mark_made_text(plane):
    X = plane[["a", "b"]].assign(a=["?", *map(str, plane.a[1:])])
    assert FormulaRegressor(**QUICK).fit(X, plane.y).score(X[1:], plane.y[1:]) > 0.99
    with pytest.raises(ValueError, match="'a' should hold numbers, but holds text such as 'tbd'"):
        FormulaRegressor(**QUICK).fit(X.replace("?", "tbd"), plane.y)


def test_a_loss_that_flattens_out_still_finds_the_plane(plane):
    def welsch(prediction, target):
        return 1 - np.exp(-((prediction - target) ** 2))

    def outside_a_band(prediction, target):
        return 0.0 if abs(prediction - target) < 1 else 1.0

    for loss in (welsch, outside_a_band):
        found = FormulaRegressor(loss=loss, **QUICK).fit(plane[["a", "b"]], plane.y)
        assert found.score(plane[["a", "b"]], plane.y) > 0.99


def test_saving_says_if_the_model_needs_a_plugin(plane, tmp_path):
    def nearest(a):
        return float(round(a))

    model = FormulaRegressor(primitives=["add", nearest], **QUICK).fit(
        plane[["a"]], plane.a.round()
    )
    with pytest.warns(UserWarning, match="No formula can state nearest"):
        save_model(model.model_, tmp_path / "m.json")


def test_sql_gives_no_number_for_text_that_it_cannot_read(plane):
    model = FormulaRegressor(**QUICK).fit(plane[["a", "b"]], plane.y)
    with closing(sqlite3.connect(":memory:")) as database:
        cells = ["$8", "2,9", "<2", "-", "\u00a08", "8"]
        pd.DataFrame({"a": cells, "b": 2}).to_sql("data", database)
        found = pd.read_sql(model.export("sql"), database).prediction
    np.testing.assert_allclose(found, [np.nan] * 4 + [34, 34], atol=0.1)
