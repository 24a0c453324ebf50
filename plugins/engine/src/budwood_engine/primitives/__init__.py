"""The built-in functions and terminals."""
