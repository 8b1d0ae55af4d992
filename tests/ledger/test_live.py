"""Refits in real processes: swapped in whole, shared, resumed, and harmless when they fail."""

import gc
import itertools
import pickle
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import psutil
import pytest

import evenhand as eh
from evenhand.ledger import refits
from evenhand.recommender.live import LiveModel, RefitPolicy
from tests.household import SCORES, film_tables, films, listed, ratings, survey

pytestmark = pytest.mark.slow


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return found


def settled(live):
    wait_until(lambda: not live.status()["refitting"])
    return live.status()


def refitted(live):
    live.request_refit()
    assert live.status()["refitting"]
    return settled(live)


def refit_processes():
    found = []
    for child in psutil.Process().children():
        try:
            found += [child] if "refit_process" in " ".join(child.cmdline()) else []
        except psutil.Error:
            continue
    return found


def test_replicas_share_a_refit_and_a_restart_resumes_from_it(where):
    with LiveModel(films(), where, "ease") as one, LiveModel(films(), where, "ease") as other:
        one.current.put_item("g1", "Gale")
        one.current.rate("noor", {"g1": 5, "f00": 4})
        assert (other.status()["version"], other.status()["pending"]) == (1, 3)
        assert refitted(one)["version"] == settled(other)["version"] == 2
        assert other.status()["pending"] == 0 and "noor" in other.current.scorer.data.users
        assert other.current.export_person("p0")["attributes"] == {"gender": ["m"]}
        answer = one.current.recommend(["noor", "p1"]).to_dict()
        assert other.current.recommend(["noor", "p1"]).to_dict() == answer
    with LiveModel(films(), where, "ease") as again:
        assert (again.created, again.status()["version"]) == (False, 2)
        assert again.current.recommend(["noor", "p1"]).to_dict() == answer
    with LiveModel(films(people=31), where, "ease") as grown:
        assert {"noor", "p30"} <= set(grown.current.data.users)


def test_it_refits_when_enough_has_changed_and_loses_no_write_meanwhile(tmp_path):
    log = eh.read(ratings().rename({"rating": "amount"}))
    policy, stop, written, faults = RefitPolicy(entries=5, pause=0), threading.Event(), [], []

    def write(live):
        try:
            for number in itertools.takewhile(lambda _: not stop.wait(0.1), itertools.count()):
                written.append(live.current.rate("noor", {"x": 1}, key=str(number)))
                assert len(live.current.ratings("noor")) == len(written)
                assert listed(live.current, ["ana", "noor"])
        except Exception as fault:
            faults.append(fault)

    with LiveModel(log, tmp_path / "ledger.db", policy=policy) as live:
        live.current.rate("ana", {"x": 1})
        assert not live.status()["refitting"]
        (writer := threading.Thread(target=write, args=(live,))).start()
        wait_until(lambda: faults or live.status()["version"] >= 3)
        stop.set()
        writer.join()
        assert not faults and live.status()["failures"] == 0


def test_a_killed_or_failed_refit_leaves_the_old_model(tmp_path):
    with LiveModel(films(), tmp_path / "ledger.db", "content") as live:
        before = listed(live.current, ["p0"])
        live.request_refit()
        wait_until(refit_processes)[0].kill()
        status = settled(live)
        assert (status["version"], status["failures"]) == (1, 1) and "killed" in status["error"]
        live.current.put_items({item: {} for item in live.current.data.items})
        status = refitted(live)
        assert (status["version"], status["failures"]) == (1, 2) and "features" in status["error"]
        assert listed(live.current, ["p0"]) == before
        live.current.put_items({item: {"attributes": {"kind": "film"}} for item in before})
        assert refitted(live) | {"fitted_at": None} == {
            **{"version": 2, "refitting": False, "pending": 0},
            **{"failures": 2, "error": None, "fitted_at": None},
        }


