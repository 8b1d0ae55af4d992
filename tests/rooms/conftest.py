import pytest

from tests.household import postgres, where  # noqa: F401
from tests.rooms.friends import FOOD, Party, films, serving


@pytest.fixture(scope="session")
def catalogue():
    return films()


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr("evenhand.service.rooms.opening.randbits", lambda _: 0)


@pytest.fixture
def client(catalogue, tmp_path):
    with serving(catalogue, tmp_path / "ledger.db") as client:
        yield client


@pytest.fixture
def party(client):
    return Party.open(client, title="Dinner", options=FOOD)
