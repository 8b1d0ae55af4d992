"""Which option to ask a member about, and whether any is still worth asking.

An option's welfare is the weighted power mean, with exponent -4, of .05 + each member's
satisfaction, which is what `balanced` maximises for one pick. A question's value is the welfare
that the room expects to gain if everyone who still can answers about that option. Valuing one
answer alone would stall, as it seldom changes the pick until the others have answered too.
"""

from functools import lru_cache
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from evenhand.asking.beliefs import UNASKED, Beliefs
from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel_helper, lean_kernel

NO_QUESTION = -1
FEWEST_QUESTIONS = 3
"""Everyone is asked this many, so that nobody's part rests on guesses alone."""

_FLOOR = 0.05
_CANDIDATES = 48
"""Only the options that could turn out best are valued by simulation."""
_DRAWS, _LATTICE_STEP = 127, 24
_ROUNDING = 1e-12
_GRID = 2.0**35
"""A loss is below 2^18, so sums of terms on this grid are exact, whichever were replaced when."""

_Group: TypeAlias = tuple[Ints, Ints, Floats, Floats]
"""One room's answers, and each member's questions left, share, and 1 / their best."""
_Belief: TypeAlias = tuple[Floats, Floats, Floats]
"""Members x options: the expected keenness, its deviation, and the utility."""


class Questions:
    """Chooses what to ask in some rooms, as their beliefs change.

    Each member's term in each option's loss is kept, so that an answer costs one member's terms
    and not the whole room's.
    """

    def __init__(self, beliefs: Beliefs, shares: Floats, seed: int) -> None:
        """`shares` is rooms x members: weights that sum to 1 in each room. `seed` settles ties."""
        rooms, members, options = beliefs.answers.shape
        self._beliefs, self._shares = beliefs, shares
        # In this order, so that the alphabet favours no option.
        self._order = np.random.default_rng(seed).permutation(options)
        terms, losses = np.zeros((rooms, members, 2, options)), np.zeros((rooms, 2, options))
        self._kept = terms, losses, np.zeros(rooms, np.int64), np.zeros((rooms, members), np.bool_)
        by_candidate = np.empty(_CANDIDATES, np.int64), np.empty(_CANDIDATES)
        links = np.empty(len(beliefs.prior.loadings))
        self._scratch = *by_candidate, np.empty((3, _DRAWS)), np.empty(members), links

    def best(self, seat: int, left: Ints) -> Ints:
        """The best question for one seat of each room. The beliefs must be up to date.

        Args:
            seat: Whom to ask.
            left: Rooms x members: how many more questions each may be asked.

        Returns:
            An option for each room, or `NO_QUESTION` where none is worth asking.
        """
        beliefs, (rooms, members) = self._beliefs, left.shape
        asked, gains = np.full(rooms, NO_QUESTION), np.zeros(rooms)
        room = beliefs.answers, beliefs.eligible, left, self._shares
        belief = beliefs.expected, beliefs.deviation, beliefs.utility
        state = *belief, beliefs.best, beliefs.covariance
        revised = beliefs.updates, beliefs.member_revised, beliefs.option_revised
        constants = beliefs.tuning.delegation, beliefs.tuning.curiosity
        fixed = beliefs.prior.loadings, self._order, _draws(members), constants
        _choose(seat, room, state, revised, self._kept, *fixed, self._scratch, asked, gains)
        heard = np.count_nonzero(beliefs.answers[:, seat] > 0, axis=1)
        # Someone who is alone has most likely come first, and the others will need their answers.
        wanted = (members == 1) | (heard < FEWEST_QUESTIONS)
        wanted |= gains * members >= beliefs.tuning.worth_asking
        return np.where(wanted, asked, NO_QUESTION)


@lru_cache(64)
def _draws(members: int) -> Floats:
    """Members x draws: standard normal values on a lattice, which is more even than chance."""
    quantiles = np.array([NormalDist().inv_cdf((draw + 0.5) / _DRAWS) for draw in range(_DRAWS)])
    steps = np.array([pow(_LATTICE_STEP, seat, _DRAWS) for seat in range(members)])
    shifts = np.random.default_rng(0).integers(_DRAWS, size=(members, 1))
    return np.asarray(quantiles[(steps[:, None] * np.arange(_DRAWS) + shifts) % _DRAWS])


