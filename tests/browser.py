"""Opens a file in headless Chromium."""

import os
import subprocess
import tempfile
from pathlib import Path

from support import program

_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
]


def dom_of(page):
    """The page's HTML as the browser holds it once it has loaded."""
    return _chromium(page, "--dump-dom")


def screenshot(page, picture, width=1100, height=1600):
    """Saves the top of the page as a PNG, and returns the picture's path."""
    _chromium(page, f"--screenshot={picture}", f"--window-size={width},{height}")
    return Path(picture)


def _chromium(page, *flags):
    chromium = program("chromium", "chromium-browser")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags = (*flags, "--no-sandbox")  # it will not start as root otherwise
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        address = Path(page).resolve().as_uri()
        command = [chromium, *_FLAGS, f"--user-data-dir={profile}", *flags, address]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout
