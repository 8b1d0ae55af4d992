"""Fairness over time: python -m studies.rounds [evenings] [pasts] [peer]

`peer` needs grouprec in the Python that $EVENHAND_PEERS names.
"""

import sys
from dataclasses import replace

import numpy as np

import evenhand as eh
from benchmarks.peers import peer as peer_process
from evenhand.core.groups import Groups
from evenhand.engine.decide import decide
from evenhand.engine.panels import plain_panel
from evenhand.engine.query import Query
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_rules
from evenhand.evaluation.intervals import Overlap
from evenhand.evaluation.rounds import play
from evenhand.splitting.sampling import GROUPS
from evenhand.strategies.sequential import PACE, Pace, Past, carried, given_way
from studies.markdown import row
from tests.real_data import folder

ROUNDS, K, LONGEST_PAST = 20, 5, 10
WORST, MEAN, NIGHTLY = (
    "long-run-min-satisfaction",
    "long-run-satisfaction",
    "round-min-satisfaction",
)


def measured(model, groups, strategy, pace=PACE):
    preferences, rules, _ = resolve_rules(model.preferences, Query(k=1, strategy=strategy))
    return play(preferences, Batch(groups), rules, ROUNDS, threads=1, pace=pace).measures()


def evenings():
    model = eh.fit(eh.read(folder("ml-100k") / "u1.base"))
    print(model.scorer.spec)
    row("Groups", "Strategy", "Worst-off", "Mean", "Worst of each round", "As ratios to average")
    for kind in ("random", "similar", "divergent"):
        groups = GROUPS.parse(f"{kind}:size=4,n=1000").sample(model.data, seed=0)
        rivals = ("sdaa", "siaa", "ltp", "periodic-fai") if kind == "random" else ()
        results = {s: measured(model, groups, s) for s in ("average", *rivals, "balanced")}
        if rivals:
            results["balanced, no ledger"] = measured(model, groups, "balanced", Pace(0, 1, 0))
        overlap, base = Overlap(groups), results["average"]
        for name, values in results.items():
            estimates = [overlap.mean(values[m], ceiling=1.0) for m in (WORST, MEAN, NIGHTLY)]
            cells = [f"{e.mean:.3f} ({e.low:.3f} to {e.high:.3f})" for e in estimates]
            ratios = (f"{values[m].mean() / base[m].mean():.2f}" for m in (WORST, MEAN, NIGHTLY))
            row(kind, name, *cells, ", ".join(ratios))


def after_random_pasts(model, count=500, seed=0):
    """Each seat's balance, and its satisfaction with a list of K without and with the past.

    A past has up to LONGEST_PAST choices, each among the K favourites of a random member.
    """
    random = np.random.default_rng(seed)
    batch = Batch(GROUPS.parse(f"random:size=4,n={count}").sample(model.data, seed=seed))
    preferences, rules, _ = resolve_rules(model.preferences, Query(k=K))
    plain = plain_panel(preferences, batch, rules)
    choosers = plain.offsets[:-1] + random.integers(4, size=(LONGEST_PAST, len(plain)))
    chosen = plain.favourites(K)[choosers, random.integers(K, size=choosers.shape)]
    satisfaction = np.array([plain.satisfaction(items[:, None], 1) for items in chosen])
    lengths = random.integers(1, LONGEST_PAST + 1, len(plain))[plain.owners]
    satisfaction[np.arange(LONGEST_PAST)[:, None] >= lengths] = np.nan
    past = Past.of(satisfaction, np.array([given_way(s, plain.offsets) for s in satisfaction]))
    strategy, weights = carried(rules.strategy, past, plain.offsets)
    asked = (batch, rules), (replace(batch, weights=weights), replace(rules, strategy=strategy))
    lists = (decide(preferences, *question, plain).slates.items for question in asked)
    return past.balance, *(plain.satisfaction(items, K) for items in lists)


def pasts():
    row("Data", "Owed members at 0.9× or more", "Their mean", "The others' mean")
    for name in ("sample", "ml-100k", "ml-latest-small", "lastfm-2k"):
        model = eh.fit(eh.read(name if name == "sample" else folder(name)))
        balance, usual, now = after_random_pasts(model)
        owed = balance > 0
        means = (f"{np.nanmean(now[who]) / np.nanmean(usual[who]):.2f}×" for who in (owed, ~owed))
        row(name, f"{np.mean(now[owed] >= 0.9 * usual[owed]):.1%}", *means)


def peer(trials=200, rounds=6, k=3):
    """How many runs of lists are grouprec's. Each round has its own random utilities."""
    random = np.random.default_rng(0)
    runs = [random.random((rounds, random.integers(2, 7), 30)) for _ in range(trials)]

    def ours(spec, tables):
        offsets = Groups.of([range(tables.shape[1])]).offsets
        satisfaction, given, lists = np.empty((0, offsets[1])), np.empty((0, offsets[1])), []
        for utilities in tables:
            past = Past.of(satisfaction, given)
            strategy, weights = carried(eh.STRATEGIES.parse(spec), past, offsets, taken=k)
            panel = eh.Panel.single(utilities, weights)
            lists.append((slates := strategy.select(panel, k)).items[0].tolist())
            scores = slates.scores[0]
            # Where gains tie, grouprec takes the lower index and not the higher sum.
            gains = [strategy.gains(panel, slates.items[:, :place], k)[0] for place in range(k)]
            if any((np.abs(g - s) < 1e-9).sum() > 1 for g, s in zip(gains, scores, strict=True)):
                return lists[:-1]
            satisfaction = np.vstack([satisfaction, panel.satisfaction(slates.items, k)])
            given = np.vstack([given, given_way(satisfaction[-1], offsets)])
        return lists

    row("Strategy", "Lists with no tie", "The same as grouprec's")
    with peer_process("grouprec_rounds", runs=runs, k=k) as theirs:
        for spec in ("rlprop", "rlprop:normalise=none", "ltp", "periodic-fai"):
            pairs = zip((ours(spec, tables) for tables in runs), theirs(spec), strict=True)
            same = [a == b for own, other in pairs for a, b in zip(own, other, strict=False)]
            row(spec, len(same), sum(same))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (evenings, pasts, peer)}
    for wanted in sys.argv[1:] or parts:
        parts[wanted]()
