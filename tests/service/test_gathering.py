"""Recommendations that wait at the same time get the answers that each would get alone."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import numpy as np
import pytest

import evenhand as eh
from evenhand.core.time_limit import checked_by
from evenhand.ledger.errors import LedgerUnavailableError
from evenhand.recommender.together import decide_together
from evenhand.service.app import create_app
from evenhand.service.gathering import Gathering, Ticket
from tests.service.clients import on_a_socket

OCCASIONS = (
    {},
    {"k": 1},
    {"context": {"day": "saturday"}},
    {"at": "2026-01-10T20:30"},
    {"at": "2026-01-11"},
)


@pytest.fixture(params=["shares", "ease", "als:factors=4"])
def street(request, tmp_path):
    """People with a past, new amounts, wishes or a limit, someone new, and an item that is new."""
    model = eh.fit(eh.sample(users=40, items=30, viewings=800, events=60), request.param)
    people, items = model.data.users.ids, model.data.items.ids
    with eh.Ledger(tmp_path / "street.db") as ledger:
        home = model.remembering(ledger)
        for start in range(0, 12, 3):
            home.choose(people[start : start + 3], items[start])
        home.rate(people[1], {items[5]: 200})
        home.rate("newcomer", {items[6]: 30})
        home.put_person(people[2], limits=[f"genre!={model.data.item_attributes['genre'][0][0]}"])
        home.add_history(people[3], [], wishes=items[20:24])
        home.put_item("Pilot")
        yield home


def bodies(home, count):
    random, people = np.random.default_rng(0), list(home.data.users)
    return [
        {"members": random.choice(people, random.integers(1, 5), replace=False).tolist()}
        | OCCASIONS[random.integers(len(OCCASIONS))]
        for _ in range(count)
    ]


def test_decisions_and_their_explanations_are_those_made_alone(street):
    queries = [eh.Query(**body) for body in bodies(street, 80)]
    together = decide_together(street, queries)
    alone = [street.decide(query) for query in queries]
    assert [each.to_dict() for each in together] == [each.to_dict() for each in alone]
    assert {bool(each.turn) for each in together} == {True, False}
    for ours, theirs in zip(together[:10], alone, strict=False):
        assert str(ours.why_not("Pilot")) == str(theirs.why_not("Pilot"))


def test_a_refused_question_is_left_to_be_asked_alone(home):
    asked = [eh.Query(["ana", "bo"]), eh.Query(["nobody"]), eh.Query(["cy"], context={"x": "y"})]
    first, *refused = decide_together(home, asked)
    assert (first.to_dict(), refused) == (home.decide(asked[0]).to_dict(), [None, None])


def waiting(stack, gathering, home, *queries, seats=1):
    tickets = [Ticket(home, seats, query) for query in queries]
    for ticket in tickets:
        stack.enter_context(gathering.waiting(ticket))
    return tickets


@pytest.mark.parametrize(("seats", "decided"), [(1, 8), (12, 3)])
def test_the_first_decides_for_a_few_behind_it(home, seats, decided):
    gathering, queries = Gathering(), [lambda: eh.Query(["bo"])] * (decided + 1)
    with ExitStack() as stack:
        tickets = waiting(stack, gathering, home, *queries, seats=seats)
        assert gathering.decision(tickets[0]).members == ["bo"]
        assert [ticket.decision is None for ticket in tickets] == [False] * decided + [True]
        assert gathering.decision(tickets[-1]) is None


def test_a_pass_neither_pauses_nor_stops_with_the_first_request(home):
    def hung_up():
        raise ConnectionError

    gathering = Gathering()
    with ExitStack() as stack, checked_by(hung_up):
        first, second = waiting(stack, gathering, home, *[lambda: eh.Query(["bo"])] * 2)
        gathering.decision(first)
        assert gathering.decision(second).members == ["bo"]


@pytest.mark.parametrize(
    ("error", "shared"), [(RuntimeError, False), (LedgerUnavailableError, True)]
)
def test_when_the_first_fails_only_an_outage_reaches_the_others(home, error, shared):
    begun, released, gathering = threading.Event(), threading.Event(), Gathering()

    def failing():
        begun.set()
        released.wait()
        raise error("It failed.")

    with ExitStack() as stack, ThreadPoolExecutor(2) as threads:
        first, second = waiting(stack, gathering, home, failing, lambda: eh.Query(["bo"]))
        failed = threads.submit(gathering.decision, first)
        begun.wait()
        behind = threads.submit(gathering.decision, second)
        released.set()
        assert type(failed.exception()) is error
        assert behind.exception() is (failed.exception() if shared else None)
        assert second.decision is None


def test_under_load_each_client_gets_its_own_answer_or_error(street):
    asked = [{**body, "detail": "full"} for body in bodies(street, 150)]
    asked[::10] = [{"members": [f"stranger {number}"]} for number in range(15)]
    with (
        on_a_socket(create_app(street)) as (_, url),
        httpx.Client(base_url=url, timeout=180) as client,
        ThreadPoolExecutor(12) as threads,
    ):

        def ask(body):
            reply = client.post("/v1/recommendations", json=body)
            return reply.status_code, reply.json()

        at_rest = list(map(ask, asked))
        assert list(threads.map(ask, asked)) == at_rest
    assert [status for status, _ in at_rest].count(422) == 15
