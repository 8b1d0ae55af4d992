"""Real worker processes, on loopback."""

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
