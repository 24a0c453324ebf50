"""Files as people save them give the same table as a clean one, or a message that says why not."""

import gzip
import io
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

from budwood import BudwoodError
from budwood_tabular import Table
from budwood_tabular.tables import limits
from support import shared

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "größe": RNG.normal(1500, 900, 40).round(2),
        "count": RNG.integers(-9, 9, 40),
        "town": RNG.choice(["Köln", "São Paulo", "a, b"], 40),
        "y": RNG.normal(size=40).round(3),
    }
)
CLEAN = FRAME.to_csv(index=False)
HEADER, *LINES = CLEAN.splitlines(keepends=True)
SEMICOLONS = FRAME.to_csv(index=False, sep=";", decimal=",")


@pytest.fixture
def read(tmp_path):
    def examples(content, **options):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return Table(str(tmp_path / "table"), **options).examples

    return examples


def binary(write, **options):
    write(file := io.BytesIO(), **options)
    return file.getvalue()


def formatted(pattern, **options):
    return FRAME.assign(größe=FRAME["größe"].map(pattern)).to_csv(index=False, **options)


SAME = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("ö", "o\u0308"),
    "pipes": FRAME.to_csv(index=False, sep="|"),
    "decimal commas": SEMICOLONS,
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "sep line": "sep=;\n" + SEMICOLONS,
    "runs of spaces": "".join(
        f"{a:>9} {b:>7}\t{c:>12} {d:>7}\n"
        for a, b, c, d in [list(FRAME), *FRAME.assign(town='"' + FRAME.town + '"').to_numpy()]
    ),
    "spaces after separators": FRAME.to_csv(index=False, sep=";", quoting=2).replace(";", ", "),
    "title": "Sales, by town\n\n" + CLEAN,
    "padded title": "Sales,,,\nExported,2024-01-02,,\n,,,\n" + CLEAN,
    "padded details": "# Report,,,\n# Exported: today,,,\nRows,40,,\n" + CLEAN,
    "padding after text": CLEAN.replace("Köln", "Köln\0", 1),
    "comments": "# made by hand, twice, thrice, more\n" + CLEAN,
    "units": "".join([HEADER, "cm,pieces,,EUR\n", *LINES]),
    "group names": "".join(["sizes,,others,\n", HEADER, *LINES]),
    "header again": "".join([HEADER, *LINES[:9], HEADER, *LINES[9:]]),
    "blank rows": "".join([HEADER, "\n", *LINES[:9], ",,,\n  \n", *LINES[9:], "\n\n"]),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": "".join([HEADER.replace("\n", ",\n"), *LINES]),
    "trailing separator in the rows": HEADER + "".join(LINES).replace("\n", ",\n"),
    "total": CLEAN + "Total,12,,3.5\n",
    "remark": CLEAN + "\nSource: the ledger\n",
    "row index": FRAME.to_csv(),
    "r row names": FRAME.to_csv(index_label=False),
    "thousands": formatted("{:,.2f}".format),
    "european thousands": formatted(
        lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")), sep=";", decimal=","
    ),
    "currency": formatted(lambda x: f"${x:,.2f}" if x > 0 else f"(${-x:,.2f})"),
    "typographic minus": CLEAN.replace("-", "−"),
    "case and spaces in labels": CLEAN.replace("Köln", " KÖLN", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "parquet": binary(
        lambda file: __import__("polars").from_dict(FRAME.to_dict("list")).write_parquet(file)
    ),
    "xlsx": binary(FRAME.to_excel, index=False, startrow=2, startcol=2),
    "arff": "% note\n@RELATION r\n@attribute größe real\n@attribute count integer\n"
    "@attribute town {Köln,'São Paulo','a, b'}\n@attribute y real\n@data\n"
    + "".join(f"{a},{b},'{c}',{d}\n" for a, b, c, d in FRAME.to_numpy()),
}


@pytest.mark.parametrize("variant", SAME)
def test_the_same_table_however_it_is_saved(read, variant):
    examples = read(SAME[variant])
    assert list(examples.columns) == ["größe", "count", "town"]
    town = examples.columns["town"]
    assert [town.labels[code] for code in town.codes] == FRAME.town.tolist()
    found = examples.columns["größe"], examples.columns["count"], examples.target
    np.testing.assert_array_equal(found, FRAME[["größe", "count", "y"]].to_numpy().T)


