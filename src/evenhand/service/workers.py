"""Several processes on one port. Each is a replica, started with this process's own command line.

Forking would be quicker, but Polars' threads do not survive it. The command line also brings
along any plugins.
"""

import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

from evenhand.core.errors import InputError, setting
from evenhand.service.monitoring import SHARED_METRICS, log

_INHERITED = "EVENHAND_WORKER_SOCKETS"


class WorkerProcess:
    """A worker, and a socket to it. It sends a byte once it is ready, and stops when we hang up."""

    def __init__(self, listener: socket.socket, metrics: str) -> None:
        self.line, theirs = socket.socketpair()
        with theirs:
            sockets = [listener.fileno(), theirs.fileno()]
            self.process = subprocess.Popen(
                [sys.executable, *sys.orig_argv[1:]],
                env=os.environ | {_INHERITED: " ".join(map(str, sockets)), SHARED_METRICS: metrics},
                pass_fds=sockets,
                start_new_session=True,
            )

    def fileno(self) -> int:
        return self.line.fileno()

    def wait_until_ready(self) -> None:
        if not self.line.recv(1):
            # It has said why itself.
            raise SystemExit(max(self.process.wait(), 1))


def supervise(listener: socket.socket, count: int, ready: Callable[[], None]) -> None:
    """Keep `count` workers running until interrupted."""
    if os.name != "posix":
        raise InputError(f"{setting('workers')} needs Linux or macOS. Run several services.")
    workers: list[WorkerProcess] = []
    with ExitStack() as stack:
        metrics = stack.enter_context(tempfile.TemporaryDirectory(prefix="evenhand-metrics-"))
        stack.callback(_stop, workers)
        # One at a time, so that a mistake is reported once and the model is fitted once.
        for _ in range(count):
            workers.append(WorkerProcess(listener, metrics))
            workers[-1].wait_until_ready()
        ready()
        while True:
            for worker in select.select(workers, [], [])[0]:
                if not worker.line.recv(1):
                    worker.line.close()
                    log.error("A worker ended with %d. Starting another.", worker.process.wait())
                    time.sleep(1)
                    workers[workers.index(worker)] = WorkerProcess(listener, metrics)


def _stop(workers: list[WorkerProcess]) -> None:
    for worker in workers:
        worker.line.close()
    for worker in workers:
        worker.process.wait()


def join_supervisor() -> tuple[socket.socket, Callable[[], object]] | None:
    """In a worker: the listener, and how to say that it is ready. It stops with the supervisor."""
    if not (inherited := os.environ.pop(_INHERITED, None)):
        return None
    listener, line = (socket.socket(fileno=int(number)) for number in inherited.split())

    def stop_on_hang_up() -> None:
        select.select([line], [], [])
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_on_hang_up, daemon=True).start()
    return listener, lambda: line.send(b".")
