"""5 million generated viewings from CSV to evaluated, against Polars reading that CSV."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import polars as pl

import evenhand as eh
from benchmarks.harness import Row, interleaved
from benchmarks.processes import peak_gigabytes, python

VIEWINGS, EVENTS, MOST_GIGABYTES = 5_000_000, 300_000, 1.5
MEASURES = ("recall", "score-disparity", "recommendation-disparity")


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "viewings.csv")
        eh.sample_tables(8000, 200, VIEWINGS, EVENTS)["feedback"].write_csv(path)
        frame, data = pl.read_csv(path), eh.read(path)
        assert (len(data.feedback), len(data.choices)) == (len(frame), EVENTS)
        assert data.feedback.value.sum() == frame["minutes"].sum()
        del frame, data
        peak = float(python("-m", "benchmarks.viewings", path))
        evaluated(path)
        works = (partial(work, path) for work in (evaluated, eh.read, pl.read_csv))
        whole, reading, parsing = interleaved(*works, rounds=3)
    over = ", **over the goal of 1.5**" * (peak >= MOST_GIGABYTES)
    work, against = "5 million viewings, from CSV to `fargo` evaluated", "Polars reading that CSV"
    yield Row(
        work, against, whole, parsing, at_most=4, note=f"Both cores; peak {peak:.2f} GB{over}"
    )
    yield Row("The same, reading alone", against, reading, parsing, note="Both cores")


def evaluated(path):
    """As in the thesis: a cut in time, then recall and the two disparities at k = 3."""
    return eh.evaluate(eh.read(path), ["fargo"], k=3, metrics=MEASURES).to_dict()


if __name__ == "__main__":
    evaluated(sys.argv[1])
    print(peak_gigabytes())
