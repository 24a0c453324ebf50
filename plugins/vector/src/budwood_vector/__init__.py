"""The vector classifier of Gagné et al. (2006): its primitives, its presets and its experiment."""
