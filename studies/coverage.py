"""How often the 95% intervals hold a known truth: python -m studies.coverage"""

import numpy as np

from evenhand.core.groups import Groups
from evenhand.evaluation.intervals import Overlap


def drawn(people, size, count):
    return lambda random: [random.choice(people, size, replace=False) for _ in range(count)]


def fixed(homes, count, skew=0.0):
    """The same three people again and again; with skew, some far more often than others."""

    def groups(random):
        activity = np.exp(skew * random.normal(size=homes))
        picked = random.choice(homes, count, p=activity / activity.sum())
        return [3 * home + np.arange(3) for home in picked]

    return groups


def households(random):
    """Two to four of a household of four, sometimes with a visitor from the next one."""
    return [
        [*(4 * home + random.permutation(4)[: random.integers(2, 5)])]
        + [(4 * home + 4) % 400] * int(random.random() < 0.15)
        for home in random.integers(100, size=600)
    ]


DESIGNS = {
    "1,000 random groups of 4 out of 900 people": drawn(900, 4, 1000),
    "1,000 random pairs out of 100 people": drawn(100, 2, 1000),
    "1,000 random groups of 8 out of 900 people": drawn(900, 8, 1000),
    "1,000 random groups of 4 out of 100 people": drawn(100, 4, 1000),
    "600 choices of 100 households with visitors": households,
    "1,500 choices of 50 fixed groups, unevenly active": fixed(50, 1500, skew=1.0),
    "80 choices of 60 fixed groups": fixed(60, 80),
}


def coverage(design, trials, seed=0):
    """Shares of intervals that hold the truth: for a hit rate, a difference, and a naive one."""
    from scipy.special import ndtr

    random, held = np.random.default_rng(seed), np.zeros(3)
    for trial in range(trials):
        if trial % 20 == 0:
            groups = Groups.of(design(random))
            overlap = Overlap(groups)
        # Half of each group's variance comes from who is in it.
        traits = random.normal(size=groups.members.max() + 1)[groups.members]
        shared = np.bincount(groups.owners, traits) / np.sqrt(groups.sizes)
        values = (shared + random.normal(size=len(groups))) / np.sqrt(2)
        rate = overlap.mean((values < -0.5).astype(float))
        held += (
            rate.low <= ndtr(-0.5) <= rate.high,
            not overlap.difference(values / 10).excludes_zero,
            abs(values.mean()) <= 1.96 * values.std(ddof=1) / np.sqrt(len(values)),
        )
    return held / trials


if __name__ == "__main__":
    print(
        "| Design | Hit rate | Paired difference | Ignoring who recurs |\n| --- | --- | --- | --- |"
    )
    for name, design in DESIGNS.items():
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in coverage(design, 2000))} |")
