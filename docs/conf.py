"""Sphinx's settings. `nox -s docs` builds the site."""

project = "budwood"
extensions = ["myst_parser"]
exclude_patterns = ["examples"]
myst_heading_anchors = 3
html_theme = "furo"
html_title = "budwood"
html_show_copyright = False
