"""What a whole process costs: `recommend` from a saved model, `--help`, and the first run."""

import json
import tempfile
from functools import partial
from pathlib import Path

import evenhand as eh
from benchmarks import catalogues
from benchmarks.harness import Row, interleaved
from benchmarks.processes import python
from tests.real_data import folder

MEMBERS = ["1", "2", "3", "4"]
HEAVY = {"numpy", "numba", "polars", "scipy", "pydantic", "sqlalchemy", "sklearn"}
MOST_COMPILING = 10
HELP = """
import sys
from evenhand.cli.app import app
app(["--help"], standalone_mode=False)
print(*sys.modules)
"""


def measure():
    films = folder("ml-100k")
    model, imports = eh.fit(eh.read(films)), partial(python, "-c", "import numpy, numba, polars")
    against = "Importing NumPy, Numba and Polars"
    with tempfile.TemporaryDirectory() as scratch:
        model.save(saved := Path(scratch, "model"))
        recommend = partial(python, "-m", "evenhand", "recommend", saved, *MEMBERS)
        assert json.loads(recommend("--json")) == model.recommend(MEMBERS).to_dict()
        helping = partial(python, "-m", "evenhand", "--help")
        ours, helped, theirs = interleaved(recommend, helping, imports, rounds=7)
    yield Row("`recommend` from a saved model, whole process", against, ours, theirs, at_most=2)
    assert not HEAVY & set(python("-c", HELP).splitlines()[-1].split())
    yield Row("`--help`", against, helped, theirs, note="It imports none of them")
    yield compiling("`recommend` on MovieLens 100K", "recommend", films, *MEMBERS)
    yield compiling("`demo`", "demo")
    with tempfile.TemporaryDirectory() as scratch:
        large = catalogues.fitted(1000, 20_000)
        large.save(saved := Path(scratch, "model"))
        yield compiling(
            "`recommend` on a large catalogue", "recommend", saved, *large.data.users.ids[:4]
        )


def compiling(label, *words):
    with tempfile.TemporaryDirectory() as cache:
        command = partial(python, "-m", "evenhand", *words, NUMBA_CACHE_DIR=cache)
        first, second = interleaved(command, command, rounds=1)
    work, note = f"Compiling in the first {label}", "The first run less the second"
    return Row(work, "10 s", first - second, MOST_COMPILING, at_most=1, note=note)
