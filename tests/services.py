"""Real programs for tests, on loopback: the service, a throwaway PostgreSQL, and Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

PASSWORD = "only-for-this-test"


def absent(reason):
    if os.environ.get("EVENHAND_REQUIRE_SERVICES") == "1":
        pytest.fail(f"{reason} EVENHAND_REQUIRE_SERVICES=1 forbids skipping.")
    pytest.skip(reason)


class Server:
    """`evenhand serve` in a process of its own, on a free port."""

    def __init__(self, source, ledger, token="", options=(), port=0):
        self.output = tempfile.NamedTemporaryFile(suffix=".log")  # noqa: SIM115 (closed on exit)
        command = [sys.executable, "-c", "from evenhand.cli.app import main; main()", "serve"]
        words = [
            *([] if source is None else [source]),
            "--ledger",
            ledger,
            "--port",
            port,
            *options,
        ]
        self.process = subprocess.Popen(
            [*command, *map(str, words)],
            stdout=self.output,
            stderr=subprocess.STDOUT,
            env=os.environ | {"EVENHAND_TOKEN": token},
        )

    @property
    def log(self):
        return Path(self.output.name).read_text()

    @property
    def url(self):
        deadline = time.monotonic() + 180
        while not (found := re.search(r"Serving on (http://\S+)/", self.log)):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.05)
        return found[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.output.close()


class Postgres:
    def __init__(self, programs, folder):
        self.programs, self.folder, self.numbers = programs, folder, count()
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (folder / "password").write_text(PASSWORD)
        if self.user:
            shutil.chown(folder, self.user)
        setup = ["-U", "evenhand", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8"]
        self._run("initdb", "--no-sync", "--no-locale", *setup)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        self._run("pg_ctl", "-w", "-l", "log", "-o", options, "start")

    def crash(self):
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    def new_database(self):
        import psycopg

        name, server = f"ledger{next(self.numbers)}", f"evenhand:{PASSWORD}@127.0.0.1:{self.port}"
        with psycopg.connect(f"postgresql://{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql://{server}/{name}"

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", "data", *arguments]
        done = subprocess.run(command, cwd=self.folder, user=self.user, capture_output=True)
        assert done.returncode == 0, done.stderr


@contextmanager
def running_postgres():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not any(found):
        absent("PostgreSQL's server programs are not installed (Debian: postgresql).")
    with tempfile.TemporaryDirectory(prefix="evenhand-postgres-") as folder:
        server = Postgres(Path(found[0]).parent, Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.crash()


@contextmanager
def running_chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        absent("Chromium is not on PATH (Debian: chromium).")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        try:
            yield browser
        finally:
            browser.close()
