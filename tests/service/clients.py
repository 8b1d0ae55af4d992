"""Ways to call the service from a test's own process."""

import threading
import time
from contextlib import contextmanager

import uvicorn
from fastapi.testclient import TestClient

from evenhand.service.app import create_app
from evenhand.service.server import listening

TOKEN = "a-token-for-this-test"


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def serving(model, access=None):
    return TestClient(create_app(model, access), "http://127.0.0.1:8000")


@contextmanager
def on_a_socket(app, **options):
    """The application behind Uvicorn, in a thread. Gives the server and its URL."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", **options))
    with listening("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield server, url
        finally:
            server.should_exit = True
            thread.join()


def eventually(find, seconds=180):
    """The first true value that `find` gives."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)
    return found
