"""The figures of docs/results/fairness.md: python -m studies.fairness [PART ...]"""

import sys
from dataclasses import replace

import numpy as np

import evenhand as eh
from evenhand.auditing import MITIGATIONS, audit
from evenhand.auditing.findings import MEASURES
from evenhand.auditing.minorities import side_means
from evenhand.auditing.mitigation import tried
from evenhand.auditing.predicting import Predictor
from evenhand.auditing.providers import Exposure
from evenhand.auditing.run import statistics_of_users
from evenhand.auditing.setup import AuditSetup
from evenhand.auditing.shuffling import find
from evenhand.core.segments import Segments, segments
from studies.markdown import section
from tests.auditing.blocks import PENALTIES, on_unobserved
from tests.real_data import folder

SEEDS = range(10)
BLOCK_SEEDS = range(100, 105)
ANY_SIZE = {"users": 2, "items": 2}


def fold(scorer, **options):
    """MovieLens 100K, trained on u1.base and judged on u1.test."""
    data = eh.read(folder("ml-100k") / "u1.base")
    return AuditSetup.of(data, test=folder("ml-100k") / "u1.test", scorer=scorer, **options)


def beside_chance(finding):
    if finding.verdict == "too-few":
        return "too few"
    form = ".3f" if MEASURES[finding.measure].folded else "+.3f"
    value, low, high = (f"{figure:{form}}" for figure in (finding.value, *finding.chance))
    mark = "**" * (finding.verdict == "disparity")
    return f"{mark}{value}{mark} ({low} to {high})"


def case_study():
    cuts = {"gender": "F", "age<=35": "age<=35", "age<=20": "age<=20", "age>=65": "age>=65"}
    rows = []
    for scorer in ("user-knn", "svd"):
        setup = fold(scorer)
        errors, means = Predictor.of(setup).held_out().statistics()
        parity = replace(means, measures=means.measures[:1], totals=means.totals[:1])
        divisions = [segments(setup.train, by) for by in cuts]
        findings = find(divisions, {"users": [errors, parity]}, 1000, 0, ANY_SIZE)
        for name in cuts.values():
            own = [finding for finding in findings if finding.segment == name]
            rows.append([scorer, name, own[-1].compared[0], *map(beside_chance, own)])
    section("The talk's case study", ["Scorer", "Segment", "People", *PENALTIES], rows)


def group_parity():
    setup = fold("svd")
    parity = Predictor.of(setup).group_parity()
    published = {
        ("gender", "F"): (".245, .207", ".179"),
        ("age<25", "age<25"): (".157, .201", ".146"),
        ("age>55", "age>55"): (".187, .231", ".204"),
    }
    findings = find(
        [segments(setup.train, by) for by, _ in published], {"users": [parity]}, 1000, 0
    )
    rows = []
    for (by, name), (members, group) in published.items():
        (finding,) = (finding for finding in findings if finding.segment == name)
        inside = segments(setup.train, by).classes[name]
        random, shuffled = np.random.default_rng(0), []
        for _ in range(1000):
            inside[parity.units] = random.permutation(inside[parity.units])
            seated = inside[parity.groups.members]
            one = np.bincount(parity.groups.owners, seated) == 1
            shuffled.append(
                [s[one].mean() for s in side_means(parity.groups, parity.values, seated)]
            )
        low, high = np.quantile(shuffled, [0.025, 0.975], axis=0)
        sides = (finding.own, finding.others)
        ours = [f"{x:.3f} ({a:.3f} to {b:.3f})" for x, a, b in zip(sides, low, high, strict=True)]
        rows.append([name, *ours, members, beside_chance(finding), group])
    headers = ["The one", "unfair(u), the one", "The three", "Published", "Group", "Published"]
    section("Group parity", headers, rows)


def real_groups():
    result = audit(eh.read(folder("itm-rec")), ["gender", "age", "married"])
    print(f"\n{result.description}", *result.sentences, sep="\n")
    measures = ("value", "mean-error", "ndcg", "minority-satisfaction", "group-parity")
    cells = {(f.attribute, f.segment, f.measure): beside_chance(f) for f in result.findings}
    rows = [
        [f"{d.attribute} {name}", count, *(cells[d.attribute, name, m] for m in measures)]
        for d in result.divisions
        for name, count in d.counts().items()
    ]
    section("ITM-Rec", ["Segment", "People", *measures], rows)


