"""A PostgreSQL server of the tests' own, on a socket in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from support import program


@contextmanager
def connection():
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    programs = Path(program("initdb", *map(str, debians))).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # It will not run as root.
    with tempfile.TemporaryDirectory() as folder:

        def run(name, *arguments):
            command = [programs / name, "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run(
            "initdb",
            "--username=test",
            "--auth=trust",
            "--encoding=UTF8",
            "--locale=C",
            "--no-sync",
        )
        options = f"-c listen_addresses= -c unix_socket_directories={folder} -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "--options", options)
        try:
            with psycopg.connect(
                host=folder, user="test", dbname="postgres", autocommit=True
            ) as open_:
                open_.execute("SET statement_timeout = '60s'")
                yield open_
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
