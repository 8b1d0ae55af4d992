"""Run a peer's work in the peers' own environment, on one thread, between rounds of ours."""

import os
import pickle
import subprocess
from contextlib import contextmanager
from pathlib import Path

PYTHON = Path(
    os.environ.get("EVENHAND_PEERS", Path(__file__).parents[1] / ".venv-peers/bin/python")
)
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@contextmanager
def peer(job, **inputs):
    """Set up a job of `peer_side`, and give a function that runs one of its works by name."""
    command = [PYTHON, "-P", Path(__file__).with_name("peer_side.py"), job]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | ONE_THREAD, **pipes) as process:
        pickle.dump(inputs, process.stdin)
        process.stdin.flush()
        assert pickle.load(process.stdout) == "ready"

        def run(work):
            process.stdin.write(f"{work}\n".encode())
            process.stdin.flush()
            return pickle.load(process.stdout)

        yield run
