"""Plain recommendations that wait at the same time are decided together.

Most of a small request's cost is the same for one group as for several. So the first request to get
a thread also decides for those behind it, which then have only to write their replies. Nobody waits
for company, and whoever could not be helped is decided alone.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import Context
from dataclasses import dataclass

from evenhand.core.errors import InputError
from evenhand.engine.query import Query
from evenhand.ledger.errors import LedgerUnavailableError
from evenhand.recommender.decision import Decision
from evenhand.recommender.remembering import Remembering
from evenhand.recommender.together import decide_together

MOST_MEMBERS, LONGEST_LIST = 12, 20
_MOST_GROUPS, _MOST_SEATS = 8, 36
"""Those in a pass wait for all of it, so it is kept short."""


@dataclass(eq=False)
class Ticket:
    """One request's place among those that wait."""

    model: Remembering
    seats: int
    """As far as the request shows. A named group's are known only from its query."""
    query: Callable[[], Query]
    decision: Decision | None = None
    taken_up: Future[None] | None = None
    """The pass in which another request decides for this one."""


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
        if others := self._take_up(ticket, done := Future[None]()):
            try:
                # Apart from this request's checkpoints, at which it would pause for those who are
                # waiting for it, or give their answers up when its own client leaves.
                Context().run(_decide, [ticket, *others])
            except LedgerUnavailableError as error:
                done.set_exception(error)  # Or each would wait for the database a second time.
                raise
            finally:
                if not done.done():
                    done.set_result(None)
        elif ticket.taken_up:
            ticket.taken_up.result()
        return ticket.decision

    def _take_up(self, first: Ticket, done: Future[None]) -> list[Ticket]:
        others, seats = list[Ticket](), first.seats
        with self._lock:
            self._waiting.pop(first, None)
            for ticket in () if first.taken_up else self._waiting:
                seats += ticket.seats
                full = seats > _MOST_SEATS or 1 + len(others) == _MOST_GROUPS
                if full or ticket.model is not first.model:
                    break
                others.append(ticket)
            for ticket in others:
                del self._waiting[ticket]
                ticket.taken_up = done
        return others


def _decide(tickets: list[Ticket]) -> None:
    queries = {}
    for ticket in tickets:
        with suppress(InputError):
            if len(list((query := ticket.query()).members)) <= MOST_MEMBERS:
                queries[ticket] = query
    decisions = decide_together(tickets[0].model, list(queries.values()))
    for ticket, decision in zip(queries, decisions, strict=True):
        ticket.decision = decision
