"""What each member of each room is believed to think of each option, given their answers.

Everything is batched over rooms of one size: a live room is a batch of one, and a replay is a
batch of thousands. Beliefs depend on the set of answers, never on the order in which they came.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from evenhand.asking.prior import Prior
from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel_helper, lean_kernel

UNASKED, SKIPPED = 0, -1
"""What `Beliefs.answers` holds in place of an answer from 1 to 5."""
_UNHEARD = 6
"""Unlike any answer, and counted as one, so that the first update works everything out."""

_Group: TypeAlias = tuple[Ints, Floats, Floats, Floats]
"""One room's answers, each member's keenness for a 1, and their mean and variance alone."""


class Tuning(NamedTuple):
    """The constants of asking. `python -m studies.asking tune` varies each on other people."""

    noise: float = 0.006
    """The variance of an answer around the member's keenness: mostly rounding to five steps."""
    caution: float = 0.3
    """How many standard deviations below its mean a lone guess counts."""
    crowd_caution: float = 0.2
    """How fast that grows with the number of guesses about one option, as one of them will fail."""
    hope: float = 3.0
    """How many standard deviations above its mean a member's best unasked option may lie."""
    usual_extremes: float = 0.55
    """The share of 1s and 5s among a member's answers above which their 1s are softened."""
    softening: float = 2.0
    """The keenness that a 1 gains for each unit of that share's excess."""
    usual_spread: float = 8.0
    """How many answers it takes for a member's own spread to count as much as the usual one."""
    delegation: float = 0.6
    """The part of a question's value that is discounted because the others could realise it."""
    curiosity: float = 40.0
    """How much a question gains by telling of the member's taste for other promising options."""
    worth_asking: float = 0.004
    """The welfare, summed over members, that someone's remaining questions must stand to gain."""


TUNING = Tuning()


@dataclass(frozen=True, eq=False)
class MemberPriors:
    """What is believed of some people before they answer, a row each."""

    mean: Floats
    own: Floats
    covariance: Floats
    """People x factors x factors: what is still unknown of each one's taste."""

    @classmethod
    def stranger(cls, prior: Prior) -> "MemberPriors":
        """One row, for someone of whom nothing is known."""
        return cls(prior.mean[None], prior.own[None], np.eye(len(prior.loadings))[None])


class Beliefs:
    """Arrays are rooms x members x options unless noted. Call `update` after writing `answers`.

    Attributes:
        answers: From 1 to 5, `UNASKED` or `SKIPPED`.
        eligible: Rooms x options.
        expected: Mean keenness.
        deviation: Its standard deviation, which is 0 where the member answered.
        utility: What a strategy sees: the answer, or else a cautious guess.
        best: Rooms x members: what each member's best eligible option is expected to be worth.
        covariance: Rooms x members x factors x factors: what is still unknown of each taste.
        updates: How many there have been.
        member_revised: Rooms x members: the last update that changed all of a member's beliefs.
        option_revised: Rooms x options: the last that changed everyone's about an option.
    """

    def __init__(
        self, prior: Prior, people: MemberPriors, rows: Ints, tuning: Tuning = TUNING
    ) -> None:
        """`rows` is rooms x members: each member's row of `people`."""
        self.prior, self.tuning, self._people, self._rows = prior, tuning, people, rows
        shape = *rows.shape, len(prior.mean)
        self.answers = np.zeros(shape, dtype=np.int8)
        self.eligible = np.ones((shape[0], shape[2]), dtype=np.bool_)
        self.expected, self.deviation, self.utility = np.empty((3, *shape))
        self.best = np.zeros(rows.shape)
        self.updates = 0
        self.member_revised = np.zeros(rows.shape, dtype=np.int64)
        self.option_revised = np.zeros(self.eligible.shape, dtype=np.int64)
        self.covariance = people.covariance[rows]
        # Each member on their own answers alone, and the answers that this was worked out for.
        self._mean, self._variance = np.empty((2, *shape))
        self._lowest, self._heard = np.empty(rows.shape), np.full(shape, _UNHEARD, dtype=np.int8)
        # What each room thinks of each option: see `_pool`.
        self._pooled = np.empty((shape[0], 3, shape[2]))

    def update(self) -> None:
        """Bring every array up to date. Only the beliefs that a change bears on are redone."""
        people, prior, (_, members, options) = self._people, self.prior, self.answers.shape
        start = people.mean, people.own, people.covariance, prior.loadings, prior.shared
        alone = self._heard, self._lowest, self._mean, self._variance, self.covariance
        results = self._pooled, self.expected, self.deviation, self.utility, self.best
        marks = np.empty(members, dtype=np.bool_), np.empty(options, dtype=np.bool_)
        scratch = *marks, np.empty(len(prior.loadings)), np.empty(options)
        given = self.answers, self.eligible, self._rows, tuple(self.tuning)
        self.updates += 1
        revised = self.updates, self.member_revised, self.option_revised
        _update(*given, start, alone, results, revised, scratch)


