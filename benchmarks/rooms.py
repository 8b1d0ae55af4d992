"""An answer and the next question against recording a choice, while 200 rooms of 5 listen."""

import http.client
import json
import resource
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import evenhand as eh
from benchmarks.harness import Row
from tests.services import Server

ROOMS, MEMBERS, OPTIONS, ROUNDS = 200, 5, 20, 5


class Connection(http.client.HTTPConnection):
    """The standard library's client, whose own cost is small beside the server's."""

    def send_call(self, method, path, key=None, body=None):
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
        self.request(method, path, None if body is None else json.dumps(body).encode(), headers)
        response = self.getresponse()
        assert response.status < 300, response.read()
        return response

    def call(self, *arguments, **keywords):
        return json.load(self.send_call(*arguments, **keywords))


def seconds_each(work, cases):
    """The mean, so that sending the events after a reply is counted too."""
    start = time.perf_counter()
    for case in cases:
        work(case)
    return (time.perf_counter() - start) / len(cases)


def measure() -> list[Row]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65_536), most_files))
    data, random = eh.read("sample"), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as held:
        server = held.enter_context(Server("sample", Path(scratch) / "ledger.db"))
        address = server.url.removeprefix("http://")
        client = Connection(address)
        rooms, seats, streams = [], [], []
        for number in range(ROOMS):
            typed = {"options": [f"Dish {n}" for n in range(OPTIONS)]} if number % 2 else {}
            rooms.append(room := client.call("POST", "/v1/rooms", body=typed))
            path = f"/v1/rooms/{room['id']}"
            for name in range(MEMBERS):
                key = client.call("POST", f"{path}/members", body={"name": f"Guest {name}"})["key"]
                seats.append((path, key, client.call("GET", f"{path}/question", key)["item"]))
                listener = Connection(address, timeout=60)
                held.callback(listener.close)
                streams.append(listener.send_call("GET", f"{path}/events", key))

        def answer(seat):
            path, key, item = seat
            body = {"item": item, "value": int(random.integers(1, 6))}
            following = client.call("POST", f"{path}/answers", key, body)["item"]
            assert client.call("GET", f"{path}/question", key)["item"] == following != item

        def choose(_):
            members = random.choice(data.users.ids, MEMBERS, replace=False).tolist()
            body = {"members": members, "item": str(random.choice(data.items.ids))}
            client.call("POST", "/v1/choices", body=body)

        choose(None)
        laps = []
        for turn in range(ROUNDS):
            asked = seats[turn::MEMBERS]
            blocks = ((answer, asked[1::2]), (answer, asked[::2]), (choose, range(ROOMS // 2)))
            laps.append([seconds_each(*block) for block in blocks])
        for number, room in enumerate(rooms):
            status = client.call("POST", f"/v1/rooms/{room['id']}/close", room["host_key"])
            assert [member["answered"] for member in status["members"]] == [1] * MEMBERS
            for stream in streams[number * MEMBERS : (number + 1) * MEMBERS]:
                next(line for line in stream if line == b"event: result\n")
                assert json.loads(stream.readline().removeprefix(b"data: ")) == status
    typed, catalogue, choice = map(statistics.median, zip(*laps, strict=True))
    note = f"{ROOMS} rooms of {MEMBERS} in one process, with every stream open; two calls; SQLite"
    work, against = "A room's answer and the next question over HTTP", "Recording a choice"
    return [
        Row(f"{work}, {OPTIONS} typed options", against, typed, choice, at_most=3, note=note),
        Row(f"{work}, the sample's catalogue", against, catalogue, choice, at_most=3),
    ]


if __name__ == "__main__":
    for row in measure():
        print(" | ".join(row.cells()))
