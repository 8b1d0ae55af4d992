"""The thesis's experiments (chapters 5 and 6) on ITM-Rec's real groups and on the sample.

python -m studies.thesis
"""

from dataclasses import replace

import numpy as np

import evenhand as eh
from evenhand.core.groups import Groups
from evenhand.data.held_out import Cases
from evenhand.evaluation import evaluate
from evenhand.evaluation.agreement import kendall
from evenhand.evaluation.answer import shown
from evenhand.evaluation.intervals import Overlap
from evenhand.splitting.splits import choice_units
from studies.markdown import table
from tests.real_data import folder

KS = (1, 2, 3)
FOLDS = 5
RIVALS = [
    *("average", "least-misery", "most-pleasure", "disagreement"),
    *("fair-lin", "fair-prop", "expertise", "envy-free"),
]
METHODS = ["fargo", *RIVALS]
RANKERS = ("consensus", "consensus-average", "fargo")
SKYLINES = {
    f"{rank} x{layers}": f"skyline:layers={layers},rank={rank}"
    for rank in RANKERS
    for layers in (1, 2, 3, 4)
}
FILLS = ["similar", "popular", "constant", "combined:with=popular", "combined:with=constant"]
OLD = ["score-disparity", "recommendation-disparity"]
NEW = ["rank-unfairness", "miss-unfairness", "miss-rate-unfairness"]
MEASURES = ["recall", *OLD, "consensus", *NEW, "lost-to-zeros"]


class Experiment:
    """Every method, skyline and filling on the same cases, pooled over the given protocols."""

    def __init__(self, data, protocols, scorer):
        settings = {"k": KS, "scorer": scorer, "backoff": "group", "metrics": MEASURES}
        lineups = {None: {name: name for name in METHODS} | SKYLINES}
        lineups |= {fill: {f"fill {fill}": "fargo"} for fill in FILLS}
        self.runs = {}
        for fill, lineup in lineups.items():
            results = [evaluate(data, lineup, fill=fill, **settings, **each) for each in protocols]
            self.runs |= dict.fromkeys(lineup, results)
        asked = [result.protocol.trials.groups for result in results]
        members = [groups.members_of(case) for groups in asked for case in range(len(groups))]
        self.cases, self.overlap = len(members), Overlap(Groups.of(members))

    def values(self, label, measure, k):
        return np.concatenate([result.values(label, measure, k) for result in self.runs[label]])

    def mean(self, label, measure, k):
        return np.nanmean(self.values(label, measure, k))

    def gap(self, measure, one, other, k, other_k=None):
        gaps = self.values(one, measure, k) - self.values(other, measure, other_k or k)
        return self.overlap.difference(gaps, ceiling=10)


def folds(data):
    """Each choice is held out once, which gives five times the cases of one split."""
    units = choice_units(data.choices)
    fold = np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS
    for held in range(FOLDS):
        train, test = (data.choices.take(np.flatnonzero((fold == held) == side)) for side in (0, 1))
        yield {"test": Cases(replace(data, choices=train), test)}


# Each claim: its words, the measure, the subject, what it is set against, and the claimed sign.
CLAIMS = [
    ("FARGO has the best recall (5.2)", "recall", "fargo", RIVALS, +1),
    ("FARGO has the least score disparity (5.2.1)", OLD[0], "fargo", RIVALS, -1),
    ("FARGO has more recommendation disparity than AVG (5.2.1)", OLD[1], "fargo", ["average"], +1),
    (
        "Ranked by consensus, more layers cost recall (5.3.1)",
        "recall",
        "consensus x4",
        ["consensus x1"],
        -1,
    ),
    (
        "Ranked by consensus, the skyline raises consensus (5.3.1)",
        "consensus",
        "consensus x4",
        ["fargo"],
        +1,
    ),
    (
        "Two layers ranked by 4.2 cut recommendation disparity (5.3.2)",
        OLD[1],
        "consensus-average x2",
        ["fargo"],
        -1,
    ),
    (
        "Two layers ranked by 4.3 cut recommendation disparity (5.3.3)",
        OLD[1],
        "fargo x2",
        ["fargo"],
        -1,
    ),
    ("Filling from similar users raises recall (5.4.5)", "recall", "fill similar", ["fargo"], +1),
    ("That filling cuts recommendation disparity (5.4.5)", OLD[1], "fill similar", ["fargo"], -1),
    (
        "LM is the fairest by eq. 4.7 (6.1.2)",
        NEW[0],
        "least-misery",
        [m for m in METHODS if m != "least-misery"],
        -1,
    ),
]


def verdict(gap, sign):
    word = "unclear" if not gap.excludes_zero else "holds" if sign * gap.mean > 0 else "reversed"
    return f"{word}, {shown(gap, '+')}"


def conclusions(experiment):
    for words, measure, subject, others, sign in CLAIMS:
        cells = []
        for k in KS:
            strongest = others[np.argmax([sign * experiment.mean(o, measure, k) for o in others])]
            against = f" on {strongest}" * (len(others) > 1)
            cells.append(verdict(experiment.gap(measure, subject, strongest, k), sign) + against)
        yield [words, *cells]


def trends(experiment):
    for measure, sign in [(OLD[0], -1), *((name, +1) for name in NEW)]:
        words = f"FARGO's {measure} {'rises' if sign > 0 else 'falls'} with K (6.2)"
        yield [words, verdict(experiment.gap(measure, "fargo", "fargo", 3, 1), sign)]


def old_against_new(experiment):
    def means(measure, k):
        return np.array([experiment.mean(name, measure, k) for name in METHODS])

    for one, other in [OLD, *((old, new) for old in OLD for new in NEW[::2])]:
        yield [f"{one}, {other}", *(f"{kendall(means(one, k), means(other, k)):.2f}" for k in KS)]


def report(name, experiment):
    print(f"## {name}: {experiment.cases} held-out choices\n")
    for k in KS:
        rows = (
            [label, *(f"{experiment.mean(label, measure, k):.3f}" for measure in MEASURES)]
            for label in experiment.runs
        )
        table([f"K = {k}", *MEASURES], rows)
    by_k = [f"K = {k}" for k in KS]
    table(["Conclusion", *by_k], conclusions(experiment))
    table(["Conclusion", "K = 3 minus K = 1"], trends(experiment))
    table(["Kendall's tau over the nine methods", *by_k], old_against_new(experiment))


if __name__ == "__main__":
    students = eh.read(folder("itm-rec"))
    report("ITM-Rec", Experiment(students, list(folds(students)), "given:blank=zero"))
    report("The sample (generated)", Experiment(eh.sample(), [{}], "shares:min_amount=3"))