@lean_kernel
def _update(
    answers: Ints,
    eligible: Bools,
    rows: Ints,
    constants: tuple[float, ...],
    start: tuple[Floats, Floats, Floats, Floats, Floats],
    alone: tuple[Ints, Floats, Floats, Floats, Floats],
    results: tuple[Floats, Floats, Floats, Floats, Floats],
    revised: tuple[int, Ints, Ints],
    scratch: tuple[Bools, Bools, Floats, Floats],
) -> None:
    noise, caution, crowd_caution, hope, usual_extremes, softening, usual_spread = constants[:7]
    prior_mean, own, prior_covariance, loadings, shared = start
    heard, lowest, mean, variance, covariance = alone
    pooled, expected, deviation, utility, best = results
    now, member_revised, option_revised = revised
    changed, touched, gain, links = scratch
    rooms, members, options = answers.shape
    for room in range(rooms):
        touched[:] = False
        for seat in range(members):
            said, row = answers[room, seat], rows[room, seat]
            changed[seat] = _hear(said, heard[room, seat], touched)
            if changed[seat]:
                lowest[room, seat] = _keenness_of_one(said, usual_extremes, softening)
                before = prior_mean[row], own[row], prior_covariance[row]
                after = mean[room, seat], variance[room, seat], covariance[room, seat]
                fixed = lowest[room, seat], noise, usual_spread
                _condition(said, loadings, fixed, before, after, gain, links)
        group = answers[room], lowest[room], mean[room], variance[room]
        beliefs = expected[room], deviation[room], utility[room]
        for option in range(options):
            if touched[option]:
                option_revised[room, option] = now
                doubts = shared[option], noise, caution, crowd_caution
                _pool(option, group, own, rows[room], doubts, pooled[room])
                for seat in range(members):
                    if not changed[seat]:
                        _believe(seat, option, group, pooled[room], beliefs)
        for seat in range(members):
            for option in range(options if changed[seat] else 0):
                _believe(seat, option, group, pooled[room], beliefs)
            most = 0.0
            for option in range(options):
                hoped = expected[room, seat, option] + hope * deviation[room, seat, option]
                most = hoped if hoped > most and eligible[room, option] else most
                if most >= 1:
                    break
            if changed[seat] or best[room, seat] != min(most, 1.0):
                best[room, seat], member_revised[room, seat] = min(most, 1.0), now


@kernel_helper
def _hear(said: Ints, heard: Ints, touched: Bools) -> bool:
    """Whether a member's answers changed. If so, mark the options on which they bear, or bore."""
    changed = False
    for option in range(len(said)):
        changed |= said[option] != heard[option]
    for option in range(len(said) if changed else 0):
        touched[option] |= (said[option] > 0) | (heard[option] > 0)
        heard[option] = said[option]
    return changed


