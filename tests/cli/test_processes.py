"""What only a real process shows: start-up, hash seeds, full disks, signals and locked folders."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import evenhand as eh
from evenhand.report import Page
from tests.conftest import BASE

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "evenhand"]
WRITERS = {
    "fit": ("fit sample --scorer als -o out/model", "model"),
    "batch": ("batch sample groups.csv -k 20 -o out/lists.csv", "lists.csv"),
    "report": ("evaluate sample --strategy average --report out/report.html", "report.html"),
}


def run(words, folder, limit=None, **environment):
    return subprocess.run(
        [*COMMAND, *words.split()],
        cwd=folder,
        env=os.environ | environment,
        preexec_fn=limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1]))),
        capture_output=True,
        text=True,
        timeout=300,
    )


def test_help_imports_nothing_heavy(tmp_path):
    imported = run("--help", tmp_path, PYTHONPROFILEIMPORTTIME="1").stderr.split()
    assert "typer" in imported
    assert not {"numpy", "numba", "polars", "scipy", "sqlalchemy", "fastapi"} & set(imported)


@pytest.mark.parametrize(
    "words",
    [
        "explain sample ana bo cy --context day=weekend --json",
        "evaluate sample --strategy fargo --strategy balanced --json --threads {}",
    ],
)
def test_hash_seed_and_threads_change_nothing(tmp_path, words):
    one, two = (
        run(words.format(n), tmp_path, PYTHONHASHSEED=n, OPENBLAS_NUM_THREADS=n).stdout
        for n in "12"
    )
    assert json.loads(one) == json.loads(two)


def test_a_saved_model_answers_alike_in_a_new_process(base_csv, tmp_path):
    base_csv.write_text(BASE + "Zoë,f,5,9\n", encoding="utf-8")
    model = eh.fit(eh.read(base_csv))
    model.save(tmp_path / "model")
    answer = json.loads(run("recommend model Zoë 1 --json", tmp_path).stdout)
    assert answer == model.recommend(["Zoë", 1]).to_dict()


def test_bars_and_names_stay_readable_in_a_narrow_encoding(tmp_path):
    (tmp_path / "poll.csv").write_text("Name,寿司,Thai\nAna,5,1\nBo,4,2\n", encoding="utf-8")
    shown = run("recommend poll.csv Ana Bo -k 2", tmp_path, PYTHONIOENCODING="cp1252").stdout
    first, second = (line.split()[1:4] for line in shown.splitlines()[1:3])
    assert (first, second) == ([r"\u5bff\u53f8", "#####", "####"], ["Thai", ".", "#"])


@pytest.mark.parametrize("output", ["lists.parquet", "parts"])
def test_a_full_disk_under_parquet_gives_one_message(tmp_path, output):
    (tmp_path / "groups.csv").write_text(
        "group,members\n" + "".join(f"g{number},ana|bo|cy\n" for number in range(5000))
    )
    words = "batch sample groups.csv -k 20 -o {}/" + output
    assert run(words.format("warm"), tmp_path).returncode == 0
    result = run(words.format("out"), tmp_path, limit=(resource.RLIMIT_FSIZE, 4096))
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "File too large" in result.stderr


@pytest.fixture
def previous(tmp_path):
    """An earlier output of each kind, and a function that tells whether they are untouched."""
    (tmp_path / "groups.csv").write_text("group,members\n" + "g,ana|bo|cy\n" * 5000)
    eh.fit(eh.sample(users=12)).save(tmp_path / "out/model")
    (tmp_path / "out/lists.csv").write_text("previous")
    Page("Previous", "", []).write(tmp_path / "out/report.html")
    files = {path: path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()}
    return lambda: all(path.read_bytes() == content for path, content in files.items())


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_leaves_the_previous_output_whole(previous, tmp_path, writer):
    # A limit on file size fails a write as a full disk does. The first run caches the kernels.
    assert run(WRITERS[writer][0].replace("out/", "warm/"), tmp_path).returncode == 0
    result = run(WRITERS[writer][0], tmp_path, limit=(resource.RLIMIT_FSIZE, 4096))
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "File too large" in result.stderr
    assert previous()
    assert not list(tmp_path.rglob(".evenhand-*"))


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_signal_while_writing_leaves_the_previous_output_whole(previous, tmp_path, writer, stop):
    # The process waits where its first file is written and about to be synced.
    stall = (
        "import os, pathlib, signal, time;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "os.fsync = lambda _: (pathlib.Path('writing').touch(), time.sleep(60));"
        "from evenhand.cli.app import main; main()"
    )
    words = [sys.executable, "-c", stall, *WRITERS[writer][0].split()]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "writing").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert previous()
    assert len(eh.load(tmp_path / "out/model").data.users) == 12


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_a_model_too_large_for_memory_is_refused_beforehand(tmp_path):
    rows = (f"u{n % 60_000},m{n * 7 % 59_999},5\n" for n in range(150_000))
    (tmp_path / "wide.csv").write_text("user,item,rating\n" + "".join(rows))
    cap = (resource.RLIMIT_AS, 6 * 2**30)
    refused = run("fit wide.csv --scorer ease -o model", tmp_path, cap, POLARS_MAX_THREADS="2")
    assert (refused.returncode, "GB" in refused.stderr, "als" in refused.stderr) == (2, True, True)
    assert run("recommend wide.csv u1 u2", tmp_path, cap, POLARS_MAX_THREADS="2").returncode == 0


def test_an_install_and_a_home_that_cannot_be_written_work(base_csv, tmp_path):
    package = Path(eh.__file__).parent
    copy = shutil.copytree(
        package, tmp_path / "site/evenhand", ignore=shutil.ignore_patterns("__pyc*")
    )
    # Permissions do not bind root, but no one can make a folder where a file is.
    for folder in [copy, *filter(Path.is_dir, list(copy.rglob("*")))]:
        (folder / "__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(base_csv / "home"))
    result = run("recommend base.csv 1 2 --json", tmp_path, PYTHONPATH=str(copy.parent), **nowhere)
    assert "Compiling" in result.stderr
    assert json.loads(result.stdout) == eh.fit(eh.read(base_csv)).recommend([1, 2]).to_dict()


def test_help_shows_no_value_after_a_switch(cli):
    switch = next(line for line in cli("batch", "--help")[1].splitlines() if "--reasons" in line)
    assert "bool" not in switch
