"""Twenty single picks on MovieLens 100K: python -m studies.rounds [tune]"""

import itertools
import sys
from dataclasses import replace

import evenhand as eh
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_settings
from evenhand.evaluation.intervals import Overlap
from evenhand.evaluation.rounds import play
from evenhand.splitting.sampling import GROUPS
from evenhand.splitting.splits import split
from evenhand.strategies.sequential import PACE, Pace
from tests.real_data import folder

ROUNDS = 20
WORST, MEAN, NIGHTLY = (
    "long-run-min-satisfaction",
    "long-run-satisfaction",
    "round-min-satisfaction",
)


def measured(model, groups, strategy, pace=PACE):
    preferences, rules, _ = resolve_settings(model.preferences, k=1, strategy=strategy)
    return play(preferences, Batch(groups), rules, ROUNDS, pace=pace).measures()


def ratios(values, baseline):
    return [f"{values[name].mean() / baseline[name].mean():.3f}" for name in (WORST, MEAN, NIGHTLY)]


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def tune(data):
    """Another part of the ratings, and other groups, than `report` uses."""
    train = split(data, "random", share=0.1, seed=1).train
    model, groups = eh.fit(train), GROUPS.parse("random:size=4,n=300").sample(train, seed=1)
    baseline = measured(model, groups, "average")
    row("Rate", "Kept", "Horizon", "Worst-off", "Mean", "Worst of each round")
    paces = [Pace(*p) for p in itertools.product((0.3, 0.8, 1.6), (0.9, 0.97, 1), [PACE.horizon])]
    for pace in [*paces, *(replace(PACE, horizon=horizon) for horizon in (0, 5, 100))]:
        values = measured(model, groups, "balanced", pace)
        row(pace.rate, pace.kept, pace.horizon, *ratios(values, baseline))


def report(data):
    model = eh.fit(data)
    for kind in ("random", "similar", "divergent"):
        groups = GROUPS.parse(f"{kind}:size=4,n=1000").sample(data, seed=0)
        results = {s: measured(model, groups, s) for s in ("average", "sdaa", "siaa", "balanced")}
        results["balanced, no ledger"] = measured(model, groups, "balanced", Pace(0, 1, 0))
        overlap = Overlap(groups)
        print(f"\n{len(groups)} {kind} groups, {model.scorer.spec}")
        row("Strategy", "Worst-off", "Mean", "Worst of each round", "Each as a ratio to average")
        for name, values in results.items():
            estimates = [overlap.mean(values[m], ceiling=1.0) for m in (WORST, MEAN, NIGHTLY)]
            cells = [f"{e.mean:.3f} ({e.low:.3f} to {e.high:.3f})" for e in estimates]
            row(name, *cells, ", ".join(ratios(values, results["average"])))
        for name, factor in (("sdaa", 1), ("siaa", 1), ("average", 1.35)):
            gap = overlap.difference(results["balanced"][WORST] - factor * results[name][WORST])
            print(f"balanced - {factor} x {name}: {gap.mean:.3f} ({gap.low:.3f} to {gap.high:.3f})")


if __name__ == "__main__":
    (tune if sys.argv[1:] == ["tune"] else report)(eh.read(folder("ml-100k") / "u1.base"))
