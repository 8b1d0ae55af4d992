"""One live room in the engine's indices: its case, its beliefs, and each member's next question."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from evenhand.asking.beliefs import SKIPPED, UNASKED, Beliefs
from evenhand.asking.case import RoomCase
from evenhand.asking.members import member_priors
from evenhand.asking.prior import Prior
from evenhand.asking.questions import Questions
from evenhand.core.arrays import Ints
from evenhand.core.errors import InputError
from evenhand.core.lazy import cached_property
from evenhand.engine.case import Case
from evenhand.engine.eligibility import eligible_items
from evenhand.engine.panels import seat_weights

Answer: TypeAlias = int | Literal["skip", "veto"]

MOST_CELLS = 2**24
"""The most members x options in one room, at about 70 bytes each."""


class Session:
    """Holds for one set of members and options, while their answers change."""

    def __init__(self, case: Case, suggested: Ints, questions: int, seed: int) -> None:
        """`suggested` are the items that members put forward from a catalogue."""
        preferences, members, options = case.preferences, len(case.names), len(case.data.items)
        if members * options > MOST_CELLS:
            raise InputError(
                f"A room over {options:,} items holds at most {MOST_CELLS // options:,} members."
            )
        prior = preferences.shared.get(Prior, lambda: Prior.learn(preferences.scorer.data))
        people = member_priors(preferences, case.batch.groups, prior)
        self._allowed = eligible_items(preferences, case.batch, case.rules)[0]
        if len(suggested):
            # Someone wants it, which makes it as promising as any item, and worth a question.
            for part in (people.mean, people.own):
                part[:, suggested] = part.max(axis=1, where=self._allowed, initial=0.01)[:, None]
        self.case, self._questions, self._seed = case, questions, seed
        self._beliefs = Beliefs(prior, people, np.arange(members)[None])
        self._left = np.full((1, members), questions)
        self._vetoes: dict[int, list[int]] = {}
        self._asked: dict[int, int] = {}
        self._stale = True

    def hear(self, seat: int, answers: Mapping[str, Answer]) -> None:
        """Replace a member's answers. One about an item that has gone only uses a question."""
        row, find = self._beliefs.answers[0, seat], self.case.data.items.find
        row[:], self._vetoes[seat] = UNASKED, []
        for name, answer in answers.items():
            if (item := find(name)) >= 0:
                row[item] = SKIPPED if isinstance(answer, str) else answer
                self._vetoes[seat] += [item] * (answer == "veto")
        self._left[0, seat] = max(self._questions - len(answers), 0)
        self._asked, self._stale = {}, True

    @property
    def beliefs(self) -> Beliefs:
        self._refresh()
        return self._beliefs

    def question(self, seat: int) -> int:
        """An item, or `NO_QUESTION`."""
        if seat not in self._asked:
            self._refresh()
            self._asked[seat] = int(self._asker.best(seat, self._left)[0])
        return self._asked[seat]

    def closed(self) -> RoomCase:
        """The case to decide, with the members' vetoes. The session must hear nothing more."""
        rules = self.case.rules
        earlier = [] if rules.veto is None else rules.veto.tolist()
        rules = replace(rules, veto=np.array([*earlier, *self._vetoed()], dtype=np.int32))
        return RoomCase.of(replace(self.case, rules=rules), self.beliefs)

    def _vetoed(self) -> list[int]:
        return [item for own in self._vetoes.values() for item in own]

    def _refresh(self) -> None:
        if self._stale:
            self._beliefs.eligible[0] = self._allowed
            self._beliefs.eligible[0, self._vetoed()] = False
            self._beliefs.update()
            self._stale = False

    @cached_property
    def _asker(self) -> Questions:
        weights = seat_weights(self.case.preferences, self.case.batch, self.case.rules)
        return Questions(self._beliefs, (weights / weights.sum())[None], self._seed)
