"""`evaluate` and `audit --by gender` on a million ratings, against Evenhand 0.1.0, in CPU time.

Run as a script, this does one job with whichever Evenhand is on the path, and prints the outcome.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import evenhand as eh

RELEASE = "4271d4b"
"""The commit of 0.1.0."""
USERS, ITEMS, RATINGS = 20_000, 20_000, 1_000_000
UNCHANGED = ("average", "least-misery", "most-pleasure", "fargo", "gfar", "ep-fuzzda")
"""Strategies whose lists are the release's, given the same utilities."""
OF_RATINGS = ("value", "absolute", "under", "over", "non-parity", "mae", "group-parity")
"""The audit's measures that do not depend on which scorer makes the lists."""


def measure():
    from benchmarks.harness import Row
    from benchmarks.processes import python

    with tempfile.TemporaryDirectory() as scratch:
        released, mid, small = (
            _released(Path(scratch)),
            Path(scratch, "mid"),
            Path(scratch, "small"),
        )
        _write(mid, USERS, RATINGS)
        _write(small, 500, 30_000)

        def both(job, folder, scorer):
            old = python("-P", __file__, job, folder, scorer, PYTHONPATH=str(released))
            return json.loads(python("-P", __file__, job, folder, scorer)), json.loads(old)

        # Both must agree where their utilities are the same.
        new, old = both("evaluate", small, "svd")
        _assert_same(new["figures"], old["figures"])
        for job, work in (("evaluate", "`evaluate`"), ("audit", "`audit --by gender`")):
            new, old = both(job, mid, "als")
            if job == "audit":
                _assert_same(new["figures"], old["figures"])
            against = "Evenhand 0.1.0, CPU time without start-up"
            seconds = new["seconds"], old["seconds"]
            yield Row(f"{work} with `als`, a million ratings", against, *seconds, faster=3)
            auto = json.loads(python("-P", __file__, job, mid, "auto"))["seconds"]
            note = "`auto` validates its choice; 0.1.0 takes `als` unseen"
            yield Row("The same with `auto`", against, auto, old["seconds"], faster=3, note=note)


def _released(scratch):
    """The release's source, unpacked from this repository's history."""
    git = ["git", "-C", str(Path(__file__).parents[1]), "archive", RELEASE, "src"]
    archive = subprocess.run(git, capture_output=True, check=False)
    if archive.returncode:
        raise FileNotFoundError(f"The git history lacks {RELEASE}.")
    subprocess.run(["tar", "-x", "-C", scratch], input=archive.stdout, check=True)
    return scratch / "src"


def _write(folder, users, count):
    from benchmarks.catalogues import ratings

    rows = ratings(users, ITEMS, count).feedback
    folder.mkdir()
    table = {"user": rows.user, "item": rows.item, "rating": rows.value}
    pl.DataFrame(table).write_csv(folder / "ratings.csv")
    genders = np.random.default_rng(0).choice(["F", "M"], users)
    pl.DataFrame({"user": np.arange(users), "gender": genders}).write_csv(folder / "users.csv")


def _assert_same(new, old):
    assert len(old) > 10
    ours, theirs = (np.array([side[name] for name in old], dtype=float) for side in (new, old))
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


def _run(job, folder, scorer):
    data, start = eh.read(folder), time.process_time()
    if job == "audit":
        figures = {
            f"{found['segment']} {found['measure']}": [found["value"], *found["chance"]]
            for found in eh.audit(data, "gender", scorer=scorer).to_dict()["findings"]
            if found["measure"] in OF_RATINGS
        }
    else:
        figures = {
            f"{entry['strategy']} {name}": list(estimate.values())
            for entry in eh.evaluate(data, scorer=scorer).to_dict()["results"]
            for name, estimate in entry["metrics"].items()
            if entry["strategy"] in UNCHANGED
        }
    return {"seconds": time.process_time() - start, "figures": figures}


if __name__ == "__main__":
    job, folder, scorer = sys.argv[1:]
    _run(job, Path(folder).with_name("small"), scorer)  # Imports and compiles.
    print(json.dumps(_run(job, folder, scorer)))
