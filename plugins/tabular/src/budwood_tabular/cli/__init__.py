"""The commands `fit`, `predict` and `export`, and what they show."""