def false_alarms(audits=400):
    """Labels drawn by lot for real people, under every measure of users at once."""
    setup, rows = fold("ease"), []
    statistics = {"users": statistics_of_users(setup, Predictor.of(setup))}
    people, random = len(setup.train.users), np.random.default_rng(0)
    for shares in ([0.3, 0.7], [0.05, 0.95], [0.2, 0.3, 0.4]):
        alarms, covered, signed = 0, 0, 0
        for seed in range(audits):
            lot = np.searchsorted(np.cumsum(shares), random.random(people))
            classes = {f"lot {n}": lot == n for n in range(len(shares))}
            findings = find([Segments("lot", "users", classes, people)], statistics, 200, seed)
            alarms += any(finding.verdict == "disparity" for finding in findings)
            gaps = [
                f for f in findings if not MEASURES[f.measure].folded and f.verdict != "too-few"
            ]
            covered, signed = covered + sum(f.low <= 0 <= f.high for f in gaps), signed + len(gaps)
        rows.append([shares, audits, alarms, f"{alarms / audits:.1%}", f"{covered / signed:.1%}"])
    headers = ["Shares", "Audits", "With a disparity", "Rate", "Intervals that hold 0"]
    section("False alarms", headers, rows)


def small_providers(audits=2000):
    """Labels drawn by lot for real films, whose true gap in exposure is 0."""
    setup, rows, random = fold("ease"), [], np.random.default_rng(0)
    items = len(setup.train.items)
    exposure = Exposure.of(setup.together.slates.items, setup.likes.pairs % items, items)
    for share in (0.02, 0.05, 0.3):
        alarms, covered = 0, []
        for seed in range(audits):
            inside = random.random(items) < share
            lot = Segments("lot", "items", {"in": inside, "out": ~inside}, items)
            findings = find([lot], {"items": exposure.statistics()}, 200, seed)
            alarms += any(finding.verdict == "disparity" for finding in findings)
            covered += [f.low <= 0 <= f.high for f in findings if f.segment == "in"]
        rows.append([share, audits, alarms, f"{alarms / audits:.1%}", f"{np.mean(covered):.1%}"])
    headers = ["Share of the items", "Audits", "With a disparity", "Rate", "Intervals that hold 0"]
    section("Small providers", headers, rows)


def few_ratings(audits=1000):
    """Everyone's errors are the same noise, but one segment has far fewer ratings."""
    setup, beyond, alarms = fold("svd"), 0, 0
    held = Predictor.of(setup).held_out()
    counts = np.bincount(held.user, minlength=len(setup.train.users))
    few = counts <= np.quantile(counts[counts > 0], 0.2)
    lot = Segments("ratings", "users", {"few": few, "more": ~few}, len(few))
    for seed in range(audits):
        noise = np.random.default_rng(seed).normal(size=len(held.user))
        errors = replace(held, prediction=held.rating + noise).statistics()
        findings = find([lot], {"users": errors}, 200, seed)
        beyond += findings[0].value > findings[0].chance[1]
        alarms += any(finding.verdict == "disparity" for finding in findings)
    section(
        "Few ratings", ["Audits", "Above chance", "With a disparity"], [[audits, beyond, alarms]]
    )


def planted_bias(audits=50):
    """Every prediction for a random 30% of people is lowered."""
    setup, rows = fold("svd"), []
    held, people = Predictor.of(setup).held_out(), len(setup.train.users)
    for bias in (0.05, 0.1, 0.2):
        found = 0
        for seed in range(audits):
            inside = np.random.default_rng(seed).random(people) < 0.3
            biased = replace(held, prediction=held.prediction - bias * inside[held.user])
            lot = Segments("lot", "users", {"in": inside, "out": ~inside}, people)
            findings = find([lot], {"users": biased.statistics()}, 200, seed)
            found += any(finding.verdict == "disparity" for finding in findings)
        rows.append([str(bias), f"{found} of {audits}"])
    section("Planted bias", ["Stars taken off", "Found"], rows)


