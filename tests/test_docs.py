"""Runs the examples of each page, in order, in an empty folder.

`sh` and `python` blocks are run; the Python blocks of a page share their names. A block with a
`title="name"` is written to that file instead. `console` blocks are transcripts: they show commands
that install software, need a second machine or take minutes.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT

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
    names = {"__name__": "__main__"}
    for language, title, code in BLOCK.findall((ROOT / page).read_text("utf-8")):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page, "exec"), names)
        elif language == "sh":
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
