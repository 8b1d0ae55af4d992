import pytest

from tests.household import anywhere, home, model, postgres, where  # noqa: F401
from tests.service.clients import serving
from tests.service.pages import browser, visit  # noqa: F401


@pytest.fixture
def client(home):  # noqa: F811
    return serving(home)
