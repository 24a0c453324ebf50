import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from budwood import BudwoodError, Recipe, Registry, hookimpl, installed
from budwood.cli import app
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


FAULTY_PLUGINS = {
    "broken": "raise RuntimeError('no licence server')",
    "typo": "import budwood\n@budwood.hookimpl\ndef budwood_selection(): return []",
    "unmarked": "def budwood_selections(): return []",
    "twin": "from budwood.defaults import budwood_survivals",
}


def test_each_faulty_plugin_is_named_and_the_others_work(tmp_path):
    for name, code in FAULTY_PLUGINS.items():
        (tmp_path / f"{name}.py").write_text(code)
        info = tmp_path / f"budwood_{name}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: budwood-{name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[budwood]\n{name} = {name}\n")

    def budwood(*arguments):
        command = [sys.executable, "-m", "budwood", *arguments]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    listed = budwood("plugins")
    for message in (
        "budwood-broken failed to load: RuntimeError: no licence server",
        "budwood-typo failed to load: BudwoodError: Unknown hook 'budwood_selection'. Did you mean",
        "budwood-unmarked failed to load: BudwoodError: budwood_selections must be marked",
        "'generational' is offered by both budwood and budwood-twin",
    ):
        assert message in listed.stderr
    assert "standard" in listed.stdout
    assert "standard" in budwood("selection", "pressure", "--population", "5").stdout


@pytest.mark.parametrize(("command", "package"), [("fit", "tabular"), ("reproduce", "study")])
def test_a_missing_command_names_its_package(command, package, budwood, monkeypatch):
    monkeypatch.setattr(app, "installed", Registry)
    refused = budwood(command, "--help")
    assert refused.status == 2
    assert f"comes from budwood-{package}, which is not installed" in refused.err


def test_the_core_knows_the_package_of_every_first_party_command():
    owners = {item.name: package for item, package in installed().offers("command")}
    assert owners == {name: f"budwood-{p}" for name, p in app._PLUGIN_OF_COMMAND.items()}


def test_discovery_imports_nothing_heavy():
    code = (
        "import atexit, sys; from budwood.cli import main\n"
        "heavy = {'numba', 'sklearn', 'polars', 'scipy', 'matplotlib', 'joblib', 'numpy.random'}\n"
        "atexit.register(lambda: print(sorted(heavy & sys.modules.keys())))\n"
        "main(['plugins'])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("\n[]\n")
