"""Timings beside the peers. `nox -s bench -- NAME` runs the module NAME of this folder."""
