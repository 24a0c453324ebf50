"""Scoring sums: fitting their weights, and dropping each term that does not pay its price."""