@lean_kernel
def _choose(
    seat: int,
    rooms: tuple[Ints, Bools, Ints, Floats],
    state: tuple[Floats, Floats, Floats, Floats, Floats],
    revised: tuple[int, Ints, Ints],
    kept: tuple[Floats, Floats, Ints, Bools],
    loadings: Floats,
    order: Ints,
    draws: Floats,
    constants: tuple[float, float],
    scratch: tuple[Ints, Floats, Floats, Floats, Floats],
    asked: Ints,
    gains: Floats,
) -> None:
    answers, eligible, left, shares = rooms
    expected, deviation, utility, best, covariance = state
    delegation, curiosity = constants
    now, member_revised, option_revised = revised
    terms, room_losses, seen, could_answer = kept
    candidates, values, outcomes, per_best, links = scratch
    for room in range(len(answers)):
        if left[room, seat] <= 0:
            continue
        for member in range(len(per_best)):
            per_best[member] = 1 / best[room, member] if best[room, member] > 0 else 0.0
        group = answers[room], left[room], shares[room], per_best
        belief = expected[room], deviation[room], utility[room]
        losses = room_losses[room]
        revisions = seen[room], member_revised[room], option_revised[room], could_answer[room]
        _revise(group, belief, revisions, terms[room], losses)
        seen[room] = now
        pick, least, runner_up = -1, np.inf, np.inf
        for option in order:
            if eligible[room, option] and losses[0, option] < least:
                pick, least, runner_up = option, losses[0, option], least
            elif eligible[room, option]:
                runner_up = min(runner_up, losses[0, option])
        count = _shortlist(losses[1], answers[room, seat], eligible[room], order, candidates)
        for place in range(count):
            option = candidates[place]
            rival = _welfare(runner_up if option == pick else least)
            _simulate(seat, option, group, belief, draws, outcomes)
            gain = _mean_excess(outcomes[0], rival)
            # Much of the pick's lead is there already. An answer helps only by undoing it.
            lead = _mean_excess(outcomes[0], 0.0) - rival if option == pick else 0.0
            # Others rule options out too, so about two come into reach with each question left.
            if place < 2 * left[room, seat] or option == pick:
                gains[room] += gain - lead
            gain -= delegation * _mean_excess(outcomes[1], rival)
            values[place] = max(gain, 0.0) + 1e-6 * _welfare(losses[1, option])
        # What is learned of the member's taste pays off only in the questions still to come.
        most, payoff = -1.0, curiosity * np.sqrt(left[room, seat] - 1)
        valued, taste = candidates[:count], covariance[room, seat]
        for place, option in enumerate(valued):
            told = _told(option, valued, values, loadings, taste, links)
            value = values[place] * (1 + payoff * told / deviation[room, seat, option])
            if value > most + _ROUNDING:
                asked[room], most = option, value


@kernel_helper
def _revise(
    group: _Group,
    belief: _Belief,
    revisions: tuple[int, Ints, Ints, Bools],
    terms: Floats,
    losses: Floats,
) -> None:
    """Replace the terms that have changed since the update that was last seen."""
    seen, member_revised, option_revised, could_answer = revisions
    left, options, whole = group[1], len(option_revised), 0
    for member in range(len(left)):
        if member_revised[member] > seen or could_answer[member] != (left[member] > 0):
            could_answer[member], whole = left[member] > 0, whole + 1
            _replace_terms(member, np.int64(0), options, group, belief, terms, losses)
    for option in range(options if whole < len(left) else 0):
        if option_revised[option] > seen:
            for member in range(len(left)):
                _replace_terms(member, option, option + 1, group, belief, terms, losses)


