"""How well titles and years find a film in another catalogue: python -m studies.titles

MovieTweetings' films are matched to MovieLens small's with their IMDb ids hidden, and the ids then
say what is right. The rules were set on the films with an even id, so the odd ones are the test.
"""

import csv
from typing import NamedTuple

from evenhand.core.matching import UNMATCHED, TitleIndex
from tests import real_data


class Outcome(NamedTuple):
    imdb: int
    label: str
    found: str | None
    shared: bool
    right: bool
    doubted: bool


def outcomes():
    def rows(name):
        path = real_data.folder("ml-latest-small") / name
        return list(csv.DictReader(path.read_text("utf-8").splitlines()))

    imdb = {row["movieId"]: int(row["imdbId"]) for row in rows("links.csv")}
    ids, labels = zip(*((imdb[r["movieId"]], r["title"]) for r in rows("movies.csv")), strict=True)
    lines = (real_data.folder("movietweetings") / "movies.dat").read_text("utf-8").splitlines()
    asked = [line.split("::")[:2] for line in lines]
    matches = TitleIndex(labels).match(TitleIndex([label for _, label in asked]))
    known = set(ids)
    for at, ((own, label), row) in enumerate(zip(asked, matches.rows, strict=True)):
        found = None if row == UNMATCHED else labels[row]
        right = found is not None and ids[row] == int(own)
        yield Outcome(int(own), label, found, int(own) in known, right, at in matches.doubts)


def shares(films):
    """The share of the shared films that was found, and the share of the matches that is wrong."""
    right = sum(film.right for film in films)
    matched = sum(film.found is not None for film in films)
    return right / sum(film.shared for film in films), 1 - right / matched


if __name__ == "__main__":
    films = list(outcomes())
    parts = {
        "Even ids, on which the rules were set": [f for f in films if f.imdb % 2 == 0],
        "Odd ids, held out": [f for f in films if f.imdb % 2],
        "All": films,
    }
    print("| Films | Titles | Shared | Found | Wrong | Left as doubtful |\n|" + " --- |" * 6)
    for name, part in parts.items():
        found, wrong = shares(part)
        mistakes = sum(f.found is not None and not f.right for f in part)
        print(
            f"| {name} | {len(part):,} | {sum(f.shared for f in part):,} | {found:.1%} "
            f"| {wrong:.2%} ({mistakes}) | {sum(f.doubted for f in part)} |"
        )
