import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from budwood import BudwoodError, Recipe, Registry, hookimpl
from support import BetterOfTwo


def plugin(hook, *offers):
    return SimpleNamespace(**{hook: hookimpl(lambda: offers)})


def test_a_name_offered_twice_names_both_packages():
    registry = Registry()
    for package in ("first", "second"):
        registry.add(plugin("budwood_selections", BetterOfTwo), package)
    with pytest.raises(BudwoodError, match="offered by both first and second"):
        registry.find("selection", "better-of-two")


def test_a_misspelt_hook_gets_the_nearest():
    with pytest.raises(BudwoodError, match="Did you mean 'budwood_selections'"):
        Registry().add(plugin("budwood_selection", BetterOfTwo), "typo")


def test_an_offer_of_the_wrong_kind_is_refused():
    with pytest.raises(BudwoodError, match="not a ranking"):
        Registry().add(plugin("budwood_rankings", BetterOfTwo), "muddled")


def test_with_no_plugins_a_recipe_says_what_to_install():
    with pytest.raises(BudwoodError, match="pip install"):
        Recipe(problem="quartic", registry=Registry())


def test_a_broken_plugin_is_reported_and_the_others_work(tmp_path):
    (tmp_path / "broken.py").write_text("raise RuntimeError('no licence server')")
    info = tmp_path / "budwood_broken-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: budwood-broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[budwood]\nbroken = broken\n")
    done = subprocess.run(
        [sys.executable, "-m", "budwood", "plugins"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "budwood-broken failed to load: RuntimeError: no licence server" in done.stderr
    assert "standard" in done.stdout


def test_discovery_imports_nothing_heavy():
    code = (
        "import atexit, sys; from budwood.cli import main\n"
        "heavy = {'numba', 'sklearn', 'polars', 'scipy', 'matplotlib', 'joblib'}\n"
        "atexit.register(lambda: print(sorted(heavy & sys.modules.keys())))\n"
        "main(['plugins'])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("\n[]\n")
