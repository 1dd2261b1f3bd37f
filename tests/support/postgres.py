"""A real PostgreSQL server on loopback, in a folder of its own."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

PASSWORD = "plum-Tree-77x"
# PostgreSQL refuses to run as root.
_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
_ACCOUNT = {"user": "postgres", "group": "postgres", "extra_groups": []} if _IS_ROOT else {}


def programs():
    """Debian keeps them off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    if not (initdb := shutil.which("initdb") or next(reversed(debian), None)):
        raise RuntimeError("These tests need PostgreSQL's server. `make postgres` says how to install it.")
    return Path(initdb).resolve().parent


class Postgres:
    """`settings` are the server's. Without fsync, what it has committed survives its own crash but not the host's."""

    def __init__(self, **settings):
        self._settings = {"fsync": "off", "shared_buffers": "32MB"} | settings
        self._numbers = itertools.count(1)

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="threadkeep-postgres-"))
        self.data, self.port = self._folder / "data", None
        try:
            (self._folder / "password").write_text(PASSWORD)
            for path in (self._folder, self._folder / "password") if _ACCOUNT else ():
                shutil.chown(path, _ACCOUNT["user"])
            login = ["--username=keeper", "--auth=scram-sha-256", f"--pwfile={self._folder / 'password'}"]
            self._run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync", "--wal-segsize=1")
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        if (self.data / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    def start(self, largest_file=None):
        """On the same port as before. With `largest_file`, no file of the server's can grow past these bytes."""
        self.port = self.port or _free_port()
        settings = self._settings | {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        options = " ".join(f"-c {name}={value}" for name, value in settings.items())
        self._run("pg_ctl", "start", "--wait", "-l", self._folder / "log", "-o", options, largest_file=largest_file)

    def crash(self):
        """With no checkpoint, so the next start must recover from the write-ahead log."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url(self, database="postgres"):
        return f"postgresql://keeper:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def database(self, options=""):
        """The URL of a new, empty one."""
        name = f"memory_{next(self._numbers)}"
        sql(self.url(), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def drop(self, url):
        sql(self.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _run(self, program, *arguments, largest_file=None):
        limit = ["sh", "-c", f'ulimit -f {largest_file // 512} && exec "$@"', "sh"] if largest_file else []
        command = [*limit, programs() / program, "--pgdata", self.data, *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, check=False, **_ACCOUNT)
        log = self._folder / "log"
        assert not done.returncode, done.stderr + (log.read_text()[-2000:] if log.exists() else "")


def sql(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True, options="-c search_path=threadkeep") as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


def files_of(url):
    """The bytes of our tables and indexes, and of the server's statistics about them."""
    sql(url, "CHECKPOINT")
    [(data,)] = sql(url, "SHOW data_directory")
    paths = sql(url, "SELECT pg_relation_filepath(oid) FROM pg_class WHERE oid >= 16384 OR relname = 'pg_statistic'")
    return b"".join(Path(data, path).read_bytes() for (path,) in paths if path)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
