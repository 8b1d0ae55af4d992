"""What the default buys on data that it has not seen, and at what cost.

python -m studies.balanced [goals] [rivals] [jester]
"""

import sys
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

import evenhand as eh
from evenhand.core.groups import Groups
from evenhand.engine import run
from evenhand.engine.query import Query
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_rules
from studies.markdown import row, table
from tests.real_data import ROOT, folder

SEEDS = range(5)
MAIN = ("ml-100k", "ml-latest-small", "lastfm-2k")
RUNS = [
    *((name, "random", 4) for name in (*MAIN, "camra2011")),
    *(("ml-100k", "random", size) for size in (2, 8)),
    *((name, "latest", 4) for name in MAIN[:2]),
]
UNCALIBRATED = "ease:calibration=1"
CLOSE_RIVALS = 4
FITS = {}


@dataclass(frozen=True)
class Once(eh.Scorer):
    """Stands in for a scorer, so that each training set is fitted only once."""

    name = "once"
    scorer: str = "auto"
    training_set: str = ""

    def fit(self, data, seed=0):
        if self not in FITS:
            if self.scorer == UNCALIBRATED:  # Nor does it score new items from their attributes.
                data = replace(data, item_attributes={}, tags=None)
            FITS[self] = eh.SCORERS.parse(self.scorer).fit(data, seed)
        return FITS[self]

    def score(self, people, situation):
        raise NotImplementedError


@cache
def read(name):
    if name == "camra2011":
        return eh.read(ROOT / "examples/camra2011/dataset.toml", folder=folder(name))
    return eh.read(folder(name))


def measured(name, split, size, seed, strategies, scorer="auto", k=(1, 5), groups=1000):
    """Strategy → its zero-recall, nDCG and worst-off nDCG at 5, and the hit rate of one pick."""
    result = eh.evaluate(
        read(name),
        strategies,
        k=k,
        groups=f"random:size={size},n={groups}",
        split=split,
        seed=seed,
        scorer=Once(scorer, f"{name} {split} {seed}"),
        metrics=[],
        threads=1,
    )
    wanted = (("zero-recall", 5), ("ndcg", 5), ("worst-off-ndcg", 5), ("ndcg", min(k)))
    return {s: np.array([result.estimate(s, *w).mean for w in wanted]) for s in result.strategies}


def against(ours, theirs):
    """Means over the seeds, each with its least and greatest."""
    each = np.column_stack([ours[:, 0] - theirs[:, 0], ours[:, 1:] / theirs[:, 1:]])
    means = [each[:, 0].mean(), *(ours.mean(axis=0) / theirs.mean(axis=0))[1:]]
    return [
        f"{mean:{form}} ({seeds.min():{form}} to {seeds.max():{form}})"
        for mean, seeds, form in zip(means, each.T, ("+.3f", ".2f", ".2f", ".2f"), strict=True)
    ]


def goals():
    row("Data", "Split", "Size", "Against", "No hit", "nDCG", "Worst-off", "One pick")
    for case in RUNS:
        both = [measured(*case, seed, ["average", "balanced"]) for seed in SEEDS]
        plain = [measured(*case, seed, ["average"], UNCALIBRATED)["average"] for seed in SEEDS]
        ours, same = (np.array([seed[s] for seed in both]) for s in ("balanced", "average"))
        row(*case, "the same utilities", *against(ours, same))
        row(*case, UNCALIBRATED, *against(ours, np.array(plain)))
        chosen = [FITS[Once("auto", f"{case[0]} {case[1]} {seed}")].spec for seed in SEEDS]
        row(*case, " ".join(chosen), *(f"{figure:.3f}" for figure in ours.mean(axis=0)))


def rivals():
    """Every strategy at the first seed, then the closest in worst-off nDCG at every seed."""
    for name in MAIN:
        others = [s.name for s in eh.STRATEGIES if s.name not in ("balanced", "learned")]
        first = measured(name, "random", 4, 0, others, k=[5], groups=300)
        order = sorted(first, key=lambda strategy: -first[strategy][2])
        print(name, *(f"{strategy} {first[strategy][2]:.3f}" for strategy in order), sep=", ")
        close = ["balanced", *order[:CLOSE_RIVALS]]
        seeds = [measured(name, "random", 4, seed, close, k=[5]) for seed in SEEDS]
        means = {s: np.mean([seed[s][:3] for seed in seeds], axis=0) for s in close}
        rows = ([s, *(f"{figure:.3f}" for figure in means[s])] for s in close)
        table([name, "No hit", "nDCG", "Worst-off"], rows)


def jester():
    """People who rated every joke keep some of their ratings, and are judged by all of them."""
    data = eh.read(next(folder("jester5k").glob("*.csv*")), scale=(-10, 10))
    rows, items = data.feedback, len(data.items)
    complete = np.flatnonzero(np.diff(data.user_offsets) == items)
    row("Known ratings", "Pick", "True worst-off", "True mean")
    for known in (10, items):
        figures = {"balanced": [], "average": [], "The best-rated item": []}
        for seed in SEEDS:
            random = np.random.default_rng(seed)
            judged = np.sort(random.choice(complete, 600, replace=False))
            own = np.isin(rows.user, judged)
            truth = data.scale.utility(rows.value[own]).reshape(-1, items)
            truth /= truth.max(axis=1, keepdims=True)
            kept = ~own
            kept[own] = random.random(truth.shape).argsort(axis=1).ravel() < known
            model = eh.fit(replace(data, feedback=rows.take(kept)), seed=seed)
            members = random.random((1000, len(judged))).argsort(axis=1)[:, :4]
            means = np.bincount(rows.item[~own], rows.value[~own]) / np.bincount(rows.item[~own])
            for pick, found in figures.items():
                picks = np.full((len(members), 1), means.argmax())
                if pick in eh.STRATEGIES:
                    asked, rules, _ = resolve_rules(model.preferences, Query(k=1, strategy=pick))
                    picks = run.select(asked, Batch(Groups.of(judged[members])), rules, 1).items
                found.append(
                    [truth[members, picks].min(axis=1).mean(), truth[members, picks].mean()]
                )
        for pick, found in figures.items():
            row(known, pick, *(f"{figure:.3f}" for figure in np.mean(found, axis=0)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (jester, goals, rivals)}
    for wanted in sys.argv[1:] or parts:
        parts[wanted]()
