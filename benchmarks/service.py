"""The request rate of a recommendation: against health checks, and with a second worker."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import httpx
import numpy as np

import evenhand as eh
from benchmarks.harness import Row
from tests.real_data import folder
from tests.services import Server

GROUPS, EVENINGS, CONNECTIONS, SECONDS, ROUNDS = 200, 3, 16, 1, 5
ASKING = "/v1/recommendations"

_SCRIPT = """
local requests, turn = {}, 0
function init()
  for body in io.lines(%s) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  turn = turn %% #requests + 1
  return requests[turn]
end
"""


def seconds_per_request(url, *options):
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", *options, url]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in output or "Socket errors" in output:
        raise RuntimeError(f"Some requests failed:\n{output}")
    return 1 / float(re.search(r"Requests/sec:\s+([\d.]+)", output)[1])


def check_answers(url, home, groups):
    with httpx.Client(base_url=url, timeout=120) as client:
        for group in groups:
            answer = client.post(ASKING, json={"members": group}).json()
            assert answer["items"] == home.recommend(group).to_dict(detail=False)["items"]


def prepare(scratch):
    """A saved model, a ledger in which every group has a past, and those groups' requests."""
    model = eh.fit(eh.read(folder("ml-100k")))
    model.save(scratch / "model")
    home, random = model.remembering(scratch / "ledger.db"), np.random.default_rng(0)
    groups = [random.choice(model.data.users.ids, 4, replace=False).tolist() for _ in range(GROUPS)]
    for group in groups * EVENINGS:
        home.choose(group, home.recommend(group, k=1).items[0].item)
    # A request that names its strategy is not decided with others.
    for name, more in (("post", {}), ("alone", {"strategy": "balanced"})):
        bodies = (json.dumps({"members": group, **more}) for group in groups)
        (scratch / name).write_text("\n".join(bodies))
        (scratch / f"{name}.lua").write_text(_SCRIPT % json.dumps(str(scratch / name)))
    return home, groups


def measure() -> list[Row]:
    if shutil.which("wrk") is None:
        raise FileNotFoundError("The load generator wrk is not on PATH (Debian: wrk).")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        home, groups = prepare(scratch)
        served, script = (scratch / "model", scratch / "ledger.db"), ("-s", scratch / "post.lua")
        with Server(*served) as one, Server(*served, options=["--workers", 2]) as two:
            for server in (one, two):
                check_answers(server.url, home, groups)
            loads = [(server.url + ASKING, *script) for server in (one, two)]
            loads += [(f"{one.url}/healthz",), (f"{one.url}/livez",)]
            loads += [(one.url + ASKING, "-s", scratch / "alone.lua")]
            laps = [[seconds_per_request(*load) for load in loads] for _ in range(ROUNDS)]
            two.process.terminate()
            two.process.wait()
    ours, shared, health, alive, alone = np.median(laps, axis=0).tolist()
    work = "A recommendation over HTTP, MovieLens 100K, with a ledger"
    note = (
        f"{1 / ours:,.0f} a second; {GROUPS} groups of 4 with a past, {CONNECTIONS} connections, "
        "no writes meanwhile"
    )
    sharing = "The load generator runs on the same cores"
    return [
        Row(work, "`/healthz`, which reads the ledger", ours, health, at_most=4, note=note),
        Row(work, "`/livez`, which does nothing", ours, alive, at_most=6),
        Row("The same, where each request is decided alone", "`/livez`", alone, alive),
        Row("The first, with `--workers 2`", "One worker", shared, ours, faster=1.7, note=sharing),
    ]


if __name__ == "__main__":
    for row in measure():
        print(" | ".join(row.cells()))
