"""The experiments of Fang and Li's review."""
