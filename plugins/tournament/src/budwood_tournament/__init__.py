"""Tournament selection, after Fang and Li (2010)."""

from budwood_tournament.schemes import Standard

__all__ = ["Standard"]
