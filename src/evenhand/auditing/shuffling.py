"""Tell gaps from noise by shuffling labels among people. Outcomes stay fixed: nothing is refitted.

Every finding is tested on the same shuffles against the most extreme of the findings (Westfall and
Young's step-down maximum). So the smallest corrected p-value is 1 / (shuffles + 1), however many
findings there are, and measures that move together are not charged twice.

A gap is tested as measured, and again allowing for the amount of data; the larger p-value counts. A
segment with few ratings has noisier means than shuffled segments of its size, and that alone must
not make a disparity.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.auditing.findings import FEWEST, MEASURES, AuditFinding
from evenhand.auditing.statistic import Observed, Statistic
from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.compute.kernels import kernel
from evenhand.core.segments import UNKNOWN, Segments

SIGNIFICANT = 0.05
_MOST_CELLS = 2**18
_FEWEST_AT_ONCE = 16
_NOISE = 1e-9
_NORMAL_99 = 2.576


@dataclass(frozen=True, eq=False)
class _Comparison:
    finding: AuditFinding
    surprises: list[Floats] | None
    """For each test, how unusual the true labelling is, then each shuffled one. None if too few."""


def find(
    divisions: Sequence[Segments],
    statistics: Mapping[str, Sequence[Statistic]],
    shuffles: int,
    seed: int,
    fewest: Mapping[str, int] = FEWEST,
) -> list[AuditFinding]:
    """One finding for each segment and each measure of its side, "users" or "items"."""
    trials: list[_Comparison] = []
    for divided in divisions:
        # A segment is compared with the other known units, and the unknown with all who are known.
        sets = [(divided.classes, divided.known)]
        if divided.unknown.any():
            sets.append(({UNKNOWN: divided.unknown}, np.ones(divided.size, dtype=np.bool_)))
        for number, (classes, pool) in enumerate(sets):
            key = [seed, zlib.crc32(ascii(divided.attribute).encode()), number]
            narrowed = [statistic.among(pool) for statistic in statistics[divided.side]]
            trials += _trials(divided, classes, narrowed, shuffles, key, fewest[divided.side])
    tested = [trial.surprises for trial in trials if trial.surprises is not None]
    by_test = [step_down(np.array(surprises)) for surprises in zip(*tested, strict=True)]
    corrected = map(max, zip(*by_test, strict=True))
    findings = []
    for trial in trials:
        finding = trial.finding
        if trial.surprises is not None:
            p = float(next(corrected))
            finding = replace(
                finding, p=p, verdict="disparity" if p < SIGNIFICANT else "within-chance"
            )
        findings.append(finding)
    return findings


def step_down(surprises: Floats) -> Floats:
    """Corrected p-values from findings x labellings, the true labelling first."""
    order = np.argsort(surprises[:, 0], kind="stable")
    most = np.maximum.accumulate(surprises[order], axis=0)
    shares = (most >= surprises[order, :1] - _NOISE).mean(axis=1)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(shares[::-1])[::-1]
    return corrected


def surprise(values: Floats, folded: bool) -> Floats:
    """How unusual each labelling is: by its rank, and between equal ranks by its standard score.

    Ranks are fair to skewed measures, such as exposure, which cannot fall far below its mean. But
    every finding has a first rank, so among many findings only the scores can tell those apart.
    """
    standard = _standard(values)
    score = standard if folded else np.abs(standard)
    # Shrunk to a normal tail, or a heavy-tailed measure would have every shuffle's top score.
    score = score * _NORMAL_99 / max(np.quantile(score, 0.99), _NORMAL_99)
    return np.asarray(np.arctan(score) / np.pi - _ranks(standard, folded))


def _allowing_for_data(value: Floats, level: Floats, spread: Floats) -> Floats:
    relative = value / level
    return np.asarray((relative - np.nanmean(relative)) / spread)


def _ranks(scores: Floats, folded: bool) -> Ints:
    """How many are at least as high or, if that is fewer and a gap has a sign, at least as low."""
    ordered = np.sort(scores)
    above = len(scores) - np.searchsorted(ordered, scores - _NOISE)
    return above if folded else np.minimum(above, np.searchsorted(ordered, scores + _NOISE))


def _standard(values: Floats) -> Floats:
    had, scores = ~np.isnan(values), np.zeros(len(values))
    if (deviation := values[had].std()) > _NOISE:
        scores[had] = (values[had] - values[had].mean()) / deviation
    return scores


def _trials(
    divided: Segments,
    classes: Mapping[str, Bools],
    statistics: list[Statistic],
    shuffles: int,
    key: list[int],
    fewest: int,
) -> list[_Comparison]:
    if not classes:
        return []
    members = np.array(list(classes.values()))
    labels = [members[:, statistic.units] for statistic in statistics]
    compared = [
        [statistic.compared(inside) for inside in sides]
        for statistic, sides in zip(statistics, labels, strict=True)
    ]
    enough = np.array(compared).reshape(-1, len(members), 2).min(axis=2) >= fewest
    draws = _shuffled(statistics, labels, enough, shuffles, np.random.default_rng(key))
    trials = []
    for segment, name in enumerate(classes):
        for which, statistic in enumerate(statistics):
            inside, counts = labels[which][segment], compared[which][segment]
            drawn = np.full((3, len(statistic.measures), 1), np.nan)
            observed = [Observed()] * len(statistic.measures)
            if min(counts):
                drawn = statistic.draw(1.0 * inside[:, None])
            if enough[which, segment]:
                drawn = np.concatenate([drawn, *draws[which, segment]], axis=2)
                observed = statistic.observe(inside, np.random.default_rng([*key, which]))
            for row, (measure, seen) in enumerate(zip(statistic.measures, observed, strict=True)):
                value, level, spread = drawn[:, row]
                chance, scores = (np.nan, np.nan), None
                if enough[which, segment] and not np.isnan(value[1:]).all():
                    chance = tuple(np.nanquantile(value[1:], [0.025, 0.975]).tolist())
                    tests = value, _allowing_for_data(value, level, spread)
                    scores = [surprise(test, MEASURES[measure].folded) for test in tests]
                finding = AuditFinding(
                    divided.attribute,
                    measure,
                    name,
                    float(value[0]),
                    chance=chance,
                    p=np.nan,
                    verdict="too-few",
                    compared=counts,
                    **{part: float(figure) for part, figure in vars(seen).items()},
                )
                trials.append(_Comparison(finding, scores))
    return trials


def _shuffled(
    statistics: list[Statistic],
    labels: list[Bools],
    wanted: Bools,
    shuffles: int,
    random: np.random.Generator,
) -> dict[tuple[int, int], list[Floats]]:
    """Batches of draws for each wanted statistic and segment.

    A shuffle is one random order of everyone. Each statistic deals its own units' labels, sorted,
    down that order, so its segments keep their sizes and statistics see nearly the same shuffle.
    """
    draws: dict[tuple[int, int], list[Floats]] = {}
    active = np.flatnonzero(wanted.any(axis=1)).tolist()
    if not active:
        return draws
    everyone = np.unique(np.concatenate([statistics[which].units for which in active]))
    places, dealt = {}, {}
    for which in active:
        places[which] = np.full(len(everyone), -1)
        units = statistics[which].units
        places[which][np.searchsorted(everyone, units)] = np.arange(len(units))
        dealt[which] = np.ascontiguousarray(labels[which][:, np.lexsort(labels[which])])
    # Statistics of the same people are dealt the same labels.
    twin = {a: next(b for b in active if np.array_equal(places[a], places[b])) for a in active}
    step = max(_FEWEST_AT_ONCE, _MOST_CELLS // len(everyone))
    for start in range(0, shuffles, step):
        count = min(step, shuffles - start)
        orders = random.permuted(np.tile(np.arange(len(everyone)), (count, 1)), axis=1)
        hands: dict[tuple[int, int], Floats] = {}
        for which in active:
            statistic, sides, drawn = statistics[which], dealt[which], None
            opposite = len(sides) == 2 and (sides[0] != sides[1]).all()
            for segment in np.flatnonzero(wanted[which]).tolist():
                drawn = statistic.mirrored(drawn) if opposite and drawn is not None else None
                if drawn is None:
                    if (inside := hands.get((twin[which], segment))) is None:
                        inside = _deal(orders, places[which], sides[segment])
                    if opposite:
                        hands[twin[which], segment] = inside
                    drawn = statistic.draw(inside)
                draws.setdefault((which, segment), []).append(drawn)
    return draws


@kernel
def _deal(orders: Ints, places: Ints, labels: Bools) -> Floats:
    """Units x shuffles: the labels given out down each order, past those whose place is -1."""
    given = np.empty((len(orders), len(labels)), dtype=np.bool_)
    for shuffle, order in enumerate(orders):
        own, dealt = given[shuffle], 0
        for unit in order:
            if places[unit] >= 0:
                own[places[unit]] = labels[dealt]
                dealt += 1
    inside = np.empty((len(labels), len(orders)))
    for place in range(len(labels)):
        for shuffle in range(len(orders)):
            inside[place, shuffle] = given[shuffle, place]
    return inside
