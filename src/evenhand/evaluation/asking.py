"""`evaluate(ask=...)`: how much fairer a pick gets with a few questions, on the user's own data."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evenhand.core.arrays import Bools
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, blaming, quoted, setting
from evenhand.core.words import counted
from evenhand.engine.eligibility import eligible_items
from evenhand.engine.query import Query
from evenhand.engine.resolve import resolve
from evenhand.evaluation.complete_raters import MOST_OPTIONS, CompleteRaters
from evenhand.evaluation.intervals import Estimate
from evenhand.evaluation.replay import Played, ReplayedRooms
from evenhand.evaluation.scores import Progress
from evenhand.preferences.utilities import Preferences
from evenhand.scorers.popular import Popular
from evenhand.splitting.sampling import GROUPS, RandomGroups, RealGroups, Sampler

NONE, ROOM, POLL, BLANK_ROOM, DECK, EVERYTHING = METHODS = (
    "no questions",
    "room",
    "poll on the best rated",
    "room from nothing",
    "shuffled deck",
    "asking everything",
)
_CURVE = (1, 3, 5, 10, 20)
"""Numbers of questions that fill out the curve below the largest that was asked for."""


@dataclass(frozen=True)
class AskingRow:
    """One way to ask, with one limit on the questions. Estimates have 95% intervals.

    Attributes:
        method: How the questions were chosen.
        questions: The most that one member was asked.
        asked: How many they were asked on average. A room stops early once it has settled.
        worst_off: The least satisfied member's real rating of the pick, over their best.
        mean: The same for the average member.
        gap_closed: The share of the way from no questions' worst-off to that of asking everything.
        behind_room: The worst-off of the room with as many questions, less this one's.
    """

    method: str
    questions: int
    asked: float
    worst_off: Estimate
    mean: Estimate
    gap_closed: Estimate
    behind_room: Estimate | None


@dataclass(frozen=True)
class AskingResult:
    """Rooms replayed with held-out people. Printing it gives the protocol and the findings.

    Attributes:
        asked_for: The limits on questions that were asked for.
        rows: Each method at each of those, and at a few smaller ones.
        deck_needs: By limit, the questions that a shuffled deck takes to match the room.
        people: How many were held out.
        options: How many items they had all rated.
        groups: How many groups were drawn from them.
        size: The members of each.
    """

    asked_for: tuple[int, ...]
    rows: tuple[AskingRow, ...]
    deck_needs: dict[int, Estimate]
    people: int
    options: int
    groups: int
    size: int

    @property
    def description(self) -> str:
        """Who was replayed, and what a replay is not."""
        return (
            f"{self.groups:,} groups of {self.size}, drawn from {self.people:,} people who rated "
            f"the same {self.options} items and were held out of training. Each answers with their "
            "real rating, rounded to five steps. This is a replay, not a study with live groups."
        )

    @property
    def sentences(self) -> list[str]:
        """The findings for each limit that was asked for."""
        return [self._finding(questions) for questions in self.asked_for]

    def row(self, method: str, questions: int | None = None) -> AskingRow:
        """Look up one row.

        Args:
            method: Such as "room" or "shuffled deck".
            questions: The limit. "no questions" and "asking everything" need none.

        Returns:
            Its figures.

        Raises:
            InputError: There is no such row.
        """
        for row in self.rows:
            if row.method == method and questions in (None, row.questions):
                return row
        raise InputError(f"No row is {quoted(method)} with {questions} questions.")

    def to_dict(self) -> dict[str, Any]:
        """Plain values, fit for JSON."""
        rows = [{name: _plain(value) for name, value in vars(row).items()} for row in self.rows]
        needs = {str(questions): _plain(each) for questions, each in self.deck_needs.items()}
        return vars(self) | {"asked_for": list(self.asked_for), "rows": rows, "deck_needs": needs}

    def __str__(self) -> str:
        return "\n".join([self.description, *self.sentences])

    def _finding(self, questions: int) -> str:
        room, none, every = self.row(ROOM, questions), self.row(NONE), self.row(EVERYTHING)
        said = (
            f"With up to {counted(questions, 'question')} each, the worst-off member gets "
            f"{room.worst_off.mean:.0%} of their best, against {none.worst_off.mean:.0%} with "
            f"none and {every.worst_off.mean:.0%} with all {self.options}."
        )
        lead = self.row(POLL, questions).behind_room
        if lead is None or not lead.excludes_zero:
            said += " A poll on the best-rated options cannot be told from it."
        else:
            side = "less" if lead.mean > 0 else "more"
            said += (
                f" A poll on the best-rated options gives {100 * abs(lead.mean):.1f} points {side}."
            )
        needs = counted(round(self.deck_needs[questions].mean), "question")
        return f"{said} A shuffled deck needs about {needs} to match the room."


def evaluate_asking(
    data: Dataset,
    ask: int | Iterable[int],
    groups: str | Sampler | None = None,
    query: Query | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    threads: int | None = None,
) -> AskingResult:
    """Replay rooms for each limit on questions. The query's conditions narrow the options."""
    limits, sampler = _limits(ask), _sampler(groups)
    raters = CompleteRaters.of(data, _offered(data, query or Query()), seed)
    if len(raters.people) < 2 * sampler.size:
        raise InputError(
            f"Only {len(raters.people)} people can be held out for {setting('ask')}, which is too "
            f"few for groups of {sampler.size}."
        )
    replay = replace(ReplayedRooms.of(data, raters, sampler, seed), threads=threads)
    blank, options = replay.from_nothing(seed=seed), len(raters.items)
    ways = {ROOM: replay.room, POLL: replay.poll, BLANK_ROOM: blank.room, DECK: blank.poll}
    counts = sorted({*limits, *(n for n in _CURVE if n < min(max(limits), options))})
    played = {(NONE, 0): replay.poll(0)}
    for done, count in enumerate(counts):
        played |= {(method, count): way(count) for method, way in ways.items()}
        if progress:
            progress(sum(counts[: done + 1]), sum(counts))
    none, every = played[NONE, 0], played.setdefault((EVERYTHING, options), replay.poll(options))

    def row(method: str, count: int, own: Played) -> AskingRow:
        room, overlap = played.get((ROOM, count)), replay.overlap
        rival = room is not None and method not in (ROOM, EVERYTHING)
        return AskingRow(
            method,
            count,
            round(float(own.asked.mean()), 3),
            overlap.mean(own.worst_off),
            overlap.mean(own.mean),
            replay.ratio(own.worst_off - none.worst_off, every.worst_off - none.worst_off),
            overlap.difference(room.worst_off - own.worst_off) if room and rival else None,
        )

    rows = tuple(row(*key, own) for key, own in played.items())
    needs = deck_needs(blank, {count: played[ROOM, count] for count in limits})
    sizes = len(raters.people), options, len(replay.groups), sampler.size
    return AskingResult(limits, rows, needs, *sizes)


