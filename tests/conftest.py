import os

import pytest
from hypothesis import HealthCheck, settings

from tests import real_data

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("EVENHAND_EXAMPLES", "40")),
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

BASE = (
    "user,item,rating,timestamp\n"
    "1,a,5,1\n1,b,2,2\n2,a,4,3\n2,c,5,4\n3,b,4,5\n3,d,5,6\n4,c,3,7\n4,e,4,8\n"
)


@pytest.fixture
def base_csv(tmp_path):
    path = tmp_path / "base.csv"
    path.write_text(BASE)
    return path


@pytest.fixture(scope="session")
def real():
    """Look up the folder of a public data set by name, or skip the test."""

    def folder(name):
        try:
            return real_data.folder(name)
        except FileNotFoundError as error:
            pytest.skip(str(error))

    return folder


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run the command line in this process, in the test's folder: (exit code, output, errors)."""
    from evenhand.cli.app import main

    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr("sys.argv", ["evenhand", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "real" in item.fixturenames:
            item.add_marker("slow")
