"""The ways to vary a sum, as a plan numbers them: the shares of `edits`, then a linear start."""

MIX, EDIT, EXTEND, ADD, REPLACE, DROP, LINEAR = range(7)
