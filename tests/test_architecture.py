"""The rules of docs/architecture.md that import-linter cannot state."""

import re

import grimp

from support import ROOT

SOURCES = [*ROOT.glob("core/src/budwood"), *ROOT.glob("plugins/*/src/budwood_*")]


def test_no_module_imports_itself_even_by_way_of_its_package():
    graph = grimp.build_graph(*(folder.name for folder in SOURCES), cache_dir=None)
    up, down = graph.find_upstream_modules, graph.find_downstream_modules
    assert [module for module in graph.modules if up(module) & down(module)] == []


def test_only_jit_uses_the_insides_of_numba():
    files = (file for folder in SOURCES for file in folder.rglob("*.py"))
    insides = re.compile(r"\bnumba\.(core|extending)\b|\bllvmlite\b")
    assert {file.parent.name for file in files if insides.search(file.read_text("utf-8"))} == {
        "jit"
    }
