"""Runs the examples of each page, in order, in an empty folder.

`sh` and `python` blocks are run; the Python blocks of a page share their names. A block with a
`title="name"` is written to that file instead. `console` blocks are transcripts: they show commands
that install budwood, need a second machine or take minutes. A page that installs a plugin gets an
environment of its own.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, environment_on_top, run_in

BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
PAGES = [
    page.relative_to(ROOT).as_posix()
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if any(
        language in ("sh", "python") for language, _, _ in BLOCK.findall(page.read_text("utf-8"))
    )
]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    blocks = BLOCK.findall((ROOT / page).read_text("utf-8"))
    if any(language == "sh" and "pip install" in code for language, _, code in blocks):
        monkeypatch.setenv("PATH", str(environment_on_top(tmp_path / ".venv")), prepend=os.pathsep)
    names = {"__name__": "__main__"}
    for language, title, code in blocks:
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page, "exec"), names)
        elif language == "sh":
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


def test_the_reference_is_that_of_the_code():
    code = "import write_reference; print(write_reference.page(), end='')"
    written = run_in(ROOT / "docs", sys.executable, "-X", "utf8", "-c", code).stdout
    assert (ROOT / "docs/reference.md").read_text("utf-8") == written, "Run `nox -s docs`."


def test_the_tutorial_builds_the_example_plugin_exactly():
    blocks = BLOCK.findall((ROOT / "docs/plugin-authors.md").read_text("utf-8"))
    examples = ROOT / "docs/examples"
    files = (file for end in ("py", "toml") for file in examples.glob(f"budwood-bits/**/*.{end}"))
    assert {title: code for _, title, code in blocks if title.startswith("budwood-bits/")} == {
        file.relative_to(examples).as_posix(): file.read_text("utf-8") for file in files
    }
