"""Run every benchmark, or those named, and print a table: python -m benchmarks [NAME...]"""

import importlib
import sys
from pathlib import Path

import numpy as np  # noqa: F401 (its BLAS must be loaded before it can be limited)
from threadpoolctl import threadpool_limits

HEADERS = ["Work", "Against", "Goal", "Measured", "Ours / theirs", "Note"]


def main() -> None:
    modules = Path(__file__).parent.glob("[a-z]*.py")
    names = sys.argv[1:] or sorted(
        m.stem for m in modules if "\ndef measure(" in m.read_text("utf-8")
    )
    print(f"| {' | '.join(HEADERS)} |\n|{' --- |' * len(HEADERS)}")
    for name in names:
        try:
            with threadpool_limits(1, "blas"):
                for row in importlib.import_module(f"benchmarks.{name}").measure():
                    print(f"| {' | '.join(row.cells())} |", flush=True)
        except FileNotFoundError as missing:
            print(f"Skipped {name}: {missing}", file=sys.stderr)


if __name__ == "__main__":
    main()
