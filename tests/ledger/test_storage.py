"""Formats, migrations, retries, and databases that are not what they should be."""

import json
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from fastapi.testclient import TestClient

import evenhand as eh
from evenhand.ledger import room_tables, schema, standings
from evenhand.ledger.errors import ConflictError
from evenhand.ledger.refits import Refits
from evenhand.ledger.transaction import Transaction
from evenhand.recommender import storage
from evenhand.recommender.refitting import refit
from evenhand.service.app import create_app
from tests.household import balances, survey

FIRST_FORMAT = Path(__file__).parent.parent / "fixtures" / "ledger-1.sqlite"
SECOND_FORMAT = FIRST_FORMAT.with_name("ledger-2.sqlite")


def restored(fixture, where):
    """A copy of a stored ledger. PostgreSQL gets its rows, in the tables of its format."""
    if "://" not in where:
        return shutil.copy(fixture, where)
    with (
        closing(sqlite3.connect(f"{fixture.as_uri()}?mode=ro", uri=True)) as stored,
        eh.Ledger(where) as ledger,
        ledger.database.writing() as connection,
    ):
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "evenhand.ledger:migrations")
        command.upgrade(config, stored.execute("SELECT * FROM evenhand_format").fetchone()[0])
        (tables := sa.MetaData()).reflect(connection)
        for table in tables.sorted_tables:
            connection.execute(table.delete())
            for row in stored.execute(f"SELECT {', '.join(table.c.keys())} FROM {table.name}"):
                connection.execute(table.insert().values(row))
    return where


def test_a_ledger_of_the_first_format_opens(anywhere, where):
    """The file was written by the first version. Never write it again: add a migration."""
    home = anywhere
    restored(FIRST_FORMAT, where)
    second, first = home.ledger.choices()
    assert (first.members, first.item, first.time) == (["ana", "bo"], "x", 1773521100)
    assert (second.satisfaction, second.reported) == ({"Zoë": 1, "bo": 0.5}, {"bo": 0.5})
    assert balances(home, ["ana", "bo"]) == pytest.approx([-0.5, 0.5 * 0.97 + 0.25])
    assert home.recommend(["Zoë"], k=1).items[0].utilities == {"Zoë": 1}
    assert home.choose(["ana", "bo"], "x", at="2026-03-14T20:45", key="first") == first
    with pytest.raises(eh.InputError, match='no user "zelda"'):
        home.recommend(["zelda"])
    assert home.choose(["ana", "cy"], "z").id > second.id
    assert [point["balance"] for point in home.balance(["bo"])[0]["history"]] == [0.5, 0.735]
    assert home.put_item("v") and home.ledger.people() == ["Zoë", "ana", "bo", "cy"]
    assert set(refit(home, home.ledger).data.users) == {"Zoë", "ana", "bo", "cy"}


def test_a_ledger_of_the_second_format_opens(anywhere, where):
    """It has something in every table. Never write it again: add a migration."""
    home, keys = anywhere, json.loads(SECOND_FORMAT.with_suffix(".json").read_text())
    restored(SECOND_FORMAT, where)
    assert balances(home, ["ana", "bo"]) == pytest.approx([-0.5, 0.5 * 0.97 + 0.25])
    assert home.choose(["ana", "bo"], "x", at="2026-03-14T20:45", key="first").id == 1
    assert home.item("v")["attributes"] == {"genres": ["Drama", "Comedy"], "year": 1999}
    assert list(home.data.items) == ["v", "x", "y", "z"] and "zelda" not in home.data.users
    assert home.data.named_groups == {"club": ("Zoë", "bo")}
    assert home.ledger.key_owner(keys["person"]) == "Zoë"
    held = home.export_person("Zoë")
    assert (held["limits"], held["seen"], held["wishes"]) == (["year<2000"], ["z"], ["x"])
    assert [(row["item"], row["value"]) for row in held["ratings"]] == [("v", 4), ("y", 5)]

    shared = Refits(home.ledger.database)
    stored = storage.from_bytes(shared.model(shared.row()))
    assert (shared.row().version, "Zoë" in stored.scorer.data.users) == (2, True)
    assert stored.origin.held.ledger == home.ledger.state().head.ledger_id

    with home.ledger.database.writing() as connection:
        connection.execute(room_tables.rooms.update().values(expires=2**35))
    client = TestClient(create_app(home), "http://localhost")
    room, member = f"/v1/rooms/{keys['room']}", {"Authorization": f"Bearer {keys['member']}"}
    assert client.get(room, headers=member).json()["result"]["items"][0]["item"] == "Thai"
    answers = client.get(f"{room}/answers", headers=member).json()["answers"]
    assert {answer["item"]: answer["value"] for answer in answers} == {
        "Pizza": 1,
        "Sushi": 5,
        "Thai": 4,
    }


