import csv
import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from scipy import stats

from budwood import installed
from budwood_vector.reproduction import tables
from budwood_vector.reproduction.cells import Cell, Finding
from budwood_vector.reproduction.claims import verdicts_on
from budwood_vector.reproduction.paper import CONFIGURATIONS, EFFORT, SIZE, TEST
from support import shared

COMMAND = "reproduce", "validation-parsimony"
QUICK = "--repeats", 1, "--population", 40, "--generations", 4, "--jobs", 1


def numbers(rows=60):
    values = np.random.default_rng(0).integers(1, 10, (rows, 3))
    return [(*row, int(row.sum() > 15)) for row in values]


@pytest.fixture
def folder(tmp_path):
    for name in ("pid", "mine"):
        with (tmp_path / f"{name}.csv").open("w") as file:
            csv.writer(file).writerows([("a", "b", "c", "class"), *numbers()])
    return tmp_path


def test_the_cells_summarise_the_stored_runs(budwood, folder):
    out = folder / "out"
    found = budwood(*COMMAND, "--data", folder, *QUICK, "--out", out, "--json").json()
    runs = [json.loads(line) for line in (out / "runs.jsonl").read_text().splitlines()]

    def values(arm, metric):
        return [run[metric] for run in runs if run["arm"] == arm]

    assert [(c["set"], c["configuration"], c["runs"]) for c in found["cells"]] == [
        ("pid", name, 10) for name in CONFIGURATIONS
    ]
    metrics = {"train_error": "loss", "test_error": "test_loss", "size": "size", "effort": "effort"}
    for cell in found["cells"]:
        for key, metric in metrics.items():
            assert cell[key] == pytest.approx(np.mean(values(cell["configuration"], metric)))
    baseline, *_, both = found["cells"]
    assert (baseline["validation_error"], baseline["p"]["size"]) == (None, None)
    assert (both["paper"]["test_error"], both["paper"]["effort"]) == pytest.approx((0.251, 2.46e9))
    test = stats.ttest_ind(values("both", "effort"), values("baseline", "effort"))
    assert both["p"]["effort"] == pytest.approx(test.pvalue)
    assert len(found["claims"]) == 4

    again = budwood(*COMMAND, "--data", folder, *QUICK, "--out", out)
    assert "40 of the 40 runs already" in again.err
    assert f"{100 * both['test_error']:.1f} (" in again.out
    assert "[25.1]" in (out / "paper.html").read_text()
    assert all((out / f"figure-{n}.png").read_bytes().startswith(b"\x89PNG") for n in (1, 2))


def test_a_table_that_the_paper_lacks_is_run_without_its_figures(budwood, folder):
    found = budwood(*COMMAND, "--data", folder, "--sets", "mine", *QUICK, "--json").json()
    assert set(found["cells"][0]["paper"].values()) == {None}
    assert found["claims"][3]["verdict"] == "not made of these sets"


def test_the_presets_come_near_the_paper_on_a_real_table(budwood):
    data = shared("benchmarks/bcw.csv").parent
    flags = "--sets", "bcw", "--repeats", 1, "--population", 300, "--generations", 15, "--jobs", 1
    for cell in budwood(*COMMAND, "--data", data, *flags, "--json").json()["cells"]:
        assert cell["test_error"] == pytest.approx(cell["paper"]["test_error"], abs=0.02)


def row_of(name, errors, sizes, spreads):
    def finding(means, index, spread=1.0):
        values, ratio = means[index] + spread * np.linspace(-1, 1, 9), means[index] / means[0]
        return Finding(values, None, *((ratio, 0.5 if ratio == 1 else 0.01) if index else ()))

    return [
        Cell(name, configuration, 9, {TEST: finding(errors, i, spreads[i])} | shrunk)
        for i, configuration in enumerate(CONFIGURATIONS)
        for shrunk in [dict.fromkeys((SIZE, EFFORT), finding(sizes, i))]
    ]


