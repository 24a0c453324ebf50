"""Each command as a whole process, on tables of every shape, against a floor.

The floor of a command that reads a table is a process in which polars reads it.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measuring import header, in_new_process, row

SHAPES = {
    "tiny: 100 × 10": (100, 10),
    "usual: 700 × 10": (700, 10),
    "10,000 × 20": (10_000, 20),
    "100,000 × 20": (100_000, 20),
    "long: 1,000,000 × 20": (1_000_000, 20),
    "1,000 × 100": (1000, 100),
    "wide: 1,000 × 1,000": (1000, 1000),
    "10,000 × 20, 5 of 200 categories": (10_000, 20, 5),
    "ten classes: 5,000 × 20": (5000, 20, 0, 10),
}


def synthetic(rows, columns, texts=0, classes=2):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(columns, rows)).round(4)
    signal = X[-1] * X[-2] + np.abs(X[-3]) + X[-4] + rng.normal(0, 0.5, rows)
    labels = np.quantile(signal, np.arange(1, classes) / classes).searchsorted(signal)
    frame = pl.DataFrame(list(X), [f"c{index}" for index in range(columns)])
    coded = (
        pl.Series(f"c{i}", rng.integers(200, size=rows)).cast(pl.String) + "k" for i in range(texts)
    )
    return frame.with_columns(*coded, label=labels)


def budwood(*arguments):
    return in_new_process("-m", "budwood", *arguments)


def quickest(*arguments):
    return min(in_new_process(*arguments).seconds for _ in range(5))


def start_up():
    floor = quickest("-c", "import attrs, numpy, pluggy, typer")
    header("Start-up", "Seconds", "Times importing the core's dependencies")
    for argument in ("--help", "plugins"):
        seconds = quickest("-m", "budwood", argument)
        row(f"`budwood {argument}`", seconds, seconds / floor)


def tables(folder):
    data, model = folder / "table.csv", folder / "model.json"
    budwood("fit", "example:wine", "--generations", 2)
    header(
        "Table", "`fit`, s", "Outside the search, s", "Peak MB", "`predict`, s", "polars reading, s"
    )
    for name, shape in SHAPES.items():
        synthetic(*shape).write_csv(data)
        fit = budwood("fit", data, "--seed", 0, "--threads", 1, "--out", model, "--json")
        searched = json.loads(fit.output[fit.output.index("{\n") :])["seconds"]
        predict = budwood("predict", model, data, "--out", folder / "out.csv")
        floor = in_new_process("-c", f"import polars; polars.read_csv({str(data)!r})")
        row(
            name, fit.seconds, fit.seconds - searched, fit.megabytes, predict.seconds, floor.seconds
        )


def extras(folder):
    synthetic(700, 10).write_csv(data := folder / "table.csv")
    fit = "fit", data, "--seed", 0, "--threads", 1, "--out", folder / "model.json"
    header("On 700 × 10", "Seconds")
    row("`fit`", budwood(*fit).seconds)
    row("`fit --checkpoint`", budwood(*fit, "--checkpoint", folder / "run").seconds)
    row("`fit --report`", budwood(*fit, "--report", folder / "report.html").seconds)
    row("`export --to sql`", budwood("export", folder / "model.json", "--to", "sql").seconds)


def main():
    start_up()
    with tempfile.TemporaryDirectory() as folder:
        for part in (tables, extras):
            print()
            part(Path(folder))
