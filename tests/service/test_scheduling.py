"""Heavy requests beside light ones, over real sockets. Events order the steps, not clocks."""

import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from evenhand.core.time_limit import check_time
from evenhand.service import limits, scheduling
from evenhand.service.app import create_app
from evenhand.strategies.aggregates import Average
from tests.service.clients import bearer, eventually, on_a_socket

pytestmark = pytest.mark.slow

LIGHT = {"members": ["ana", "bo"]}
HEAVY = LIGHT | {"strategy": "average"}


class Endless:
    """Stands in for a strategy's work: it computes until it is told to end, or is stopped."""

    def __init__(self):
        self.running, self.steps, self.done = set(), 0, threading.Event()

    def __call__(self, panel, k):
        self.running.add(threading.get_ident())
        try:
            while not self.done.is_set():
                self.steps += sum(range(1000)) > 0
                check_time()
        finally:
            self.running.remove(threading.get_ident())
        return panel.top(panel.mean(), k)


@pytest.fixture
def endless(monkeypatch):
    monkeypatch.setattr(Average, "select", work := Endless())
    yield work
    work.done.set()


@pytest.fixture
def app(home):
    home.recommend(**LIGHT).to_dict()
    return create_app(home)


@pytest.fixture
def http(app):
    with on_a_socket(app) as (_, url), httpx.Client(base_url=url, timeout=120) as client:
        yield client


def test_light_requests_are_answered_while_fifty_heavy_ones_run(http, endless):
    usual = sys.getswitchinterval()
    with ThreadPoolExecutor(50) as pool:
        heavy = [pool.submit(http.post, "/v1/recommendations", json=HEAVY) for _ in range(50)]
        try:
            eventually(lambda: len(endless.running) == 50)
            assert http.post("/v1/recommendations", json=LIGHT).is_success
            assert http.get("/healthz").is_success
            assert len(endless.running) == 50
        finally:
            endless.done.set()
    assert all(answer.result().is_success for answer in heavy)
    assert sys.getswitchinterval() == usual


def test_heavy_work_pauses_while_a_light_request_is_in_hand(app, http, endless, monkeypatch):
    def stands_still():
        before = endless.steps
        time.sleep(0.2)
        return endless.steps == before

    monkeypatch.setattr(scheduling, "_PAUSE", 600)
    with ThreadPoolExecutor() as pool:
        pool.submit(http.post, "/v1/recommendations", json=HEAVY)
        try:
            eventually(lambda: endless.running)
            with app.state.service.scheduler.in_hand("a light request"):
                eventually(stands_still, 20)
                paused_at = endless.steps
            eventually(lambda: endless.steps > paused_at, 20)
        finally:
            endless.done.set()


def test_work_ends_when_its_client_has_left(http, endless, monkeypatch):
    monkeypatch.setattr(limits, "WORK_SECONDS", 10**6)
    with pytest.raises(httpx.ReadTimeout):
        http.post("/v1/recommendations", json=HEAVY, timeout=2)
    eventually(lambda: 'status="499"' in http.get("/metrics").text, 20)
    assert endless.steps
    assert not endless.running


def test_work_ends_at_the_time_limit(http, endless, monkeypatch):
    monkeypatch.setattr(limits, "WORK_SECONDS", 0.1)
    refused = http.post("/v1/recommendations", json=HEAVY)
    assert refused.status_code == 422
    assert "the limit of 0.1 seconds" in refused.json()["detail"]


def test_without_uvloop_replies_are_not_held_back_by_nagles_algorithm(app):
    with on_a_socket(app, loop="asyncio") as (server, url), httpx.Client(timeout=120) as client:
        client.get(f"{url}/livez")
        [connection] = server.server_state.connections
        accepted = connection.transport.get_extra_info("socket")
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_slow_look_at_a_personal_key_leaves_the_body_to_be_read(home, monkeypatch):
    key, owner = home.add_key("ana"), home.ledger.key_owner
    monkeypatch.setattr(home.ledger, "key_owner", lambda sent: time.sleep(0.1) or owner(sent))
    with on_a_socket(create_app(home)) as (_, url):
        body = {"member": "ana", "ratings": {"x": 3}}
        answer = httpx.post(f"{url}/v1/feedback", json=body, headers=bearer(key), timeout=20)
    assert answer.status_code == 201
