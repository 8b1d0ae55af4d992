"""Real worker processes, on loopback."""

import subprocess
import sys
import time

import numpy as np
import polars as pl
import psutil
import pytest

import evenhand as eh
from evenhand.batching import pieces

pytest.importorskip("distributed")
pytestmark = pytest.mark.slow


def test_a_killed_worker_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_GROUPS", 50)
    model = eh.fit(eh.sample(users=60))
    random = np.random.default_rng(0)
    members = ["|".join(random.choice(model.data.users.ids, 3)) for _ in range(1500)]
    pl.DataFrame({"group": range(1500), "members": members}).write_parquet(tmp_path / "g.parquet")
    others = {child.pid for child in psutil.Process().children()}
    listening, killed = set(), []

    def kill_one(done, total):
        if done != 5:
            return
        ours = [child for child in psutil.Process().children() if child.pid not in others]
        workers = [child for child in ours if "spawn_main" in " ".join(child.cmdline())]
        for process in [psutil.Process(), *workers]:
            listening.update(c.laddr.ip for c in process.net_connections() if c.status == "LISTEN")
        workers[0].kill()
        killed.append(len(workers))

    eh.batch_to(tmp_path / "out", model, tmp_path / "g.parquet", workers=2, progress=kill_one)
    assert killed == [2]
    assert listening == {"127.0.0.1"}
    assert pl.read_parquet(tmp_path / "out").equals(eh.batch(model, tmp_path / "g.parquet"))


@pytest.fixture
def empty_cluster():
    import distributed

    addresses = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    settings = {"host": "127.0.0.1", "processes": True, "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(
        n_workers=0, threads_per_worker=1, **settings, **addresses
    ) as local:
        yield local


def test_a_cluster_without_workers_says_so(empty_cluster, monkeypatch):
    monkeypatch.setattr("evenhand.engine.cluster._PATIENCE_SECONDS", 1)
    groups = pl.DataFrame({"group": ["g"], "members": ["ana|bo"]})
    with pytest.raises(eh.InputError, match="no workers"):
        eh.batch(eh.fit(eh.sample(users=24)), groups, scheduler=empty_cluster.scheduler_address)


def test_a_terminated_batch_leaves_no_model_on_the_cluster(empty_cluster):
    def held():
        return [name for name in empty_cluster.scheduler.worker_plugins if "evenhand" in name]

    def wait_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    empty_cluster.scale(1)
    endless = (
        "import itertools, sys\n"
        "from evenhand.engine.cluster import Cluster\n"
        "for _ in Cluster(scheduler=sys.argv[1]).map(max, 1, itertools.count()): pass"
    )
    with subprocess.Popen([sys.executable, "-c", endless, empty_cluster.scheduler_address]) as job:
        try:
            wait_until(lambda: held() or job.poll() is not None)
            assert held()
        finally:
            job.terminate()
    wait_until(lambda: not held())