@kernel_helper
def _replace_terms(
    member: int,
    start: np.int64 | int,
    stop: int,
    group: _Group,
    belief: _Belief,
    terms: Floats,
    losses: Floats,
) -> None:
    """In some options' loss (welfare to the power -4) as it stands, and if good news came."""
    answers, left, shares, per_best = group
    expected, deviation, utility = belief
    share, scale, more = shares[member] * _GRID, per_best[member], left[member] > 0
    for option in range(np.uint64(start), np.uint64(stop)):
        term = np.rint(share * _loss(utility[member, option], scale)) / _GRID
        losses[0, option] += term - terms[member, 0, option]
        terms[member, 0, option] = term
    for option in range(np.uint64(start), np.uint64(stop)):
        now, hoped = utility[member, option], expected[member, option] + deviation[member, option]
        hoped = hoped if more and answers[member, option] == UNASKED else now
        term = np.rint(share * _loss(hoped, scale)) / _GRID
        losses[1, option] += term - terms[member, 1, option]
        terms[member, 1, option] = term


@kernel_helper
def _shortlist(losses: Floats, said: Ints, eligible: Bools, order: Ints, candidates: Ints) -> int:
    """Fill `candidates` with the open options of least loss, in order, and count them."""
    count = 0
    for option in order:
        if not eligible[option] or said[option] != UNASKED:
            continue
        place = count
        while place > 0 and losses[option] < losses[candidates[place - 1]] - _ROUNDING:
            if place < len(candidates):
                candidates[place] = candidates[place - 1]
            place -= 1
        if place < len(candidates):
            candidates[place], count = option, min(count + 1, len(candidates))
    return count


@kernel_helper
def _simulate(
    seat: int,
    option: int,
    group: _Group,
    belief: _Belief,
    draws: Floats,
    outcomes: Floats,
) -> None:
    """The option's welfare in each draw, if all who can answer do, and if all but the seat do."""
    answers, left, shares, per_best = group
    expected, deviation, utility = belief
    together, without, own = outcomes[0], outcomes[1], outcomes[2]
    without[:] = own[:] = 0.0
    settled = 0.0
    for member in range(len(answers)):
        share, scale = shares[member], per_best[member]
        if left[member] <= 0 or answers[member, option] != UNASKED:
            settled += share * _loss(utility[member, option], scale)
            continue
        centre, doubt = expected[member, option], deviation[member, option]
        total, normal = own if member == seat else without, draws[member]
        for draw in range(len(normal)):
            total[draw] += share * _loss(centre + doubt * normal[draw], scale)
    guess = shares[seat] * _loss(utility[seat, option], per_best[seat])
    for draw in range(len(own)):
        together[draw] = _welfare(settled + without[draw] + own[draw])
    for draw in range(len(own)):
        without[draw] = _welfare(settled + without[draw] + guess)


@kernel_helper
def _mean_excess(welfare: Floats, rival: float) -> float:
    total = 0.0
    for value in welfare:
        total += max(value - rival, 0.0)
    return total / len(welfare)


@kernel_helper
def _told(
    option: int,
    candidates: Ints,
    values: Floats,
    loadings: Floats,
    covariance: Floats,
    gain: Floats,
) -> float:
    """How much an answer about the option would reorder the candidates, the valuable ones most.

    It is the weighted standard deviation of the option's covariances with them.
    """
    for a in range(len(gain)):
        gain[a] = 0.0
        for b in range(len(gain)):
            gain[a] += covariance[a, b] * loadings[b, option]
    weights = mean = square = 0.0
    for place in range(len(candidates)):
        link, weight = 0.0, values[place] ** 2
        for a in range(len(gain)):
            link += gain[a] * (loadings[a, candidates[place]] - loadings[a, candidates[0]])
        weights, mean, square = weights + weight, mean + weight * link, square + weight * link**2
    return float(np.sqrt(max(square / weights - (mean / weights) ** 2, 0.0)))


@kernel_helper
def _loss(utility: float, per_best: float) -> float:
    """A member's term in the power mean. One whom nothing can serve counts as content."""
    level = _FLOOR + (min(max(utility * per_best, 0.0), 1.0) if per_best > 0 else 1.0)
    return 1 / (level * level * level * level)


@kernel_helper
def _welfare(loss: float) -> float:
    return float(1 / np.sqrt(np.sqrt(loss)))
