"""Parsimony pressure as rankings, so that each kind works with every selection scheme."""

from budwood_parsimony.rankings import (
    DirectBuckets,
    Lexicographic,
    RatioBuckets,
    direct_buckets,
    ratio_buckets,
)

__all__ = ["DirectBuckets", "Lexicographic", "RatioBuckets", "direct_buckets", "ratio_buckets"]
