import pytest

from tests.auditing.simulated import ratings, two_camps


@pytest.fixture(scope="session")
def people():
    return ratings()


@pytest.fixture(scope="session")
def camps():
    return two_camps()
