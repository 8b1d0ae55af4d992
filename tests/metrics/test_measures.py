"""Each measure against its definition, written out for one group at a time."""

import itertools
import math
from dataclasses import replace
from statistics import fmean, variance

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.core.arrays import offsets_of
from evenhand.core.panel import Panel, Slates
from evenhand.metrics import METRICS, Genres, Hits, Outcome
from evenhand.metrics.calibration import genre_mixes

ITEMS = 12


def mean(values):
    values = [value for value in values if value is not None]
    return fmean(values) if values else math.nan


def gini(values):
    if not (values := [value for value in values if value is not None]):
        return math.nan
    gaps = sum(abs(a - b) for a in values for b in values)
    return gaps / (2 * len(values) * sum(values)) if any(values) else 0


def dcg(gains):
    return sum(gain / math.log2(1 + rank) for rank, gain in enumerate(gains, 1))


def maximin(values, bundles):
    return max(
        min(sum(v for v, at in zip(values, split, strict=True) if at == b) for b in range(bundles))
        for split in itertools.product(range(bundles), repeat=len(values))
    )


def member_by_definition(own, others, eligible, listed, k, influence, likes):
    known = [i for i in eligible if not math.isnan(own[i])]
    own, ranked = np.nan_to_num(own), sorted(known, key=lambda i: -own[i])
    top, total = ranked[:k], sum(own[listed])
    ranks = [top.index(i) + 1 if i in top else k + 1 for i in listed] + [k + 1] * (k - len(listed))
    hits, unheard = [i in likes for i in listed], 1 - np.nan_to_num(influence)
    shared, served = len(set(top) & set(listed)), own[top].any()
    mine = [i for i in listed if i in known]
    return {
        "overlap": shared / k,
        "satisfaction": total / sum(own[top]) if served else None,
        "predicted-ndcg": dcg(own[listed]) / dcg(own[top]) if served else None,
        "rank-unfairness": unheard * sum(abs(r - at) for at, r in enumerate(ranks, 1)),
        "miss-unfairness": unheard * (k - shared),
        "miss-rate-unfairness": unheard * (1 - shared / k),
        "maximin-share": total >= maximin(own[top], len(others)) - 1e-9,
        "proportionality": any(own[i] == own[ranked[0]] for i in mine),
        "envy-freeness": any(own[i] == np.nan_to_num(others[:, i]).max() for i in mine),
        "recall": sum(hits) / len(likes) if likes else None,
        "ndcg": dcg(hits) / dcg([1] * min(k, len(likes))) if likes else None,
        "zero-recall": not any(hits) if likes else None,
        "first-hit": (1 / math.log2(2 + hits.index(True)) if any(hits) else 0) if likes else None,
    }


def by_definition(utilities, eligible, listed, k, influences, likes):
    members = [
        member_by_definition(own, utilities, eligible, listed, k, influence, liked)
        for own, influence, liked in zip(utilities, influences, likes, strict=True)
    ]
    each = {name: [member[name] for member in members] for name in members[0]}
    columns = np.nan_to_num(utilities).T[listed]
    overlaps = each.pop("overlap")
    least = min((s for s in each["satisfaction"] if s is not None), default=np.nan)
    worst = [m for m in members if m["satisfaction"] == pytest.approx(least, abs=1e-9)]
    return {name: mean(values) for name, values in each.items()} | {
        "worst-off-ndcg": mean(member["ndcg"] for member in worst),
        "min-satisfaction": least,
        "min-ndcg": min((value for value in each["ndcg"] if value is not None), default=np.nan),
        "score-disparity": gini(each["satisfaction"]),
        "recommendation-disparity": gini(overlaps),
        "consensus": mean(1 - variance(column) if len(column) > 1 else 1 for column in columns),
    }