def test_a_migration_that_fails_leaves_the_old_format(where, monkeypatch):
    restored(FIRST_FORMAT, where)
    with eh.Ledger(where) as ledger:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(standings, "replay_all", lambda _: 1 / 0)
            ledger.choices()
        with ledger.database.reading() as connection:
            assert connection.scalar(sa.text("SELECT * FROM evenhand_format")) == "1"
            assert "evenhand_people" not in sa.inspect(connection).get_table_names()
        assert len(ledger.choices()) == 2


def test_the_migrations_build_the_schema_that_the_code_uses(anywhere):
    anywhere.ledger.database.create()
    with anywhere.ledger.database.reading() as connection:
        options = {"version_table": schema.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.FORMAT


@pytest.mark.slow
def test_processes_may_migrate_at_once(anywhere, where):
    script = (
        "import sys, alembic.command, evenhand as eh; ledger = eh.Ledger(sys.argv[1]);"
        "print(flush=True); input(); ledger.erase(sys.argv[2])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    racers = [subprocess.Popen([sys.executable, "-c", script, where, n], **pipes) for n in "abc"]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.write(b"\n")
    assert [(racer.communicate(), racer.returncode)[1] for racer in racers] == [0, 0, 0]
    assert all(name in anywhere.ledger.state().erased for name in "abc")


def test_a_key_makes_a_retry_safe(anywhere):
    choice = anywhere.choose(["ana", "bo"], "x", key="evening")
    assert anywhere.choose(["bo", "ana"], "x", context={}, key="evening") == choice
    without_them = survey({"al": (1, 5)}, items=("a", "b")).remembering(anywhere.ledger)
    assert without_them.choose(["ana", "bo"], "x", key="evening") == choice
    with pytest.raises(ConflictError, match="another request"):
        anywhere.choose(["ana", "bo"], "y", key="evening")
    assert anywhere.ledger.choices() == [choice]


def test_racing_retries_record_one_choice_each(anywhere, model, where):
    def write(_):
        with eh.Ledger(where) as own:
            home = model.remembering(own)
            return [home.choose(["ana", "bo"], "x", key=str(key)).id for key in range(4)]

    with ThreadPoolExecutor(8) as pool:
        acknowledged = list(pool.map(write, range(8)))
    assert acknowledged == [[choice.id for choice in anywhere.ledger.choices()[::-1]]] * 8


def test_a_write_that_fails_half_way_leaves_nothing(anywhere, monkeypatch):
    def interrupted(connection, choice, write=Transaction.add_choice):
        write(connection, choice)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Transaction, "add_choice", interrupted)
        anywhere.choose(["ana", "bo"], "x", key="evening")
    assert anywhere.ledger.choices() == []
    assert anywhere.choose(["ana", "bo"], "y", key="evening").id == 1


def test_a_newer_format_is_refused(anywhere, where):
    anywhere.choose(["ana"], "x")
    with anywhere.ledger.database.writing() as connection:
        connection.exec_driver_sql("UPDATE evenhand_format SET version_num = '99'")
    with eh.Ledger(where) as reopened, pytest.raises(eh.InputError, match="Upgrade Evenhand"):
        reopened.choices()


def test_other_files_are_left_alone(model, base_csv, tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.db")) as other:
        other.execute("CREATE TABLE photos (name)")
    for path in (base_csv, tmp_path / "app.db"):
        before = path.read_bytes()
        with pytest.raises(eh.InputError, match="other kind of file"):
            model.remembering(path).choose(["ana"], "x")
        assert path.read_bytes() == before
    with pytest.raises(eh.InputError, match="not a file"):
        model.remembering(tmp_path).choose(["ana"], "x")


def test_the_file_is_private_and_its_loss_is_noticed(model, tmp_path):
    path = tmp_path / "odd ?#% name.db"
    home = model.remembering(path)
    home.choose(["ana"], "x")
    assert path.stat().st_mode & 0o777 == 0o600
    path.unlink()
    with pytest.raises(eh.LedgerUnavailableError):
        home.choose(["ana"], "x")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:secret@127.0.0.1:port/db",
        "postgresql://me:top@secret@127.0.0.1/db",
        "postgresql:/me:secret@127.0.0.1/db",
        "me:secret@127.0.0.1/db",
        "postgresql:me:secret@127.0.0.1",
        "mysql://me:secret@127.0.0.1/db",
        "host=127.0.0.1 password=secret",
        ":memory:",
    ],
)
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(eh.InputError) as refused:
        eh.Ledger(url)
    assert "secret" not in str(refused.value)


@pytest.mark.slow
def test_a_wrong_password_is_not_repeated(postgres):
    ledger = eh.Ledger(f"postgresql://evenhand:mistyped@127.0.0.1:{postgres.port}/postgres")
    with pytest.raises(eh.LedgerUnavailableError, match="authentication") as refused:
        ledger.choices()
    assert "mistyped" not in f"{refused.value} {ledger!r}"


def test_no_database_library_is_imported_without_a_ledger():
    script = "import sys, evenhand.cli.app, evenhand.recommender.model; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"sqlalchemy", "alembic", "fastapi"} & set(loaded)