def test_the_refit_of_a_server_that_died_is_taken_over(where, monkeypatch):
    live = LiveModel(survey(), where)
    shared = refits.Refits(live.ledger.database)
    dead = shared.claim(seen := shared.row())
    assert shared.claim(seen) is None and live.status()["refitting"]
    monkeypatch.setattr("evenhand.recommender.live.LEASE_SECONDS", 1)
    with live:
        status = settled(live)
        assert (status["version"], status["failures"]) == (2, 1)
        with pytest.raises(eh.InputError, match="took over"):
            shared.publish(dead, b"late", "digest")


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_refit_whose_server_died_while_sending_the_job_ends_in_silence(share):
    job = pickle.dumps(list(range(1000)))
    command = [sys.executable, "-c", "from evenhand.recommender.refit_process import main; main()"]
    ended = subprocess.run(command, input=job[: int(share * len(job))], capture_output=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (1, b"", b"")


def test_stopping_ends_the_refit_and_leaves_the_request_open(tmp_path):
    with LiveModel(None, tmp_path / "ledger.db") as live:
        live.request_refit()
        wait_until(refit_processes)
    assert not refit_processes()
    with LiveModel(None, tmp_path / "ledger.db") as live:
        assert (settled(live)["version"], live.status()["failures"]) == (2, 0)


def stored_bytes(ledger):
    if ledger.database.path:
        return b"".join(path.read_bytes() for path in ledger.database.path.parent.iterdir())
    from evenhand.ledger.schema import metadata

    with ledger.database.reading() as connection:
        rows = [
            row for table in metadata.sorted_tables for row in connection.execute(table.select())
        ]
    return repr(rows).encode()


def in_memory(name):
    gc.collect()
    return any(isinstance(o, eh.Dataset) and name in o.users.ids for o in gc.get_objects())


def test_after_erasure_and_its_refit_nothing_holds_the_person(where):
    name = "".join(reversed("aiboneZ"))
    with LiveModel(survey(SCORES | {name: (1, 2, 3, 4)}).data, where) as live:
        live.current.put_group("club", ["ana", name])
        live.current.add_key(name)
        live.current.rate(name, {"x": 5}, key=name)
        live.current.choose(["ana", name], "x")
        refitted(live)
        assert name.encode() in stored_bytes(live.ledger)
        live.current.erase(name)
        assert name.encode() not in stored_bytes(live.ledger) and live.status()["refitting"]
        assert settled(live)["version"] == 3
        assert name.encode() not in stored_bytes(live.ledger)
        assert listed(live.current, ["ana"])
        assert not in_memory(name)


def test_a_saved_fair_mf_lets_go_of_someone_erased_too(tmp_path):
    feedback, tables = film_tables()
    feedback = feedback.with_columns(feedback["user"].replace("p3", "Quillon"))
    eh.fit(eh.read(feedback, users=tables["users"]), "fair-mf:by=gender").save(tmp_path / "model")
    with LiveModel(eh.load(tmp_path / "model"), tmp_path / "ledger.db") as live:
        live.current.erase("Quillon")
        status = refitted(live)
        assert (status["version"], status["error"]) == (2, None)
        assert not in_memory("Quillon")


def test_a_scorer_that_cannot_be_imported_is_refitted_too(tmp_path, monkeypatch):
    monkeypatch.setattr(eh.SCORERS, "_parts", dict(eh.SCORERS._parts))

    @eh.SCORERS.register
    @dataclass(frozen=True)
    class Counting(eh.Popular):
        """Like a scorer in a plugin, it belongs to no module."""

        name: ClassVar[str] = "counting"

        def learn(self, data, seed):
            return {"rows": np.array([len(data.feedback)])}

    with LiveModel(films(), tmp_path / "ledger.db", "counting") as live:
        live.current.rate("noor", {"f00": 5})
        assert refitted(live)["error"] is None
        assert live.current.scorer.state["rows"] == len(films().feedback) + 1
