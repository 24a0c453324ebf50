"""What `budwood new-plugin` writes and refuses. tests/packaging installs and uses each kind."""

import pytest


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_default_is_a_selection_and_pip_is_never_sent_for_budwood(budwood, tmp_path):
    done = budwood("new-plugin", "budwood-my-idea")
    folder = tmp_path / "budwood-my-idea"
    assert "budwood_selections" in (folder / "src/budwood_my_idea/__init__.py").read_text()
    for text in (done.out, (folder / "README.md").read_text()):
        installs = [line.strip() for line in text.splitlines() if "pip install" in line]
        assert installs == ["pip install --no-deps --editable ./budwood-my-idea"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(
            ([name], "lower-case letters")
            for name in ("My Idea", "../up", "2x", "a-", "", "a" * 41)
        ),
        (["idea", "--kind", "selecton"], "Did you mean 'selection'"),
        (["trees"], "the name of another package"),
        (["standard"], "budwood-tournament already offers the selection 'standard'"),
        (["parity", "--kind", "representation"], "already offers the problem 'parity'"),
    ],
)
def test_a_bad_request_writes_nothing(arguments, message, budwood, tmp_path):
    refused = budwood("new-plugin", *arguments)
    assert (refused.status, list(tmp_path.iterdir())) == (2, [])
    assert message in refused.err


def test_an_earlier_folder_is_left_alone(budwood, tmp_path):
    (tmp_path / "budwood-idea").mkdir()
    assert "already exists" in budwood("new-plugin", "idea").err
    assert not list((tmp_path / "budwood-idea").iterdir())
