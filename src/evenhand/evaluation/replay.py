"""Replay rooms with people whose real ratings are known, beside plainer ways to ask."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from evenhand.asking.beliefs import TUNING, Beliefs, MemberPriors, Tuning
from evenhand.asking.case import panel_of
from evenhand.asking.prior import Prior
from evenhand.asking.replay import deal, play
from evenhand.asking.sureness import sureness
from evenhand.core.arrays import Floats, Ints
from evenhand.core.dataset import Dataset
from evenhand.core.groups import Groups
from evenhand.core.lazy import cached_property
from evenhand.engine.decide import select
from evenhand.engine.request import Rules
from evenhand.engine.run import in_threads, thread_count
from evenhand.evaluation.complete_raters import CompleteRaters
from evenhand.evaluation.intervals import Estimate, Overlap
from evenhand.splitting.sampling import Sampler
from evenhand.strategies.balanced import Balanced

_CELLS = 2**18
"""Members x options over the rooms that are played at once."""


class Played(NamedTuple):
    """How each room ended."""

    satisfaction: Floats
    """Rooms x members: real utility for the pick over that of their best option, or NaN."""
    asked: Floats
    """Questions per member."""
    sureness: Floats
    picks: Ints

    @property
    def worst_off(self) -> Floats:
        return np.asarray(np.fmin.reduce(self.satisfaction, axis=1))

    @property
    def mean(self) -> Floats:
        counted = np.count_nonzero(~np.isnan(self.satisfaction), axis=1)
        return np.asarray(np.nansum(self.satisfaction, axis=1) / np.where(counted, counted, np.nan))


@dataclass(frozen=True, eq=False)
class ReplayedRooms:
    """Some groups, what they really like and would answer, and what is known before they do."""

    groups: Groups
    truth: Floats
    """Rooms x members x options."""
    answers: Ints
    prior: Prior
    tuning: Tuning = TUNING
    threads: int | None = None

    @classmethod
    def of(
        cls, data: Dataset, raters: CompleteRaters, sampler: Sampler, seed: int = 0
    ) -> "ReplayedRooms":
        """Groups of the held-out people, who answer their ratings rounded to five steps."""
        groups = sampler.sample(data, raters.people, seed)
        rows = raters.people.searchsorted(groups.members).reshape(len(groups), -1)
        truth = raters.truth[np.random.default_rng(seed).permuted(rows, axis=1)]
        return cls(groups, truth, as_answers(truth), raters.prior())

    def from_nothing(self, options: int | None = None, seed: int = 0) -> "ReplayedRooms":
        """The same groups with no model, each with its own shuffle of (some of) the options."""
        rooms, _, width = self.truth.shape
        decks = np.random.default_rng([seed, 1]).random((rooms, 1, width)).argsort()[..., :options]
        truth = np.take_along_axis(self.truth, decks, axis=2)
        answers = np.take_along_axis(self.answers, decks, axis=2)
        return replace(self, truth=truth, answers=answers, prior=Prior.flat(decks.shape[2]))

    def room(self, questions: int, in_turn: bool = True) -> Played:
        """As a room asks, stopping early where it would."""
        return self._played(lambda beliefs, said: play(beliefs, said, questions, in_turn=in_turn))

    def poll(self, questions: int) -> Played:
        """Everyone answers about the best-rated options. With no model, that is a shuffled deck."""
        deck = np.argsort(-self.prior.mean, kind="stable")[:questions]
        return self._played(lambda beliefs, said: deal(beliefs, said, deck))

    @cached_property
    def overlap(self) -> Overlap:
        return Overlap(self.groups)

    def ratio(self, above: Floats, below: Floats) -> Estimate:
        """One mean over another, with an interval by the delta method."""
        base = float(np.nanmean(below))
        ratio = float(np.nanmean(above)) / base if base > 1e-9 else np.nan
        _, low, high = vars(self.overlap.difference(above - ratio * below, np.inf)).values()
        return Estimate(ratio, ratio + low / (base or 1), ratio + high / (base or 1))

    def _played(self, ask: Callable[[Beliefs, Ints], None]) -> Played:
        threads, rooms = thread_count(self.threads), len(self.truth)
        step = max(1, min(_CELLS // self.truth[0].size, -(-rooms // threads)))
        some = [slice(at, at + step) for at in range(0, rooms, step)]
        parts = in_threads(partial(self._part, ask=ask), some, threads)
        return Played(*map(np.concatenate, zip(*parts, strict=True)))

    def _part(self, rooms: slice, ask: Callable[[Beliefs, Ints], None]) -> Played:
        truth, strangers = self.truth[rooms], MemberPriors.stranger(self.prior)
        beliefs = Beliefs(self.prior, strangers, np.zeros(truth.shape[:2], np.int64), self.tuning)
        ask(beliefs, self.answers[rooms])
        picks = select(panel_of(beliefs), Rules(Balanced(), 1, "keep")).items[:, 0]
        best = truth.max(axis=2)
        satisfaction = truth[np.arange(len(truth)), :, picks] / np.where(best > 0, best, np.nan)
        asked = np.count_nonzero(beliefs.answers, axis=2).mean(axis=1)
        return Played(satisfaction, asked, sureness(beliefs, picks), picks)


def as_answers(utilities: Floats) -> Ints:
    """The nearest of the five answers."""
    return np.asarray(np.floor(4 * utilities.clip(0, 1) + 1.5), dtype=np.int8)
