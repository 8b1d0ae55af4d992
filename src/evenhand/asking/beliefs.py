"""What each member of each room is believed to think of each option, given their answers.

Everything is batched over rooms of one size: a live room is a batch of one, and a replay is a
batch of thousands. Beliefs depend on the set of answers, never on the order in which they came.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evenhand.asking.prior import Prior
from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel_helper, lean_kernel

UNASKED, SKIPPED = 0, -1
"""What `Beliefs.answers` holds in place of an answer from 1 to 5."""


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
        self.best = np.empty(rows.shape)
        self.covariance = people.covariance[rows]
        # Each member on their own answers alone, and the inputs that all this was worked out for.
        self._mean, self._variance = np.empty((2, *shape))
        self._heard = np.full(shape, SKIPPED - 1, dtype=np.int8)
        self._offered = self.eligible.copy()

    def update(self) -> None:
        """Bring every array up to date. Only members whose answers changed cost much."""
        people, prior = self._people, self.prior
        start = people.mean, people.own, people.covariance, prior.loadings, prior.shared
        alone = self._offered, self._heard, self._mean, self._variance, self.covariance
        results = self.expected, self.deviation, self.utility, self.best
        _, members, options = self.answers.shape
        scratch = np.empty(members), np.empty(len(prior.loadings)), np.empty(options)
        given = self.answers, self.eligible, self._rows, tuple(self.tuning)
        _update(*given, start, alone, results, scratch)


@lean_kernel
def _update(
    answers: Ints,
    eligible: Bools,
    rows: Ints,
    constants: tuple[float, ...],
    start: tuple[Floats, Floats, Floats, Floats, Floats],
    alone: tuple[Bools, Ints, Floats, Floats, Floats],
    results: tuple[Floats, Floats, Floats, Floats],
    scratch: tuple[Floats, Floats, Floats],
) -> None:
    noise, caution, crowd_caution, hope, usual_extremes, softening, usual_spread = constants[:7]
    prior_mean, own, prior_covariance, loadings, shared = start
    offered, heard, mean, variance, covariance = alone
    expected, deviation, utility, best = results
    rooms, members, options = answers.shape
    lowest, gain, spread = scratch
    for room in range(rooms):
        stale = False
        for option in range(options):
            stale |= eligible[room, option] != offered[room, option]
            offered[room, option] = eligible[room, option]
        for seat in range(members):
            said, row, changed = answers[room, seat], rows[room, seat], False
            lowest[seat] = _keenness_of_one(said, usual_extremes, softening)
            for option in range(options):
                changed |= said[option] != heard[room, seat, option]
                heard[room, seat, option] = said[option]
            if changed:
                before = prior_mean[row], own[row], prior_covariance[row]
                after = mean[room, seat], variance[room, seat], covariance[room, seat]
                fixed = lowest[seat], noise, usual_spread
                _condition(said, loadings, fixed, before, after, gain, spread)
            stale |= changed
        if not stale:
            continue
        best[room] = 0.0
        for option in range(options):
            # The answers that their givers' tastes do not explain say what the room thinks of it.
            evidence, precision, guesses = 0.0, 1 / shared[option], 0
            for seat in range(members):
                answer = answers[room, seat, option]
                if answer > 0:
                    weight = 1 / (own[rows[room, seat], option] + noise)
                    surprise = _keenness(answer, lowest[seat]) - mean[room, seat, option]
                    evidence, precision = evidence + weight * surprise, precision + weight
                else:
                    guesses += 1
            # The lowest of n normal draws is about sqrt(2 log n) deviations below their mean.
            margin = caution + crowd_caution * np.sqrt(2 * np.log(max(guesses, 1)))
            for seat in range(members):
                answer = answers[room, seat, option]
                if answer > 0:
                    centre, doubt = _keenness(answer, lowest[seat]), 0.0
                else:
                    centre = mean[room, seat, option] + evidence / precision
                    doubt = np.sqrt(variance[room, seat, option] + 1 / precision)
                expected[room, seat, option], deviation[room, seat, option] = centre, doubt
                utility[room, seat, option] = max(min(centre, 1.0) - margin * doubt, 0.0)
                if eligible[room, option]:
                    best[room, seat] = max(best[room, seat], min(centre + hope * doubt, 1.0))


@kernel_helper
def _condition(
    said: Ints,
    loadings: Floats,
    constants: tuple[float, float, float],
    before: tuple[Floats, Floats, Floats],
    after: tuple[Floats, Floats, Floats],
    gain: Floats,
    spread: Floats,
) -> None:
    """One member's taste given their answers: a Kalman update for each, in the options' order."""
    lowest, noise, usual_spread = constants
    squares = count = usual_spread
    prior_mean, own, prior_covariance = before
    mean, variance, covariance = after
    factors, options = loadings.shape
    for a in range(factors):
        for b in range(factors):
            covariance[a, b] = prior_covariance[a, b]
    for option in range(options):
        mean[option], variance[option] = prior_mean[option], own[option]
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
        for a in range(factors):
            for b in range(factors):
                covariance[a, b] -= gain[a] * gain[b] / total
            step, row = gain[a] * surprise, loadings[a]
            for option in range(options):
                mean[option] += step * row[option]
    # The variance that taste adds is the diagonal of loadings' x covariance x loadings.
    for a in range(factors):
        spread[:] = 0.0
        for b in range(factors):
            step, row = covariance[a, b], loadings[b]
            for option in range(options):
                spread[option] += step * row[option]
        for option in range(options):
            variance[option] += spread[option] * loadings[a, option]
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
