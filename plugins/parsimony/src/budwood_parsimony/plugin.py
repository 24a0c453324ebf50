"""What this package offers."""

from budwood import Ranking, hookimpl
from budwood_parsimony.rankings import DirectBuckets, Lexicographic, RatioBuckets


@hookimpl
def budwood_rankings() -> list[type[Ranking]]:
    return [Lexicographic, DirectBuckets, RatioBuckets]
