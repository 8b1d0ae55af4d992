"""Plain recommendations that wait at the same time are decided together.

Most of a small request's cost is the same for one group as for several. So the first request to get
a thread also decides for those behind it, which then have only to write their replies. Nobody waits
for company, and whoever could not be helped, for any reason, is decided alone.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice

from evenhand.core.errors import InputError
from evenhand.engine.query import Query
from evenhand.recommender.decision import Decision
from evenhand.recommender.remembering import Remembering
from evenhand.recommender.together import decide_together

_MOST_GROUPS, _MOST_MEMBERS, _LONGEST_LIST = 8, 12, 20
"""Within these, deciding for all of them is still light work."""


@dataclass(eq=False)
class Ticket:
    """One request's place among those that wait."""

    model: Remembering
    query: Callable[[], Query]
    decision: Decision | None = None
    taken_up: threading.Event | None = None
    """Once some request is deciding for this one: set when it has finished, or failed."""


class Gathering:
    def __init__(self) -> None:
        self._waiting: dict[Ticket, None] = {}
        self._lock = threading.Lock()

    @contextmanager
    def waiting(self, ticket: Ticket) -> Iterator[None]:
        """Let others decide for a request. It has arrived, so they see every earlier write."""
        with self._lock:
            self._waiting[ticket] = None
        try:
            yield
        finally:
            with self._lock:
                self._waiting.pop(ticket, None)

    def decision(self, ticket: Ticket) -> Decision | None:
        """In the request's thread: its decision, or None if it has to make its own."""
        if others := self._take_up(ticket, done := threading.Event()):
            try:
                _decide([ticket, *others])
            finally:
                done.set()
        elif ticket.taken_up:
            ticket.taken_up.wait()
        return ticket.decision

    def _take_up(self, first: Ticket, done: threading.Event) -> list[Ticket]:
        with self._lock:
            self._waiting.pop(first, None)
            alike = (ticket for ticket in self._waiting if ticket.model is first.model)
            others = [] if first.taken_up else list(islice(alike, _MOST_GROUPS - 1))
            for ticket in others:
                del self._waiting[ticket]
                ticket.taken_up = done
        return others


def _decide(tickets: list[Ticket]) -> None:
    queries = {}
    for ticket in tickets:
        with suppress(InputError):
            query = ticket.query()
            if len(list(query.members)) <= _MOST_MEMBERS and query.k <= _LONGEST_LIST:
                queries[ticket] = query
    decisions = decide_together(tickets[0].model, list(queries.values()))
    for ticket, decision in zip(queries, decisions, strict=True):
        ticket.decision = decision
