"""Run Python in a process of its own, to count its start-up or its peak memory."""

import os
import re
import subprocess
import sys
from pathlib import Path


def python(*words, **environment):
    """What the process printed."""
    command = [sys.executable, *map(str, words)]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def peak_gigabytes():
    """This process's own peak, on Linux. `getrusage` would count its parent's too."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9
