"""Parsimony pressure for budwood: lexicographic and bucket rankings."""