@pytest.mark.parametrize("blank", [",,\n", ",,\n,,\n"])
def test_a_large_file_reads_as_a_small_one_does(read, blank):
    rows = "1.5,a,2\n,b,3\n?,a,\n" + " " * 150 + blank
    small, large = (read("title\nx,k,y\n" + rows * n) for n in (10, 60_000))
    assert len(large) == 120_000
    np.testing.assert_array_equal(large.columns["x"][:20], small.columns["x"])
    assert large.columns["k"].labels == small.columns["k"].labels == ("a", "b")


def test_no_header(read):
    examples = read("".join(LINES), target="2")
    assert (len(examples), list(examples.columns)) == (40, ["x1", "x3", "x4"])


@pytest.mark.parametrize("cell", ["", " ", "?", "NA", "n/a", "NaN"])
def test_an_empty_cell(read, cell):
    examples = read(
        "".join([HEADER, f"{cell},1,{cell.replace('NA', '')},1\n", f"1,1,Köln,{cell}\n", *LINES])
    )
    assert (np.isnan(examples.columns["größe"][0]), examples.columns["town"].codes[0]) == (True, -1)
    assert (len(examples), examples.notes) == (41, ["Left out 1 row(s) with no value for 'y'."])


def test_a_stray_word_leaves_a_column_numeric_and_is_reported(read):
    examples = read("".join([HEADER, *LINES, "about 5,1,Köln,1\n"]))
    assert np.isnan(examples.columns["größe"]).sum() == 1
    assert "'about 5' in row 41" in examples.notes[0]


def test_labels_that_differ_in_case_or_spaces_are_one(read):
    assert read("x,y\n1,Yes\n2, yes\n3,Yes\n4,no  way\n5,no way\n6,no way\n").classes == (
        "no way",
        "Yes",
    )


def test_a_label_that_looks_mistyped_is_pointed_out(read):
    assert read(CLEAN.replace("Köln", "Koln.", 1)).notes == [
        "In 'town', 'Koln.' and 'Köln' count as different labels."
    ]


def test_ids_dates_and_free_text_are_left_out_and_a_leak_is_pointed_out(read):
    extra = FRAME.assign(
        order_id=range(40),
        day=pd.date_range("2024-01-01", periods=4).repeat(10),
        remark=[f"note {n}" for n in range(40)],
        year=range(1980, 2020),
        twice=2 * FRAME.y,
    )
    examples = read(extra.to_csv(index=False), target="y")
    assert list(examples.columns) == ["größe", "count", "town", "year", "twice"]
    assert [note.split("'")[1] for note in examples.notes] == ["order_id", "day", "remark", "twice"]
    chosen = read(
        extra.to_csv(index=False),
        target="y",
        keep=("order_id",),
        ignore=("1", "twice"),
        text=("count",),
    )
    assert (list(chosen.columns), len(chosen.columns["count"].labels) > 5) == (
        ["count", "town", "order_id", "year"],
        True,
    )


