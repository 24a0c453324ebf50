"""Programs for a register machine."""
