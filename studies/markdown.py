"""Tables as docs/results has them, printed a row at a time, since a row may take minutes."""

from itertools import chain


def row(*cells):
    shown = ("" if c is None else f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells)
    print(f"| {' | '.join(shown)} |", flush=True)


def table(headers, rows):
    for cells in chain([headers, ["---"] * len(headers)], rows):
        row(*cells)
    print()


def section(heading, headers, rows):
    print(f"### {heading}\n")
    table(headers, rows)
