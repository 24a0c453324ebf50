"""The machine for programs whose values may be vectors, which the engine finds by entry point."""
