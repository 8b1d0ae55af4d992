"""Server-sent events. One poll of the database serves every stream of the process."""

import asyncio
import contextlib
import json
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from evenhand.ledger.errors import LedgerUnavailableError, NotFoundError
from evenhand.service.monitoring import log
from evenhand.service.rooms import limits
from evenhand.service.rooms.records import RoomRecord
from evenhand.service.rooms.replies import status_of, too_many
from evenhand.service.rooms.store import RoomStore
from evenhand.service.state import Service

POLL_SECONDS = 0.4
HEARTBEAT_SECONDS = 15
EXPIRY_SECONDS = 60
_HEARTBEAT = b":\n\n"


@dataclass(eq=False)
class Feed:
    """What every stream of one room is sent. It holds no answers."""

    revision: int = -1
    event: bytes = b""
    admitted: frozenset[str] = frozenset()
    """The hashes of the keys that may listen."""
    listeners: dict[asyncio.Event, str] = field(default_factory=dict)
    """Each stream's wake-up call, and its key's hash."""

    def wake(self) -> None:
        for listener in self.listeners:
            listener.set()


class Hub:
    """A service's rooms: the store, and the streams that follow it."""

    def __init__(self, service: Service) -> None:
        self.store = RoomStore(service.model.ledger.database, self._saved)
        self.stopping = service.stopping
        self.streams = 0
        self._feeds: dict[str, Feed] = {}
        self._loop: asyncio.AbstractEventLoop | None = None

    @contextlib.contextmanager
    def listening(self, room: RoomRecord, key_hash: str, wake: asyncio.Event) -> Iterator[Feed]:
        feed = self._feeds.get(room.id) or Feed()
        if Counter(feed.listeners.values())[key_hash] >= limits.STREAMS_EACH:
            raise too_many(f"A key has at most {limits.STREAMS_EACH} streams open. Close one.", 5)
        if self.streams >= limits.STREAMS:
            raise too_many(f"The service has its {limits.STREAMS:,} streams open.", 30)
        self._loop, self._feeds[room.id] = asyncio.get_running_loop(), feed
        self._publish(room)
        feed.listeners[wake] = key_hash
        self.streams += 1
        try:
            yield feed
        finally:
            self.streams -= 1
            del feed.listeners[wake]
            if not feed.listeners:
                del self._feeds[room.id]

    async def run(self) -> None:
        """Follow other processes' writes, keep idle connections alive, and expire rooms."""
        beat, swept = time.monotonic(), -float("inf")
        while not self.stopping.is_set():
            now = time.monotonic()
            try:
                await self._poll()
                if now - swept > EXPIRY_SECONDS:
                    swept = now
                    await run_in_threadpool(self.store.expire)
            except Exception as error:
                # Expiry must go on whatever failed. Other errors' messages could quote a room.
                known = isinstance(error, LedgerUnavailableError)
                log.error("Following rooms failed: %s", error if known else type(error).__name__)
                await asyncio.sleep(2)
            if now - beat > HEARTBEAT_SECONDS:
                beat = now
                self._wake_all()
            await asyncio.sleep(POLL_SECONDS)
        self._wake_all()

    async def _poll(self) -> None:
        known = {room_id: feed.revision for room_id, feed in self._feeds.items()}
        changed = await run_in_threadpool(self._changed, known) if known else {}
        for room_id, room in changed.items():
            if room:
                self._publish(room)
            elif feed := self._feeds.get(room_id):
                feed.admitted = frozenset()
                feed.wake()

    def _changed(self, known: dict[str, int]) -> dict[str, RoomRecord | None]:
        """The rooms that are past the known revision; None for those that are gone."""
        revisions = self.store.revisions(list(known))
        changed: dict[str, RoomRecord | None] = {}
        for room_id, revision in known.items():
            if revisions.get(room_id) != revision:
                changed[room_id] = None
                with contextlib.suppress(NotFoundError):
                    changed[room_id] = self.store.load(room_id)
        return changed

    def _saved(self, room: RoomRecord) -> None:
        """Called in the thread that wrote. This process's own writes need not wait for the poll."""
        if self._loop and room.id in self._feeds:
            self._loop.call_soon_threadsafe(self._publish, room)

    def _publish(self, room: RoomRecord) -> None:
        feed = self._feeds.get(room.id)
        if feed is None or room.revision <= feed.revision:
            return
        name, data = "result" if room.closed else "progress", json.dumps(status_of(room))
        event = f"event: {name}\ndata: {data}\n\n".encode()
        admitted = frozenset([room.host_hash, *(member.key_hash for member in room.members)])
        feed.revision = room.revision
        # A changed answer changes nothing public, and then not even its timing is sent.
        if (event, admitted) != (feed.event, feed.admitted):
            feed.event, feed.admitted = event, admitted
            feed.wake()

    def _wake_all(self) -> None:
        for feed in self._feeds.values():
            feed.wake()


class EventStream(Response):
    """The room as it is now, and again whenever it changes, while the key belongs to it."""

    media_type = "text/event-stream"

    def __init__(self, hub: Hub, room: RoomRecord, key_hash: str) -> None:
        self.hub, self.key_hash, self._first = hub, key_hash, [room]
        self.status_code, self.background = 200, None
        # The header stops nginx from holding events back.
        self.init_headers({"X-Accel-Buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        wake, sent = asyncio.Event(), b""
        ends = time.monotonic() + limits.STREAM_SECONDS
        # Popped, so that an open stream keeps nobody's answers in memory.
        with self.hub.listening(self._first.pop(), self.key_hash, wake) as feed:
            left = asyncio.create_task(_disconnected(receive))
            left.add_done_callback(lambda _: wake.set())
            try:
                await send(
                    {"type": "http.response.start", "status": 200, "headers": self.raw_headers}
                )
                while self.key_hash in feed.admitted and time.monotonic() < ends:
                    if left.done() or self.hub.stopping.is_set():
                        break
                    body, sent = _HEARTBEAT if feed.event is sent else feed.event, feed.event
                    await send({"type": "http.response.body", "body": body, "more_body": True})
                    await wake.wait()
                    wake.clear()
                await send({"type": "http.response.body"})
            finally:
                left.cancel()


async def _disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


@contextlib.asynccontextmanager
async def running(service: Service) -> AsyncIterator[None]:
    task = asyncio.create_task(service.once(Hub).run())
    try:
        yield
    finally:
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await task
