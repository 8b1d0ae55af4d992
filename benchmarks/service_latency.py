"""How long one recommendation takes over HTTP beside a heavy request, and during a refit."""

import json
import tempfile
import threading
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.harness import Row
from benchmarks.service import ASKING, check_answers, prepare
from tests.services import Server

SECONDS, ROUNDS, PAUSE = 1, 3, 0.003


class Connection(HTTPConnection):
    """Lighter than httpx, whose own time would flatter every ratio here."""

    def ask(self, path, body=None, method="POST"):
        content = body and json.dumps(body).encode()
        self.request(method, path, content, {"Content-Type": "application/json"})
        answer = self.getresponse()
        text = answer.read()
        assert answer.status < 300, text
        return text


def timed(connection, groups, seconds):
    """Each request's seconds, one at a time, with a pause in which other work gets going again."""
    taken, end = [], time.perf_counter() + seconds
    while (start := time.perf_counter()) < end:
        connection.ask(ASKING, {"members": next(groups)})
        taken.append(time.perf_counter() - start)
        time.sleep(PAUSE)
    return taken


@contextmanager
def meanwhile(address, path, body):
    """Another client, which repeats one heavy request."""
    stop, answered = threading.Event(), []

    def repeat():
        connection = Connection(address)
        while not stop.is_set():
            answered.append(connection.ask(path, body))

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert answered


def through_a_refit(connection, groups):
    version, taken = json.loads(connection.ask("/v1/model/refit"))["version"], []
    while (model := json.loads(connection.ask("/v1/model", method="GET")))["refitting"]:
        taken += timed(connection, groups, 0.2)
    assert model["version"] > version, model
    return taken


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        home, groups = prepare(scratch)
        crowd = list(home.data.members)[:500]
        heavy = {
            "`plurality` for 500 at k = 200": (
                ASKING,
                {"members": crowd, "k": 200, "strategy": "plurality"},
            ),
            "explanations of 10 items for 8": (
                "/v1/explanations",
                {"members": crowd[:8], "k": 10, "detail": "full"},
            ),
        }
        with Server(scratch / "model", scratch / "ledger.db") as server:
            check_answers(server.url, home, groups)
            address, turns = server.url.removeprefix("http://"), cycle(groups)
            connection = Connection(address)
            for request in heavy.values():
                connection.ask(*request)
            rest, refitting, beside = [], [], {label: [] for label in heavy}
            for _ in range(ROUNDS):
                rest += timed(connection, turns, 2 * SECONDS)
                for label, request in heavy.items():
                    with meanwhile(address, *request):
                        beside[label] += timed(connection, turns, SECONDS)
                    connection.close()
                refitting += through_a_refit(connection, turns)
    rows = [
        Row(
            f"A recommendation over HTTP beside {label}, median",
            "At rest",
            *(float(np.median(times)) for times in (taken, rest)),
            at_most=3,
            note=f"{np.percentile(taken, 99) / np.percentile(rest, 99):.2g}×, 99th percentile",
        )
        for label, taken in beside.items()
    ]
    slowest = (float(np.percentile(times, 99)) for times in (refitting, rest))
    work = "A recommendation over HTTP during a refit, 99th percentile"
    note = f"{len(refitting):,} requests through {ROUNDS} refits of MovieLens 100K, swaps included"
    return [*rows, Row(work, "At rest", *slowest, at_most=3, note=note)]


if __name__ == "__main__":
    for row in measure():
        print(" | ".join(row.cells()))