def test_a_verdict_names_the_sets_on_which_a_claim_fails():
    cells = [
        *row_of("bcw", errors=[5, 5, 4, 5], sizes=[90, 50, 40, 20], spreads=[2, 2, 2, 1]),
        *row_of("ger", errors=[5, 6, 5, 5], sizes=[90, 50, 10, 20], spreads=[2, 2, 2, 2]),
        *row_of("ion", errors=[5, 5, 5, 5], sizes=[90, 90, 95, 90], spreads=[2, 2, 2, 3]),
    ]
    assert [verdict.verdict for verdict in verdicts_on(cells)] == [
        "holds on bcw, ion, but not on ger",
        "holds on bcw, but not on ger, ion",
        "holds on bcw, ger, but not on ion",
        "holds on bcw, but not on ger",
    ]


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on the loopback interface, with made-up files in UCI's formats, and their hashes."""
    import pooch

    texts = {
        "bcw": [
            f"1000{i},{a},{b if i else '?'},{c},{2 + 2 * y}"
            for i, (a, b, c, y) in enumerate(numbers())
        ],
        "cmc": ["24,2,1", "45,1,2", "43,2,3"],
        "ger": ["   1   6   1 ", "   2  48   2 "],
        "ion": ["1,-0.05,g", "0,0.9,b"],
        "spa": ["0,3.756,1", "0.21,5.1,0"],
    }
    for name, lines in texts.items():
        source, content = tables.SOURCES[name], "\r\n".join([*lines, ""]).encode()
        (tmp_path / source.path).parent.mkdir(parents=True)
        (tmp_path / source.path).write_bytes(content)
        digest = hashlib.sha256(content).hexdigest()
        monkeypatch.setitem(tables.SOURCES, name, source._replace(sha256=digest))
    monkeypatch.setattr(pooch, "os_cache", lambda project: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_five_tables_are_downloaded_once_and_converted(mirror, tmp_path):
    files = tables.downloaded([], mirror)
    lines = {name: path.read_text().splitlines() for name, path in files.items()}
    assert lines.pop("bcw")[:2] == ["x1,x2,x3,class", "8,,5,malignant"]
    assert lines == {
        "cmc": ["x1,x2,class", "24,2,no_use", "45,1,use", "43,2,use"],
        "ger": ["x1,x2,class", "1,6,good", "2,48,bad"],
        "ion": ["x1,x2,class", "1,-0.05,good", "0,0.9,bad"],
        "spa": ["x1,x2,class", "0,3.756,spam", "0.21,5.1,nonspam"],
    }
    for source in tables.SOURCES.values():
        (tmp_path / source.path).unlink()
    assert tables.downloaded([], mirror) == files


def test_without_a_folder_the_command_downloads(budwood, mirror):
    found = budwood(*COMMAND, "--uci-url", mirror, "--sets", "bcw", *QUICK, "--json").json()
    assert [cell["set"] for cell in found["cells"]] == ["bcw"] * 4


@pytest.mark.parametrize(
    ("name", "message"),
    [("ion", "SHA256"), ("spa", "404"), ("pid", "withdrawn"), ("bwc", "Did you mean 'bcw'")],
)
def test_a_download_that_cannot_work_is_explained(name, message, budwood, mirror, tmp_path):
    (tmp_path / tables.SOURCES["ion"].path).write_text("changed")
    (tmp_path / tables.SOURCES["spa"].path).unlink()
    refused = budwood(*COMMAND, "--uci-url", mirror, "--sets", name)
    assert (refused.status, message in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--sets", "ion"), "ion.csv"),
        (("--repeats", 0), "repeats must be"),
        (("--tournament-size", 0), "must be at least 1"),
        (("--data", "nowhere"), "has none of bcw.csv"),
    ],
)
def test_mistakes_are_refused_before_any_run(flags, message, budwood, folder):
    refused = budwood(*COMMAND, "--data", folder, *flags)
    assert (refused.status, message in refused.err) == (2, True)


def test_a_missing_package_is_named(budwood, folder, monkeypatch):
    monkeypatch.delitem(installed().versions, "budwood-tabular")
    refused = budwood(*COMMAND, "--data", folder)
    assert (refused.status, "budwood-tabular" in refused.err) == (2, True)
