"""`nox` runs the checks that CI runs. `nox --list` shows the other sessions."""

import nox

nox.options.default_venv_backend = "uv"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["lint", "tests", "docs", "installs", "matrix"]

MATRIX = "tests/packaging/test_matrix.py"
PACKAGING = ["pytest", "--numprocesses=auto", "--dist=loadgroup"]


def sync(session, *groups):
    """Install the workspace and some dependency groups, at the locked versions."""
    flags = [f"--group={group}" for group in groups]
    session.run_install(
        *("uv", "sync", "--quiet", "--locked", "--editable", "--no-default-groups", *flags),
        f"--python={session.virtualenv.location}",
        env={"UV_PROJECT_ENVIRONMENT": session.virtualenv.location},
    )


@nox.session
def lint(session):
    """Style, types and the direction of imports."""
    sync(session, "lint", "test")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def tests(session):
    """The test suite."""
    sync(session, "test")
    session.run("pytest", "--numprocesses=auto", *session.posargs)


@nox.session
def installs(session):
    """Each documented way to install, and each scaffold."""
    sync(session, "test")
    session.run(*PACKAGING, "tests/packaging", f"--ignore={MATRIX}", *session.posargs)


@nox.session
def matrix(session):
    """The wheels, each alone and all together, on the lowest and on the latest dependencies.

    Those that need no numba also run on free-threaded Python, if `python3.15t` is on the path.
    """
    sync(session, "test")
    session.run(*PACKAGING, MATRIX, *session.posargs)


@nox.session
def docs(session):
    """Write the reference from the code, and build the site. Any warning fails."""
    sync(session, "docs")
    session.run("python", "docs/write_reference.py")
    session.run("sphinx-build", "--quiet", "--fail-on-warning", "--fresh-env", "docs", "site")


@nox.session
def bench(session):
    """Speed and memory beside the peers. Name benchmarks after `--`, and run nothing else."""
    sync(session, "bench")
    with session.chdir("tests"):
        session.run("python", "-m", "benchmarks", *session.posargs)
