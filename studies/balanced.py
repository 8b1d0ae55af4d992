"""What the default strategy buys the worst-off member, and at what cost.

python -m studies.balanced
"""

import evenhand as eh
from evenhand.evaluation import evaluate
from tests.real_data import folder

RIVALS = ["fargo", "ep-fuzzda", "fair-lin", "gfar"]
MEASURES = ["min-satisfaction", "ndcg", "zero-recall"]
RUNS = [
    *(("ml-100k", f"random:size={size},n=1000") for size in (4, 8, 2)),
    *(("ml-100k", f"{kind}:size=4,n=1000") for kind in ("similar", "divergent", "outlier")),
    *((name, "random:size=4,n=1000") for name in ("ml-latest-small", "lastfm-2k")),
]


def compare(data, groups, seed=0, test=None):
    settings = {"k": 5, "scorer": "ease", "metrics": MEASURES, "seed": seed}
    settings |= {"split": "random"} if test is None else {"test": test}
    return evaluate(data, ["average", "balanced", *RIVALS], groups=groups, **settings)


def ratio(result, measure):
    """Balanced over average, with the paired difference's interval over average's mean."""
    base = result.estimate("average", measure).mean
    gap = result.difference("balanced", "average", measure)
    return f"{1 + gap.mean / base:.3f} ({1 + gap.low / base:.3f} to {1 + gap.high / base:.3f})"


def row(result):
    worst = {name: result.estimate(name, "min-satisfaction").mean for name in result.strategies}
    rival = max(RIVALS, key=worst.get)
    lead = result.difference("balanced", rival, "min-satisfaction")
    return [
        *(ratio(result, measure) for measure in MEASURES),
        f"{lead.mean:+.3f} ({lead.low:+.3f} to {lead.high:+.3f}) over {rival}",
    ]


if __name__ == "__main__":
    print(f"| Data | Groups | {' | '.join(MEASURES)} | Lead in min-satisfaction |")
    print("| --- " * 6 + "|")
    for name, groups in RUNS:
        print(f"| {name} | {groups} | {' | '.join(row(compare(eh.read(folder(name)), groups)))} |")
    movielens = eh.read(folder("ml-100k"))
    fold = compare(movielens, RUNS[0][1], test=folder("ml-100k") / "u1.test")
    print(f"| ml-100k, fold u1 | {RUNS[0][1]} | {' | '.join(row(fold))} |")
    print(f"\n| Size | Seed | {' | '.join(MEASURES[:2])} |\n" + "| --- " * 4 + "|")
    for size in (4, 8, 2):
        for seed in range(1, 5):
            result = compare(movielens, f"random:size={size},n=1000", seed)
            print(f"| {size} | {seed} | {' | '.join(row(result)[:2])} |")
