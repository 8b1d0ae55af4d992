"""Poolers, locks, encodings, odd paths and full disks."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import PureWindowsPath

import pytest

import evenhand as eh
from evenhand.ledger import engines
from evenhand.ledger.records import Rating
from evenhand.recommender.live import LiveModel
from tests.household import first
from tests.ledger.test_live import refitted
from tests.services import running_pgbouncer


@pytest.mark.slow
def test_everything_works_through_pgbouncer_in_transaction_mode(model, postgres):
    with running_pgbouncer(postgres) as port:
        pooled = postgres.new_database().replace(f":{postgres.port}/", f":{port}/")
        with LiveModel(model, pooled) as live, eh.Ledger(pooled) as other:
            homes = live.current, model.remembering(other)

            def choose(number):
                return homes[number % 2].choose(["ana", "bo"], "x", key=str(number)).id

            with ThreadPoolExecutor(4) as pool:
                acknowledged = sorted(pool.map(choose, range(40)))
            assert acknowledged == [choice.id for choice in other.choices()[::-1]]
            assert len(acknowledged) == 40 and first(homes[1], ["ana", "bo"]) == "y"
            assert refitted(live)["version"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("table", ["evenhand_head", "evenhand_seats"])
def test_a_locked_table_gives_an_error_and_not_an_endless_wait(model, postgres, monkeypatch, table):
    import psycopg

    with eh.Ledger(url := postgres.new_database()) as ledger:
        home = model.remembering(ledger)
        home.choose(["ana", "bo"], "x")
        monkeypatch.setattr(engines, "TIMEOUT", 0.2)
        with psycopg.connect(url) as locker:
            locker.execute(f"LOCK TABLE {table}")
            for call in (lambda: home.recommend(["ana"]), lambda: home.choose(["ana"], "x")):
                with pytest.raises(eh.LedgerUnavailableError, match="lock timeout"):
                    call()
        assert first(home, ["ana", "bo"]) == "y"


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_other_encodings_work_or_say_why_not(model, postgres, encoding):
    with eh.Ledger(postgres.new_database(encoding)) as ledger:
        home = model.remembering(ledger)
        home.put_item("v", "千と千尋 🍿")
        home.rate("Zoë", {"v": 5})
        assert home.recommend(["Zoë"], only=["v"]).items[0].title == "千と千尋 🍿"
        if encoding == "LATIN1":
            with pytest.raises(eh.InputError, match="ENCODING 'UTF8'"):
                home.rate("千尋", {"x": 5})
        else:
            home.rate("千尋", {"x": 5})
        assert ledger.people() == ["Zoë", "千尋"][: 1 if encoding == "LATIN1" else 2]


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\nas\films\home.db", "file:////nas/films/home.db?mode=rw"),
        (r"C:\Users\Zoë\a #1.db", "file:///C:/Users/Zo%C3%AB/a%20%231.db?mode=rw"),
    ],
)
def test_a_windows_path_gives_a_uri_with_no_host(path, uri):
    assert engines.sqlite_uri(PureWindowsPath(path)) == uri


def test_sqlite_is_told_to_wait_for_the_drive(home):
    home.choose(["ana"], "x")
    with home.ledger.database.reading() as connection:
        asked = ("synchronous", "fullfsync", "secure_delete")
        assert [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in asked] == [
            3,
            1,
            1,
        ]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="It limits the size of files with setrlimit.")
@pytest.mark.parametrize("name", ["new.parquet", "new.csv"])
def test_an_export_that_does_not_fit_gives_one_message_and_keeps_the_old_file(home, tmp_path, name):
    rows = [Rating(f"{n * 7919:x}", "x", {}, n, "rating", 3) for n in range(5000)]
    home.ledger.add_ratings(rows, home.ledger.state())
    (tmp_path / name).write_text("earlier")
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096));"
        "from evenhand.cli.app import main; main()"
    )
    words = ["ledger", "ledger.db", "--export-feedback", name, "--force"]
    command = [sys.executable, "-B", "-c", script, *words]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, f"Error: {name}: File too large.\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ledger.db", name]
    assert (tmp_path / name).read_text() == "earlier"