def deck_needs(blank: ReplayedRooms, targets: dict[int, Played]) -> dict[int, Estimate]:
    """Where a shuffled deck's worst-off, and each end of its interval, first reaches a target's."""
    options = blank.truth.shape[2]
    lengths = np.unique(np.geomspace(1, options, 16).round().astype(int))
    decks = [blank.poll(length).worst_off for length in lengths.tolist()]
    needs = {}
    for count, target in targets.items():
        gaps = [blank.overlap.difference(deck - target.worst_off) for deck in decks]
        curves = np.maximum.accumulate([(gap.mean, gap.high, gap.low) for gap in gaps]).T
        needs[count] = Estimate(*(float(np.interp(0, curve, lengths)) for curve in curves))
    return needs


def _limits(ask: Any) -> tuple[int, ...]:
    limits = list(ask) if isinstance(ask, Iterable) and not isinstance(ask, str) else [ask]
    for limit in limits or [ask]:
        if not isinstance(limit, numbers.Integral) or not 1 <= int(limit) <= MOST_OPTIONS:
            raise InputError(
                f"{setting('ask')} is a number of questions from 1 to {MOST_OPTIONS}, "
                f"not {quoted(limit)}."
            )
    return tuple(sorted(set(map(int, limits))))


def _sampler(groups: str | Sampler | None) -> Sampler:
    """The data's real groups would not be held out whole, so random ones stand in for them."""
    with blaming("groups"):
        sampler = RandomGroups() if groups is None else GROUPS.parse(groups)
    return RandomGroups() if isinstance(sampler, RealGroups) else sampler


def _offered(data: Dataset, query: Query) -> Bools:
    stranger = Query(guests=["|"], where=query.where, only=query.only, veto=query.veto)
    case = resolve(Preferences.of(Popular().fit(data)), stranger)[0]
    return np.asarray(eligible_items(case.preferences, case.batch, case.rules)[0])


def _plain(value: object) -> object:
    return value.to_dict() if isinstance(value, Estimate) else value