@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_measures_follow_their_definitions(k):
    random = np.random.default_rng(k)
    sizes = random.integers(1, 4, 80)
    offsets, seats = offsets_of(sizes), sizes.sum()
    utilities = random.choice([np.nan, 0, 0, 0.1, 0.3, 0.4, 0.7, 1], (seats, ITEMS))
    eligible = random.random((80, ITEMS)) < random.random((80, 1))
    rows = np.arange(seats, dtype=np.int32)
    panel = Panel(offsets, rows, np.nan_to_num(utilities), utilities >= 0, eligible, np.ones(seats))
    slates = panel.top(random.random(eligible.shape), k)
    influence, liked = (
        random.choice([np.nan, 0, 0.5, 1], seats),
        random.random((seats, ITEMS)) < 0.2,
    )
    lists = slates.items[panel.owners]
    hits = Hits(1.0 * (np.take_along_axis(liked, lists, 1) & (lists >= 0)), liked.sum(axis=1))
    outcome = Outcome(panel, slates, k, hits, influence)
    measured = {m.name: m().by_group(outcome) for m in METRICS if m().applies(outcome)}
    for group, own in enumerate(map(slice, offsets[:-1], offsets[1:])):
        listed = [item for item in slates.items[group] if item >= 0]
        likes = [set(np.flatnonzero(row)) for row in liked[own]]
        allowed = np.flatnonzero(eligible[group])
        expected = by_definition(utilities[own], allowed, listed, k, influence[own], likes)
        found = {name: values[group] for name, values in measured.items()}
        assert found == pytest.approx(expected, nan_ok=True)
    for name, values in measured.items():
        assert np.nanmax(values) <= METRICS.parse(name).ceiling(k) + 1e-9


def value(name, utilities, listed, **more):
    slates = Slates(np.array([listed], dtype=np.int32), np.zeros((1, len(listed))))
    outcome = Outcome(Panel.single(np.array(utilities)), slates, len(listed), **more)
    return METRICS.parse(name).by_group(outcome)[0]


@pytest.mark.parametrize(
    ("utilities", "expected"),
    [((0, 0.3, 0.9), 0.79), ((0.3, 0.4, 0.8), 0.93), ((0.8, 0, 0.3), 0.8367), ((0.7, 0.8), 0.995)],
)
def test_consensus_of_the_worked_examples(utilities, expected):
    assert value("consensus", [[u] for u in utilities], [0]) == pytest.approx(expected, abs=5e-5)


def test_rank_unfairness_passes_k():
    assert value("rank-unfairness", [[1, 1, 1, 0, 0, 0.0]], [3, 4, 5]) == 6


@pytest.mark.parametrize(("chosen", "found", "lost"), [(1, 0, 1), (2, 0, 0), (1, 0.25, 0.75)])
def test_a_choice_is_lost_to_zeros_if_missed_and_unknown_to_someone(chosen, found, lost):
    hits = Hits(np.array([[found]]), np.ones(1, int), np.array([chosen]))
    assert value("lost-to-zeros", [[1, np.nan, 0.2], [1, 0.9, 0.1]], [0], hits=hits) == lost


def test_miscalibration_compares_the_history_with_the_list():
    feedback = pl.DataFrame({"user": ["a", "a"], "item": ["x", "y"], "minutes": [10, 30]})
    items = pl.DataFrame({"item": list("xyz"), "genre": ["news", "news|sport", "sport"]})
    genres = Genres(*genre_mixes(eh.read(feedback, items=items)))
    expected = 0.625 * math.log(1 / 0.01) + 0.375 * math.log(0.375 / (0.99 + 0.00375))
    assert value("miscalibration", [[1.0, 1, 1]], [2], genres=genres) == pytest.approx(expected)


def test_a_short_list_reads_nothing_of_rows_that_are_not_its_own():
    """A panel's table may have rows that were never written."""
    panel = Panel.single(np.array([[0.5, 0.25], [0.0, 0.0]]))
    panel.table[1] = np.nan
    alone = replace(panel, offsets=np.array([0, 1]), rows=panel.rows[:1], weights=np.ones(1))
    outcome = Outcome(alone, Slates(np.array([[0, -1]], np.int32), np.zeros((1, 2))), 2)
    assert outcome.satisfaction == pytest.approx([2 / 3])


@pytest.mark.parametrize(
    ("name", "rule"), [("proportionality", "fair-prop"), ("envy-freeness", "envy-free")]
)
def test_in_large_groups_a_pick_covers_as_many_as_its_strategy_counts(name, rule):
    utilities = np.random.default_rng(0).choice([np.nan, *np.linspace(0, 1, 30)], (35, 70))
    panel, nothing = Panel.single(utilities), np.empty((1, 0), np.int32)
    counted = eh.STRATEGIES.parse(rule).gains(panel, nothing, 1)[0]
    for item in range(70):
        outcome = Outcome(panel, Slates(np.array([[item]], np.int32), np.zeros((1, 1))), 1)
        assert METRICS.parse(name).values(outcome).sum() == counted[item]
