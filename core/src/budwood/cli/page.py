"""One HTML file that needs nothing else: no script, no font and no network."""

import os
from base64 import b64encode
from html import escape
from typing import Self

from budwood.cli.tables import Table
from budwood.files import atomic_write

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd }
.scroll { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .6rem; text-align: right; white-space: nowrap }
th { border-bottom: 2px solid #888 }
td { border-bottom: 1px solid #e4e4e4 }
.label { text-align: left }
.warning { background: #fff4e0; border-left: 4px solid #d55e00; padding: .5rem .8rem }
figure { margin: 1rem 0 }
figcaption { color: #555; font-size: 14px }
img { max-width: 100% }
pre { background: #f5f5f5; padding: .8rem; font-size: 13px; white-space: pre-wrap }
summary { cursor: pointer }
</style>
"""


class Page:
    """A report, built from the top down. Every method takes plain text and returns the page."""

    def __init__(self, title: str) -> None:
        self._parts = [f"<title>{escape(title)}</title>", f"<h1>{escape(title)}</h1>"]

    def heading(self, text: str, level: int = 2) -> Self:
        return self._add(f"<h{level}>{escape(text)}</h{level}>")

    def text(self, text: str) -> Self:
        return self._add(f"<p>{escape(text)}</p>")

    def warning(self, text: str) -> Self:
        return self._add(f'<p class="warning">{escape(text)}</p>')

    def code(self, text: str) -> Self:
        return self._add(f"<pre>{escape(text)}</pre>")

    def details(self, summary: str, text: str) -> Self:
        """Preformatted text, folded away under its summary."""
        return self._add(
            f"<details><summary>{escape(summary)}</summary><pre>{escape(text)}</pre></details>"
        )

    def table(self, table: Table) -> Self:
        return self._add(f'<div class="scroll">{table.to_html()}</div>')

    def image(self, svg: bytes, caption: str) -> Self:
        source = "data:image/svg+xml;base64," + b64encode(svg).decode()
        image = f'<img src="{source}" alt="{escape(caption)}">'
        return self._add(f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>")

    def write(self, path: str | os.PathLike[str]) -> None:
        with atomic_write(path) as file:
            file.write("\n".join([_HEAD, *self._parts, "</html>\n"]).encode())

    def _add(self, html: str) -> Self:
        self._parts.append(html)
        return self
