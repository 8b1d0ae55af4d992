"""Spread pieces of work over Dask workers, on this machine or on others."""

import logging
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar

from evenhand.core.errors import InputError, import_extra, quoted, setting

Shared = TypeVar("Shared")
Piece = TypeVar("Piece")
Result = TypeVar("Result")

MOST_WORKERS = 256
_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 60
"""How long a cluster may be without workers, such as while they start or restart."""
_PIECES_PER_WORKER = 3


@dataclass(frozen=True)
class Cluster:
    """Where work runs: in this process, on new local workers, or on an existing scheduler."""

    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.scheduler is not None:
            raise InputError(f"Give {setting('workers')} or {setting('scheduler')}, not both.")
        if self.workers is not None and not 1 <= self.workers <= MOST_WORKERS:
            raise InputError(
                f"{setting('workers')} is from 1 to {MOST_WORKERS}, not {self.workers}."
            )

    @property
    def remote(self) -> bool:
        return self.workers is not None or self.scheduler is not None

    def map(
        self, work: Callable[[Shared, Piece], Result], shared: Shared, pieces: Iterable[Piece]
    ) -> Iterator[Result]:
        """Yield `work(shared, piece)` in order. `shared` travels once to each worker.

        Only a few pieces are under way at a time, so `pieces` may be a long stream.
        """
        if not self.remote:
            yield from (work(shared, piece) for piece in pieces)
            return
        with ExitStack() as stack:
            client, name = self._connect(stack), f"evenhand-{uuid.uuid4()}"
            # The scheduler drops the model when this client goes, even if it is killed.
            client.register_plugin(_cleaner(client.id, name), name=name)
            _wait_for_workers(client)
            # Unlike scattered data, a plugin also reaches workers that join or restart later.
            client.register_plugin(_plugin(shared), name=name)
            stack.callback(client.unregister_worker_plugin, name)
            pending: deque[Any] = deque()
            for piece in pieces:
                pending.append(client.submit(_run, work, name, _Opaque(piece), pure=False))
                while len(pending) > _PIECES_PER_WORKER * max(1, sum(client.nthreads().values())):
                    yield _result(client, pending.popleft())
            while pending:
                yield _result(client, pending.popleft())

    def _connect(self, stack: ExitStack) -> Any:
        distributed = import_extra("distributed", "cluster")
        if self.scheduler is None:
            # Every address is spelled out: Dask's defaults listen on all interfaces.
            local = distributed.LocalCluster(
                n_workers=self.workers,
                threads_per_worker=1,
                processes=True,
                host=_LOOPBACK,
                dashboard_address=f"{_LOOPBACK}:0",
                worker_dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
            address = stack.enter_context(local)
        else:
            address = self.scheduler
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {quoted(address)}.") from error
        return stack.enter_context(client)


@dataclass(frozen=True)
class _Opaque:
    """Keeps Dask from searching a piece for tasks of its own."""

    piece: Any


def _wait_for_workers(client: Any) -> None:
    if client.nthreads():
        return
    logging.getLogger("evenhand").warning("The Dask cluster has no workers. Waiting for one.")
    try:
        client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
    except TimeoutError as error:
        raise InputError(
            f"The Dask cluster had no workers for {_PATIENCE_SECONDS} seconds. Start one.",
            "scheduler",
        ) from error


def _result(client: Any, future: Any) -> Any:
    while True:
        try:
            return future.result(timeout=_CONNECT_SECONDS)
        except TimeoutError:
            if future.done():
                return future.result()
            _wait_for_workers(client)


def _cleaner(owner: str, name: str) -> Any:
    """The class is local so that it travels whole: the scheduler need not have Evenhand."""

    class Cleaner(import_extra("distributed", "cluster").SchedulerPlugin):  # type: ignore[misc]
        def remove_client(self, scheduler: Any, client: str) -> None:
            import asyncio

            if client == owner:
                scheduler.remove_plugin(name)
                if name in scheduler.worker_plugins:
                    self.task = asyncio.ensure_future(
                        scheduler.unregister_worker_plugin(None, name)
                    )

    return Cleaner()


def _plugin(shared: object) -> Any:
    plugin = import_extra("distributed", "cluster").WorkerPlugin()
    plugin.shared = shared
    return plugin


def _run(work: Callable[[Any, Any], Result], name: str, opaque: _Opaque) -> Result:
    worker = import_extra("distributed", "cluster").get_worker()
    return work(worker.plugins[name].shared, opaque.piece)