def block_model():
    def mean(penalty):
        runs = [on_unobserved(penalty, seed) for seed in BLOCK_SEEDS]
        return {name: np.mean([run[name] for run in runs]) for name in runs[0]}

    rows, before = [], mean("none")
    for name in PENALTIES:
        after = mean(name)
        cut = f"{1 - after[name] / before[name]:.0%}"
        errors = f"{before['rmse']:.3f} → {after['rmse']:.3f}"
        rows.append([name, f"{before[name]:.3f} → {after[name]:.3f}", cut, errors])
    section("fair-mf on the block model", ["Penalty", "Its measure", "Cut", "RMSE"], rows)


def member_weights():
    rows = []
    whole = eh.read(folder("ml-100k"))
    for scorer, by, name, fresh in (
        ("ease", "activity", "least-active", False),
        ("ease", "gender", "F", False),
        ("ease", "age>55", "age>55", False),
        ("ease:signal=all", "activity", "least-active", False),
        ("ease", "activity", "least-active", True),
    ):
        options = {"scorer": scorer, "strategy": "average"}
        if fresh:
            setups = (AuditSetup.of(whole, split="random", seed=100 + s, **options) for s in SEEDS)
        else:
            u1 = fold(**options)
            setups = (replace(u1, seed=seed) for seed in SEEDS)
        method = replace(MITIGATIONS.parse("weights"), segment=name)
        fixes = [tried(method, setup, [by]) for setup in setups]
        gaps, ndcgs = (
            np.array([(fix.changes[m].before, fix.changes[m].after) for fix in fixes]).T
            for m in ("minority-satisfaction", "ndcg")
        )
        halved, cost = np.abs(gaps[1]) <= np.abs(gaps[0]) / 2, 1 - ndcgs[1] / ndcgs[0]
        weights = np.array([fix.trial.fitted["weight"] for fix in fixes])
        sizes = np.abs(gaps).mean(axis=1)
        rows.append(
            [
                scorer + ", new splits" * fresh,
                name,
                f"{weights.min():.2f} to {weights.max():.2f}",
                f"{gaps[0].mean():+.3f} → {gaps[1].mean():+.3f}",
                f"{sizes[0]:.3f} → {sizes[1]:.3f} ({sizes[1] / sizes[0] - 1:+.0%})",
                f"{halved.sum()} of {len(halved)}",
                f"{cost.mean():.1%} ({cost.min():.1%} to {cost.max():.1%})",
            ]
        )
    headers = ["Scorer", "Segment", "Weight", "Gap", "Its size", "Halved", "nDCG lost"]
    section("Member weights", headers, rows)


def reranking():
    rows = []
    for strategy in ("average", "balanced"):
        setup = fold("ease", strategy=strategy)
        for method, by in (
            ("cp", ["popularity"]),
            ("cp:share=0.2", ["popularity"]),
            ("cp", ["popularity", "mainstream"]),
            ("calibrated", []),
            *[("fair-mf", ["gender"])] * (strategy == "average"),
        ):
            changes = tried(MITIGATIONS.parse(method), setup, by).changes
            shown = ("exposure", "satisfaction-gap", "miscalibration", "value", "rmse")
            aims = [f"{m} {c.before:.3f} → {c.after:.3f}" for m, c in changes.items() if m in shown]
            ndcg, worst = changes["ndcg"], changes.get("min-satisfaction")
            cost = f"{ndcg.before:.3f} → {ndcg.after:.3f} ({ndcg.after / ndcg.before - 1:+.1%})"
            worst = f"{worst.before:.3f} → {worst.after:.3f}" if worst else ""
            rows.append([strategy, method, ", ".join(by), "; ".join(aims), cost, worst])
    section("Re-ranking", ["Strategy", "Method", "By", "Aim", "nDCG", "Worst member"], rows)


PARTS = (
    member_weights,
    reranking,
    block_model,
    case_study,
    group_parity,
    real_groups,
    planted_bias,
    few_ratings,
    small_providers,
    false_alarms,
)

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