def test_options_override_each_guess(read):
    text = "a preamble that looks: like data\nЦПФЖ:y\n1,234:5\n2,500:6\n"
    options = {"separator": ":", "encoding": "cp1251", "skip_rows": 1, "task": "regression"}
    assert read(text.encode("cp1251"), decimal="comma", **options).columns["ЦПФЖ"].tolist() == [
        1.234,
        2.5,
    ]
    assert read(text.encode("cp1251"), decimal="point", **options).columns["ЦПФЖ"].tolist() == [
        1234,
        2500,
    ]
    assert list(read("2019,2020\n1,2\n3,5\n", header=True).columns) == ["2019"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        ("a;y\n1,234;1\n2,500;2\n", "--decimal"),
        ("".join([HEADER, *LINES[:5], "1,2,Köln,3,4\n", *LINES]), "Line 7"),
        (CLEAN + "1.5,2", "Line 42"),
        (CLEAN + "inf,1,Köln,1\n", "infinite number in row 41"),
        ("x,y\n1,a\n2,a\n", "one class"),
        ("y\n1\n2\n", "no column to predict"),
        ("x,y\n" + "".join(f"{n},c{n}\n" for n in range(60)), "60 classes; the limit is 50"),
        ("1," * 20_001 + "1\n", "the limit is 20,000"),
        (SAME["gzip"][:-30], "Cannot read"),
        (SAME["xlsx"][:-300], "damaged"),
        (SAME["parquet"][:-30], "damaged"),
        ("@relation r\n@attribute a real\n@data\nx,y\n", "not valid ARFF"),
        (bytes(range(256)) * 40, "not text"),
        (b"a\0" * 40, "not a table"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, content, message):
    with pytest.raises(BudwoodError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("pieces", "piece", "message"),
    [
        (limits.MOST_BYTES // 2**24 + 1, b"0" * 2**24, "1 GiB"),
        (102, (b"0," * 999 + b"0\n") * 1000, "100,000,000 cells"),
    ],
    ids=["bytes", "cells"],
)
def test_input_past_a_limit_is_refused_within_2_gb(tmp_path, pieces, piece, message):
    (tmp_path / "big.gz").write_bytes(gzip.compress(piece) * pieces)
    command = f"ulimit -v 2000000; {sys.executable} -m budwood fit big.gz"
    done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


PUBLISHED = {
    "breast-cancer-wisconsin.data": ("11", 699, "classification"),
    "horse-colic.data": ("24", 300, "classification"),
    "auto-mpg.data": ("1", 398, "regression"),
    "winequality-red.csv": ("quality", 1599, "regression"),
    "titanic-train.csv": ("Survived", 891, "classification"),
    "Telco-Customer-Churn.csv": ("Churn", 7043, "classification"),
    "wdbc-data.csv": ("diagnosis", 569, "classification"),
    "credit.g.arff": ("class", 1000, "classification"),
    "Real estate valuation data set.xlsx": ("Y house price of unit area", 414, "regression"),
    "synchronous_machine.csv": ("If", 557, "regression"),
    "contraceptive.tsv.gz": ("target", 1473, "regression"),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_file_fits_and_predicts_back(budwood, tmp_path, name):
    data, (target, rows, task) = shared(f"as-published/{name}"), PUBLISHED[name]
    quick = "--population", 50, "--generations", 10, "--seed", 0
    fitted = budwood(
        "fit", data, "--target", target, *quick, "--out", tmp_path / "m", "--json"
    ).json()
    assert (fitted["rows"], fitted["task"]) == (rows, task)
    assert len(budwood("predict", tmp_path / "m", data).out.splitlines()) == 1 + rows


def numbered(rows):
    return [f"{n * 7 % 11},{'ab'[n % 2]}\n" for n in range(rows)]


@pytest.mark.parametrize("strays", [{120: '"12 inch'}, {120: '"12 inch', 200: '3"'}, {298: '"a'}])
def test_an_unclosed_quote_is_an_error_that_names_its_line(read, strays):
    lines = [f"{n},{strays[n]}\n" if n in strays else line for n, line in enumerate(numbered(300))]
    with pytest.raises(BudwoodError, match=f"Line {min(strays) + 2} .* quote"):
        read("x,y\n" + "".join(lines))


@pytest.mark.parametrize("cell", ['"two\nlines, here"', '"' + "long, " * 40_000 + '"'], ids=len)
def test_a_quoted_cell_may_be_long_or_have_line_breaks(read, cell):
    lines = [f"{n % 5},{cell if n == 7 else 'ab'[n % 2]},{n / 7}\n" for n in range(30)]
    assert len(read("x,remark,y\n" + "".join(lines))) == 30


@pytest.mark.parametrize("again", ["x,y\n", "X,Y\n", "\ufeffx,y\n"])
def test_a_header_is_skipped_however_far_down_it_comes_again(read, again):
    half = "".join(numbered(150_000))
    examples = read("x,y\n" + half + again + half)
    assert (len(examples), examples.classes) == (300_000, ("a", "b"))


@pytest.mark.parametrize("rows", [30, 300_000])
@pytest.mark.parametrize(
    "comment", ["# checked", "# new gauge, recalibrated", '# 3" pipe,"x', "#5,a"]
)
def test_a_comment_may_stand_between_rows(read, comment, rows):
    lines = numbered(rows)
    lines[1:1] = lines[-9:-9] = [comment + "\n"]
    examples = read("x,y\n" + "".join(lines))
    assert (len(examples), examples.classes) == (rows, ("a", "b"))


def test_a_code_may_start_with_a_hash(read):
    lines = (
        f"{['#f00', '#0f0', 'none'][n % 3]},{['#N/A', n][n % 5 > 0]},{n / 7}\n" for n in range(30)
    )
    examples = read("colour,x,y\n" + "".join(lines))
    assert (len(examples), examples.columns["colour"].labels) == (30, ("#0f0", "#f00", "none"))


@pytest.mark.parametrize("write", [pd.DataFrame.to_csv, pd.DataFrame.to_parquet])
def test_na_and_none_beside_other_words_are_words(read, write):
    frame = pd.DataFrame({"garage": ["None", "Built", "NA"] * 9, "land": ["NA", "ZA", "BW"] * 9})
    examples = read(binary(partial(write, frame), index=False))
    assert (len(examples), examples.classes) == (27, ("BW", "NA", "ZA"))
    assert examples.columns["garage"].labels == ("Built", "NA", "None")


def test_declared_text_stays_text(read):
    frame = pd.DataFrame({"code": ["007", "12", "?"] * 9, "y": np.arange(27) / 2})
    assert read(binary(frame.to_parquet)).columns["code"].labels == ("007", "12", "?")


def test_a_cell_that_gives_a_bound_counts_as_that_bound(read):
    cells = [*map(str, range(1, 20)), "<0.5", "> 30", "≤0.25"]
    examples = read(
        "x,age,y\n"
        + "".join(f"{c},{['<30', '>=30'][n % 2]},{n / 3}\n" for n, c in enumerate(cells))
    )
    assert examples.columns["x"][-3:].tolist() == [0.5, 30, 0.25]
    assert "only a bound, first '<0.5' in row 20" in examples.notes[0]
    assert examples.columns["age"].labels == ("<30", ">=30")


def test_the_index_that_pandas_stores_is_no_column(read):
    examples = read(binary(FRAME.sample(frac=1, random_state=0).to_parquet))
    assert examples.layout.header == tuple(FRAME)


def test_a_duration_is_seconds(read):
    frame = pd.DataFrame({"wait": pd.to_timedelta([90, 1.5, None], "s"), "y": [1.5, 2, 3]})
    np.testing.assert_array_equal(read(binary(frame.to_parquet)).columns["wait"], [90, 1.5, np.nan])


def test_arff_as_weka_reads_it(read):
    examples = read(
        "@relation\t'a b'\n@ATTRIBUTE\tcount\tINTEGER % whole, mostly\n"
        '@attribute "it\'s" { \'a\\\'b\' , "c, d",NA}\n@attribute day date "yyyy-MM-dd"\n'
        "@attribute y numeric\n@data\n1.5\t'a\\'b'\t2020-01-02\t3\n% between\n"
        "2, \"c, d\" ,'2020-01-03',4.5 % after\n{1 NA, 2 2020-01-04, 3 7}\n?,?,?,1,{1}\n"
    )
    np.testing.assert_array_equal(examples.columns["count"], [1.5, 2, 0, np.nan])
    assert examples.columns["it's"].codes.tolist() == [0, 1, 2, -1]
    assert (examples.target.tolist(), "day" in examples.columns) == ([3, 4.5, 7, 1], False)


def test_a_hidden_sheet_is_passed_over(read):
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        FRAME.to_excel(book, sheet_name="shown", index=False)
        pd.concat([FRAME] * 3).to_excel(book, sheet_name="lookup", index=False)
        book.sheets["lookup"].sheet_state = "hidden"
    assert (len(read(file.getvalue())), len(read(file.getvalue(), sheet="lookup"))) == (40, 120)


def test_a_space_that_does_not_break_is_a_space(read):
    spaced = CLEAN.replace("São Paulo", "São\u00a0Paulo", 3).replace(",", "\u00a0,", 9)
    assert read(spaced).fingerprint() == read(CLEAN).fingerprint()


@pytest.mark.parametrize("counter", [np.arange(60), 1001 + np.arange(60), 10 * np.arange(60)])
@pytest.mark.parametrize("target", [np.sort(RNG.normal(size=60)), np.repeat(list("cab"), 20)])
def test_a_column_that_numbers_sorted_rows_is_left_out(read, counter, target):
    frame = pd.DataFrame({"specimen": counter, "x": RNG.normal(size=60), "y": target})
    examples = read(frame.to_csv(index=False))
    assert (list(examples.columns), "numbers the rows" in examples.notes[0]) == (["x"], True)


def test_a_counter_that_the_target_depends_on_is_kept(read):
    frame = pd.DataFrame({"day": np.arange(60), "x": RNG.normal(size=60)})
    assert "day" in read(frame.assign(y=np.exp(frame.day / 20)).to_csv(index=False)).columns


@pytest.mark.parametrize(
    ("name", "task"),
    [("visits", "regression"), ("class_size", "regression"), ("wineClass", "classification")],
)
def test_a_count_is_a_quantity_unless_its_name_says_otherwise(read, name, task):
    text = pd.DataFrame({"x": RNG.normal(size=100), name: np.arange(100) % 10}).to_csv(index=False)
    assert (read(text).task, read(text, task="classification").task) == (task, "classification")
