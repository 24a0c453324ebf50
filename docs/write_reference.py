"""Writes reference.md from the installed code. `nox -s docs` runs it."""

import inspect
import io
import os
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from pathlib import Path

import budwood
from budwood import hookspecs
from budwood.cli import main
from budwood.cli.plugins import as_written, describe
from budwood.component import summary_of
from budwood.registry import KINDS


def table(header, rows):
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(
        "| " + " | ".join(c.replace("|", r"\|") for c in line) + " |" for line in lines
    )


def hooks():
    yield "## Hooks"
    yield inspect.getdoc(hookspecs).partition("\n\n")[2]
    rows = [
        (f"`{kind.hook}`", summary_of(getattr(hookspecs, kind.hook))) for kind in KINDS.values()
    ]
    yield table(("Hook", "What it does"), rows)


def contracts():
    yield "## Contracts"
    bound = budwood.Space, budwood.Scorer, budwood.Cases, budwood.RandomConstant
    for contract in (*(kind.contract for kind in KINDS.values()), *bound):
        methods = (
            [m for n, m in vars(contract).items() if inspect.isfunction(m) and n[0] != "_"]
            if inspect.isclass(contract)
            else []
        )
        if methods:
            yield f"### {contract.__name__}\n\n{summary_of(contract)}"
            yield table(("Method", "What it does"), [(call(m), summary_of(m)) for m in methods])


def call(method):
    arguments = list(inspect.signature(method).parameters)[1:]
    optional = "" if getattr(method, "__isabstractmethod__", False) else " (optional)"
    return f"`{method.__name__}({', '.join(arguments)})`{optional}"


def components():
    yield "## Components"
    for kind in KINDS:
        if kind not in ("command", "study"):
            yield f"### Kind: {kind}"
            yield "\n".join(entry(describe(offer)) for offer in budwood.installed().offers(kind))


def entry(offer):
    source = "; ".join(filter(None, (offer["package"], offer["paper"])))
    lines = [f"- **`{offer['name']}`** ({source}). {offer['summary']}"]
    return "\n".join(lines + [f"  - `{as_written(p)}` {p['help']}" for p in offer["parameters"]])


def commands():
    yield "## Commands"
    paths = [("run",), ("plugins",), ("new-plugin",)]
    for offer in budwood.installed().offers("command"):
        members = offer.item.run if isinstance(offer.item.run, Mapping) else [""]
        paths += [(offer.item.name, *member.split()) for member in members]
    for path in paths:
        with redirect_stdout(io.StringIO()) as shown, suppress(SystemExit):
            main([*path, "--help"])
        yield f"### budwood {' '.join(path)}\n\n```text\n{shown.getvalue()}```"


def page():
    os.environ["COLUMNS"] = "100"
    top = "# Reference\n\nGenerated from the code. `budwood plugins` lists what you have installed."
    return "\n\n".join([top, *hooks(), *contracts(), *components(), *commands()]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(page(), "utf-8")
