"""evenhand demo"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from evenhand.cli.options.targets import check_report
from evenhand.cli.output import print_table, say
from evenhand.cli.views.decision import show_decision

if TYPE_CHECKING:
    from evenhand.recommender.model import Model

_FAMILY = ["ana", "bo", "cy", "dee"]
_EVENING = {"day": "saturday", "slot": "evening"}
_K = 4
_COMPARED = ["average", "least-misery", "fargo", "fair-lin", "balanced"]
_DINNERS = ["Burgers", "Curry", "Dumplings", "Falafel", "Pizza", "Ramen", "Sushi", "Tacos", "Tapas"]
_APPETITES = {
    "ana": [2, 4, 5, 3, 3, 4, 5, 2, 4],
    "bo": [5, 3, 4, 2, 5, 3, 1, 4, 3],
    "cy": [4, 1, 4, 3, 5, 2, 2, 5, 3],
    "dee": [3, 5, 5, 4, 1, 4, 4, 3, 2],
}
"""What each would answer about each dinner. The room learns only what it asks."""
_ONE_QUESTION = "import evenhand as eh; r = eh.Room(['x', 'y']); r.join('a'); r.question('a')"
_NEXT = (
    "evenhand room Pizza Sushi Thai",
    "evenhand recommend sample ana bo cy --context day=sunday",
    "evenhand audit sample --by gender",
    "evenhand recommend YOUR.csv NAME NAME",
)


def demo(
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="DIR", file_okay=False, help="Write DIR/report.html."),
    ] = None,
) -> None:
    """Do the whole job on the built-in sample, offline."""
    check_report(output and output / "report.html")
    with _room_compiling():
        _watch_television(output)
    _settle_dinner()
    _heading("Your turn")
    for command in _NEXT:
        say(f"  {command}", "cyan")


@contextmanager
def _room_compiling() -> Iterator[None]:
    """Meanwhile, have a room's kernels compiled into the cache. One process compiles on one core.

    If that fails, they are compiled when they are needed, as usual.
    """
    command, quiet = [sys.executable, "-P", "-c", _ONE_QUESTION], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as helper:
        try:
            yield
            helper.wait()
        finally:
            helper.kill()


def _watch_television(output: Path | None) -> None:
    from evenhand.data.sample import sample
    from evenhand.evaluation import evaluate, tables
    from evenhand.evaluation.page import glossary
    from evenhand.recommender.model import fit

    data = sample()
    say("Saturday evening on Maple Street", "bold")
    say(
        f"The sample is a generated television panel: {len(data.users)} made-up people, "
        f"{len(data.items)} channels and {len(data.choices):,} times that some of them "
        "watched together. One family has a single screen and four opinions."
    )
    model = fit(data)
    _introduce(model)
    _decide(model)

    _heading("Was that luck?")
    comparison = evaluate(data, _COMPARED, k=_K)
    say(f"The same question for {comparison.cases:,} choices that the model has not seen:")
    means = tables.means(comparison, _K, list(comparison.headline))
    print_table(means.headers, means.rows)
    say(comparison.answers[_K].sentences[0])
    for name in comparison.headline:
        say(f"{name}: {glossary(comparison)[name]}", "dim")
    say("Generated data shows that the code works, not that a method is better.", "dim")
    if output is not None:
        comparison.to_html(output / "report.html")
        say(f"The whole comparison is in {output / 'report.html'}.")


def _introduce(model: "Model") -> None:
    influence = model.recommend(_FAMILY, k=_K, strategy="influence").weights
    ages = model.data.user_attributes["age"]
    rows = []
    for name in _FAMILY:
        favourites = model.recommend([name], context=_EVENING, k=2).items
        age = ages[model.data.users.find(name)][0]
        rows.append([name, age, ", ".join(p.label for p in favourites), f"{influence[name]:.0%}"])
    say()
    print_table(["Who", "Age", "Would watch alone", "Gets their way"], rows)


def _decide(model: "Model") -> None:
    _heading("By the plain average")
    plain = model.recommend(_FAMILY, context=_EVENING, k=_K, strategy="average")
    show_decision(plain)
    _heading("By Evenhand's default, balanced")
    decision = model.recommend(_FAMILY, context=_EVENING, k=_K)
    show_decision(decision)
    listed = {pick.item for pick in decision.items}
    for dropped in (pick for pick in plain.items if pick.item not in listed):
        fan = max(_FAMILY, key=dropped.utilities.__getitem__)
        _heading(f'{fan} asks: "Why not {dropped.label}?"')
        say(decision.why_not(dropped.item))


def _settle_dinner() -> None:
    from evenhand.recommender.room import Room

    _heading("And for dinner? With no data at all, a room asks")
    room, rounds = Room(_DINNERS), list[list[object]]()
    for name in _FAMILY:
        room.join(name)
    while not room.settled:
        said = []
        for name in _FAMILY:
            if dinner := room.question(name):
                room.answer(name, dinner, keen := _APPETITES[name][_DINNERS.index(dinner)])
            said.append(f"{dinner} {keen}" if dinner else "")
        decision = room.decide()
        rounds.append([len(rounds) + 1, *said, decision.items[0].label, f"{decision.sureness:.0%}"])
    print_table(["", *_FAMILY, "Leading", "Sure"], rounds)
    pick, asked = room.decide().items[0], sum(len(room.answers(name)) for name in _FAMILY)
    everything = len(_FAMILY) * len(_DINNERS)
    say(f"Settled on {pick.label} after {asked} of {everything} possible questions. {pick.reason}")


def _heading(title: str) -> None:
    say()
    say(title, "bold")
