"""Real programs for tests, on loopback: the service, PostgreSQL, PgBouncer and Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

PASSWORD = "only-for-this-test"


def absent(reason):
    if os.environ.get("EVENHAND_REQUIRE_SERVICES") == "1":
        pytest.fail(f"{reason} EVENHAND_REQUIRE_SERVICES=1 forbids skipping.")
    pytest.skip(reason)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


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
        self.port = free_port()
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

    def new_database(self, encoding="UTF8"):
        import psycopg

        name, server = f"ledger{next(self.numbers)}", f"evenhand:{PASSWORD}@127.0.0.1:{self.port}"
        with psycopg.connect(f"postgresql://{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}'")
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
def running_pgbouncer(postgres):
    """PgBouncer in transaction mode before that server. Yields its port."""
    if (program := shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")) is None:
        absent("PgBouncer is not installed (Debian: pgbouncer).")
    port, folder = free_port(), postgres.folder
    (folder / "users.txt").write_text(f'"evenhand" "{PASSWORD}"\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = scram-sha-256\nauth_file = users.txt\npool_mode = transaction\n"
        "default_pool_size = 2\nserver_round_robin = 1\n"
    )
    command = [program, "pgbouncer.ini"]
    options = {"cwd": folder, "user": postgres.user, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **options) as process:
        try:
            while True:
                assert process.poll() is None, "PgBouncer did not start."
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield port
        finally:
            process.kill()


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
