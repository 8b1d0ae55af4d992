"""The request rate of a recommendation against that of a health check, on one server."""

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

GROUPS, EVENINGS, CONNECTIONS, SECONDS, ROUNDS = 200, 3, 8, 2, 7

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


def cpu_seconds(url):
    metrics = httpx.get(f"{url}/metrics").text
    return float(re.search(r"^process_cpu_seconds_total (\S+)", metrics, re.MULTILINE)[1])


def seconds_per_request(url, path, *options):
    """By the clock, and by the server's CPU time, which a busy machine disturbs less."""
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", *options, url + path]
    before = cpu_seconds(url)
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in output or "Socket errors" in output:
        raise RuntimeError(f"Some requests failed:\n{output}")
    rate = float(re.search(r"Requests/sec:\s+([\d.]+)", output)[1])
    return 1 / rate, (cpu_seconds(url) - before) / int(re.search(r"(\d+) requests in", output)[1])


def prepare(scratch):
    """A saved model, a ledger in which every group has a past, and those groups' requests."""
    model = eh.fit(eh.read(folder("ml-100k")))
    model.save(scratch / "model")
    home, random = model.remembering(scratch / "ledger.db"), np.random.default_rng(0)
    groups = [random.choice(model.data.users.ids, 4, replace=False).tolist() for _ in range(GROUPS)]
    for group in groups * EVENINGS:
        home.choose(group, home.recommend(group, k=1).items[0].item)
    (scratch / "bodies").write_text("\n".join(json.dumps({"members": group}) for group in groups))
    (scratch / "post.lua").write_text(_SCRIPT % json.dumps(str(scratch / "bodies")))
    return home, groups


def measure() -> list[Row]:
    if shutil.which("wrk") is None:
        raise FileNotFoundError("The load generator wrk is not on PATH (Debian: wrk).")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        home, groups = prepare(scratch)
        with Server(scratch / "model", scratch / "ledger.db") as server, httpx.Client() as client:
            asking = "/v1/recommendations"
            for group in groups:
                answer = client.post(server.url + asking, json={"members": group}).json()
                assert answer == home.recommend(group).to_dict(detail=False)
            loads = [(asking, "-s", str(scratch / "post.lua")), ("/healthz",), ("/livez",)]
            laps = [
                [seconds_per_request(server.url, *load) for load in loads] for _ in range(ROUNDS)
            ]
    (ours, our_cpu), (health, health_cpu), (alive, _) = np.median(laps, axis=0).tolist()
    work = "A recommendation over HTTP, MovieLens 100K, with a ledger"
    note = (
        f"{1 / ours:,.0f} a second; {our_cpu / health_cpu:.2g}× in the server's CPU time; "
        f"{GROUPS} groups of 4 with a past, {CONNECTIONS} connections, no writes meanwhile"
    )
    return [
        Row(work, "`/healthz`, which reads the ledger", ours, health, at_most=4, note=note),
        Row(work, "`/livez`, which does nothing", ours, alive),
    ]


if __name__ == "__main__":
    for row in measure():
        print(" | ".join(row.cells()))