@kernel_helper
def _pool(
    option: int, group: _Group, own: Floats, rows: Ints, doubts: tuple[float, ...], pooled: Floats
) -> None:
    """What the room thinks of an option, from the answers that their givers' tastes do not explain.

    That is a shift of everyone's mean, its variance, and how cautious a guess is, in deviations.
    """
    answers, lowest, mean, _ = group
    shared, noise, caution, crowd_caution = doubts
    evidence, precision, guesses = 0.0, 1 / shared, 0
    for seat in range(len(answers)):
        if answers[seat, option] > 0:
            weight = 1 / (own[rows[seat], option] + noise)
            surprise = _keenness(answers[seat, option], lowest[seat]) - mean[seat, option]
            evidence, precision = evidence + weight * surprise, precision + weight
        else:
            guesses += 1
    pooled[0, option], pooled[1, option] = evidence / precision, 1 / precision
    # The lowest of n normal draws is about sqrt(2 log n) deviations below their mean.
    pooled[2, option] = caution + crowd_caution * np.sqrt(2 * np.log(max(guesses, 1)))


@kernel_helper
def _believe(
    seat: int, option: int, group: _Group, pooled: Floats, beliefs: tuple[Floats, Floats, Floats]
) -> None:
    answers, lowest, mean, variance = group
    expected, deviation, utility = beliefs
    if answers[seat, option] > 0:
        centre, doubt = _keenness(answers[seat, option], lowest[seat]), 0.0
    else:
        centre = mean[seat, option] + pooled[0, option]
        doubt = np.sqrt(variance[seat, option] + pooled[1, option])
    expected[seat, option], deviation[seat, option] = centre, doubt
    utility[seat, option] = max(min(centre, 1.0) - pooled[2, option] * doubt, 0.0)


@kernel_helper
def _condition(
    said: Ints,
    loadings: Floats,
    constants: tuple[float, float, float],
    before: tuple[Floats, Floats, Floats],
    after: tuple[Floats, Floats, Floats],
    gain: Floats,
    links: Floats,
) -> None:
    """One member's taste given their answers: a Kalman update for each, in the options' order."""
    lowest, noise, usual_spread = constants
    squares = count = usual_spread
    prior_mean, own, prior_covariance = before
    mean, variance, covariance = after
    factors, options = loadings.shape
    for option in range(options):
        mean[option], variance[option] = prior_mean[option], own[option]
    # The variance that taste adds is the diagonal of loadings' x covariance x loadings.
    for a in range(factors):
        for b in range(a + 1):
            covariance[a, b], covariance[b, a] = prior_covariance[a, b], prior_covariance[b, a]
            step = covariance[a, b] + (covariance[b, a] if b < a else 0.0)
            for option in range(options if step else 0):
                variance[option] += step * loadings[a, option] * loadings[b, option]
    for asked in range(options):
        if said[asked] <= 0:
            continue
        total = own[asked] + noise
        for a in range(factors):
            gain[a] = 0.0
            for b in range(factors):
                gain[a] += covariance[a, b] * loadings[b, asked]
            total += gain[a] * loadings[a, asked]
        surprise = (_keenness(said[asked], lowest) - mean[asked]) / total
        squares, count = squares + surprise * surprise * total, count + 1
        # `links` becomes each option's covariance with the one that was asked about.
        links[:] = 0.0
        for a in range(factors):
            for b in range(factors):
                covariance[a, b] -= gain[a] * gain[b] / total
            step, row = gain[a], loadings[a]
            for option in range(options):
                links[option] += step * row[option]
        for option in range(options):
            mean[option] += links[option] * surprise
            variance[option] -= links[option] * links[option] / total
    # Some people use more of the scale than others: Student's t, with the surprises as evidence.
    for option in range(options):
        variance[option] *= squares / count


@kernel_helper
def _keenness(answer: int, lowest: float) -> float:
    return lowest if answer == 1 else (answer - 1) / 4


@kernel_helper
def _keenness_of_one(said: Ints, usual_extremes: float, softening: float) -> float:
    """What this member's 1 is worth: 0, unless they hardly use the middle of the scale.

    A fair rule treats a 1 almost as a veto. From someone who answers only 1 or 5 it means no more
    than "not a favourite", so it rises toward a 2, or toward a 3 if they never gave a 2.
    """
    # Three imagined answers, one of them extreme, keep a few strong opinions from counting.
    answered, extreme, ceiling = 3, 1, 0.45
    for answer in said:
        answered += answer > 0
        extreme += answer == 1 or answer == 5
        ceiling = 0.2 if answer == 2 else ceiling
    return min(max(softening * (extreme / answered - usual_extremes), 0.0), ceiling)
