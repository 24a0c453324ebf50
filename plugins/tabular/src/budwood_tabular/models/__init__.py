"""Models: finishing them after a search, assessing them, and keeping them in files."""
