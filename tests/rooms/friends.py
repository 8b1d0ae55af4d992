"""Rooms as their users drive them: over HTTP, and from `evenhand room`."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import polars as pl
import uvicorn

import evenhand as eh
from evenhand.service.access import Access
from evenhand.service.app import create_app

TOKEN = "the-operator's-token-in-this-test"
FOOD = ["Pizza", "Sushi", "Thai", "Tacos"]
TASTES = {
    "Ana": {"Pizza": 5, "Sushi": 1, "Thai": 4, "Tacos": 3},
    "Bo": {"Pizza": 1, "Sushi": 5, "Thai": 4, "Tacos": 2},
    "Cy": {"Pizza": 5, "Sushi": 2, "Thai": 4, "Tacos": 2},
}
MENU = {
    "Satay": {"cuisine": "Thai", "price": 15, "allergens": ["peanuts", "soy"]},
    "Curry": {"cuisine": "Thai", "price": 12, "allergens": ["fish"]},
    "Pad see ew": {"cuisine": "Thai", "price": 10, "allergens": ["soy"]},
    "Pizza": {"cuisine": "Italian", "price": 4, "allergens": ["gluten"]},
    "Special": {"cuisine": "French", "price": 30},
}
FILMS = {
    "item": ["f1", "f2", "f3", "f4", "f5"],
    "title": ["Night Train", "Big Laugh", "Small Laugh", "The Cellar", "Long Walk"],
    "genre": ["drama", "comedy", "comedy", "horror", "drama"],
    "image": ["https://posters.example/1.png", "https://other.example/2.png", None, None, None],
}


def bearer(key):
    return {"Authorization": f"Bearer {key}"} if key else {}


def films():
    """Each person has seen the first film, and the crowd has rated them all."""
    rows = [(name, "f1", 6) for name in ("ana", "bo", "zelda")]
    rows += [(f"u{u}", f"f{i}", 1 + (u * i + i) % 10) for u in range(12) for i in range(1, 6)]
    table = pl.DataFrame(rows, schema=["user", "item", "rating"], orient="row")
    return eh.fit(eh.read(table, items=pl.DataFrame(FILMS), scale=(1, 10)), "popular")


@contextmanager
def serving(model, ledger, token=TOKEN, public_url=None):
    """A client of a real server on loopback. It runs in this process, so a test can patch it."""
    access = Access(token=token, public_url=public_url, image_hosts=("posters.example",))
    app = create_app(model.remembering(ledger), access)
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_level="warning", ws="none"))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        wait_until(lambda: server.started)
        port = server.servers[0].sockets[0].getsockname()[1]
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, verify=False) as client:
            client.service = app.state.service
            yield client
    finally:
        app.state.service.stopping.set()
        server.should_exit = True
        thread.join()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.02)
    return found


def ok(response):
    assert response.is_success, f"{response.status_code} {response.text}"
    return response.json()


def personal_key(client, person):
    return ok(client.post(f"/v1/users/{person}/keys", headers=bearer(TOKEN)))["key"]


class Party:
    """One room. `who` is a member's name, "host", or else a key."""

    def __init__(self, client, opened):
        self.client, self.id, self.keys = client, opened["id"], {"host": opened["host_key"]}

    @classmethod
    def open(cls, client, key=TOKEN, **body):
        return cls(client, ok(client.post("/v1/rooms", json=body, headers=bearer(key))))

    def call(self, who, method, path="", body=None, retry=None):
        headers = bearer(self.keys.get(who, who)) | ({"Idempotency-Key": retry} if retry else {})
        return self.client.request(method, f"/v1/rooms/{self.id}{path}", json=body, headers=headers)

    def get(self, who, path=""):
        return ok(self.call(who, "GET", path))

    def join(self, name, key=None):
        self.keys[name] = ok(self.call(key, "POST", "/members", {"name": name}))["key"]

    def answer(self, who, item, value):
        return ok(self.call(who, "POST", "/answers", {"item": item, "value": value}))

    def answers(self, who):
        return {a["item"]: a["value"] for a in self.get(who, "/answers")["answers"]}

    def tell(self, tastes):
        """Everyone joins, if they have not, and says all that they think."""
        for name, taste in tastes.items():
            if name not in self.keys:
                self.join(name)
            for item, value in taste.items():
                self.answer(name, item, value)
        return self

    def close(self):
        return [pick["item"] for pick in ok(self.call("host", "POST", "/close"))["result"]["items"]]

    def went(self, item=None):
        return ok(self.call("host", "PUT", "/choice", {"item": item}))

    def next(self, **body):
        return Party(self.client, ok(self.call("host", "POST", "/next", body)))

    def names(self):
        return [member["name"] for member in self.get("host")["members"]]

    @contextmanager
    def events(self, who):
        """An iterator over the stream's statuses."""
        headers = bearer(self.keys[who])
        with self.client.stream("GET", f"/v1/rooms/{self.id}/events", headers=headers) as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            lines = response.iter_lines()
            yield (json.loads(line[6:]) for line in lines if line.startswith("data: "))


class RoomCommand:
    """`evenhand room` in a process of its own. `inside` is a command that it is run by."""

    def __init__(self, folder, *words, inside=(), stdin=subprocess.DEVNULL):
        self.output = tempfile.NamedTemporaryFile(suffix=".log")  # noqa: SIM115 (closed on exit)
        self.process = subprocess.Popen(
            [*inside, sys.executable, "-m", "evenhand", "room", *map(str, words)],
            cwd=folder,
            stdin=stdin,
            stdout=self.output,
            stderr=subprocess.STDOUT,
            env=os.environ | {"EVENHAND_TOKEN": ""},
        )

    @property
    def log(self):
        return Path(self.output.name).read_text()

    def printed(self, pattern):
        def search():
            assert self.process.poll() is None, self.log
            return re.search(pattern, self.log)

        return wait_until(search, 300)

    @property
    def link(self):
        return self.printed(r"Join: (\S+)\n")[1]

    @property
    def host_link(self):
        return self.printed(r"yourself\): (\S+)\n")[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.output.close()
