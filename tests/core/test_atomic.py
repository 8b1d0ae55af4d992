"""Files appear whole, reach the disk in a safe order, and a killed writer is cleaned up after."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import evenhand as eh
from evenhand.core import atomic

KILLED_SAVE = """
import os, sys, numpy, evenhand as eh
write = numpy.savez
numpy.savez = lambda *a, **k: (write(*a, **k), os.kill(os.getpid(), 9))
eh.fit(eh.read(sys.argv[1]), "popular").save(sys.argv[2])
"""


@pytest.mark.slow
@pytest.mark.parametrize("exists", [True, False])
def test_a_killed_fit_can_be_run_again_and_its_copy_of_the_data_goes(cli, base_csv, exists):
    (home := base_csv.parent / "home").mkdir()
    if exists:
        (home / "model").mkdir()
    killed = subprocess.run([sys.executable, "-c", KILLED_SAVE, base_csv, home / "model"])
    assert killed.returncode == -9 and list(home.rglob(".evenhand-*/**/*.npz"))
    assert cli("fit", base_csv, "-o", home / "model", "--scorer", "popular")[0] == 0
    assert sorted(path.suffix for path in home.rglob("*")) == ["", ".json", ".npz"]


def test_writers_in_one_folder_leave_each_other_alone(tmp_path):
    def write(number):
        with atomic.replacing(tmp_path / f"{number % 8}.txt") as draft:
            draft.write_text(str(number % 8))

    (tmp_path / ".evenhand-notes").mkdir()
    with atomic.replacing(tmp_path / "slow.txt") as draft, ThreadPoolExecutor(4) as pool:
        draft.write_text("slow")
        list(pool.map(write, range(100)))
    assert (tmp_path / "slow.txt").read_text() == "slow"
    assert [path.name for path in tmp_path.glob(".*")] == [".evenhand-notes"]


@pytest.mark.skipif(sys.platform != "linux", reason="It names descriptors through /proc.")
def test_each_name_is_on_disk_before_the_next_step_relies_on_it(base_csv, tmp_path, monkeypatch):
    folder, data, steps = tmp_path / "model", eh.read(base_csv), []
    eh.fit(data, "popular").save(folder)
    newer = eh.fit(data, "given")

    def noting(owner, name, describe):
        real = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *a, **k: (steps.append(describe(*a)), real(*a, **k))[1]
        )

    noting(os, "fsync", lambda descriptor: ("sync", Path(f"/proc/self/fd/{descriptor}").resolve()))
    noting(Path, "replace", lambda _, target: ("move", target))
    noting(Path, "unlink", lambda path: ("delete", path))
    newer.save(folder)
    assert [f"{verb} {p.suffix or p.name}" for verb, p in steps if folder in (p, p.parent)][
        -5:
    ] == [
        "move .npz",
        "sync model",
        "move .json",
        "sync model",
        "delete .npz",
    ]


def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(atomic.fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(atomic.fcntl, "fcntl", lambda _, request: asked.append(request))
    with atomic.replacing(tmp_path / "file") as draft:
        draft.write_text("kept")
    assert asked == [51, 51]
