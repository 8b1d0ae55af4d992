"""Every strategy again, as slow and plain as its definition, sharing no code with the product.

A problem has `rows[member][item]` (None where unknown), the eligible items, and members' weights.
Each oracle returns the list as (item, score) pairs.
"""

import math
import statistics
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations


@dataclass(frozen=True)
class Problem:
    rows: tuple
    eligible: tuple
    weights: tuple

    @property
    def members(self):
        return range(len(self.rows))

    def r(self, member, item):
        return self.rows[member][item] or 0.0

    def column(self, item):
        return [self.r(member, item) for member in self.members]

    def knows(self, member, item):
        return self.rows[member][item] is not None

    def top(self, member, k):
        known = [item for item in self.eligible if self.knows(member, item)]
        return sorted(known, key=lambda item: (-self.r(member, item), item))[:k]

    def total(self, member, items):
        return sum(self.r(member, item) for item in items)

    def bests(self, k):
        return [self.total(member, self.top(member, k)) for member in self.members]

    def mean(self, item):
        return self.weigh(self.column(item)) / sum(self.weights)

    def weigh(self, values):
        return sum(weight * value for weight, value in zip(self.weights, values, strict=True))

    def ranked(self, scores):
        def key(item):
            # The nudge keeps a score that ends in exactly half a billionth off the boundary.
            return -round(scores[item] + 1e-12, 9), -round(sum(self.column(item)), 9), item

        return [(item, scores[item]) for item in sorted(scores, key=key)]


def item_wise(value):
    def oracle(p, k, **options):
        scores = {item: value(p, item, **options) for item in p.eligible}
        return p.ranked({item: s for item, s in scores.items() if s is not None})[:k]

    return oracle


def greedy(gain):
    def oracle(p, k, **options):
        chosen, score = [], gain(p, k, **options)
        while len(chosen) < min(k, len(p.eligible)):
            above = [item for item, _ in chosen]
            scores = {item: score(above, item) for item in p.eligible if item not in above}
            chosen.append(p.ranked(scores)[0])
        return chosen

    return oracle


def consensus(p, item, variance="sample", tolerance=1):
    spread = statistics.variance if variance == "sample" else statistics.pvariance
    size = len(p.rows)
    return 1.0 if size == 1 else (1 - spread(p.column(item))) ** (size * tolerance)


def fargo(p, item, **options):
    return p.mean(item) * consensus(p, item, **options)


def multiplicative(p, item):
    pairs = zip(p.column(item), p.weights, strict=True)
    return math.prod(r ** (w / sum(p.weights)) for r, w in pairs)


def disagreement(p, item, weight=0.8, measure="pairwise"):
    gaps = [abs(a - b) for a, b in combinations(p.column(item), 2)] or [0]
    d = statistics.fmean(gaps) if measure == "pairwise" else statistics.pvariance(p.column(item))
    return weight * p.mean(item) + (1 - weight) * (1 - d)


def borda(p, item):
    def points(u):
        others = [p.r(u, other) for other in p.eligible if other != item]
        return sum(1 if r < p.r(u, item) else 0.5 if r == p.r(u, item) else 0 for r in others)

    return p.weigh(map(points, p.members))


def copeland(p, item):
    def votes(a, b):
        return p.weigh(p.r(u, a) > p.r(u, b) for u in p.members)

    margins = [votes(item, rival) - votes(rival, item) for rival in p.eligible]
    return sum(margin > 0 for margin in margins) - sum(margin < 0 for margin in margins)


def plurality(p, k):
    def gain(above, item):
        left = [other for other in p.eligible if other not in above]
        return p.weigh(
            p.knows(u, item) and p.r(u, item) == max(p.r(u, other) for other in left)
            for u in p.members
        )

    return gain


def fair_lin(p, k, lambda_=0.5, fairness="min"):
    bests = p.bests(k)
    counted = [u for u in p.members if bests[u] > 0]

    def gain(above, item):
        if not counted:
            return 0
        sat = [p.total(u, [*above, item]) / bests[u] for u in counted]
        weights = [p.weights[u] for u in counted]
        evenness = {
            "min": lambda: min(sat),
            "variance": lambda: 1 - statistics.pvariance(sat),
            "jain": lambda: max(sat) and sum(sat) ** 2 / (len(sat) * sum(s * s for s in sat)),
            "min-max": lambda: max(sat) and min(sat) / max(sat),
        }[fairness]()
        mean = statistics.fmean(sat, weights) if sum(weights) else 0
        return lambda_ * mean + (1 - lambda_) * evenness

    return gain


def in_top(value, values, fraction):
    size = max(1, math.floor(Fraction(str(fraction)) * len(values)))
    return sum(other > value for other in values) < size


def covering(rivals):
    def gains(p, k, m=1, fraction=0.1):
        good = [
            {
                i
                for i in p.eligible
                if p.knows(u, i) and in_top(p.r(u, i), rivals(p, u, i), fraction)
            }
            for u in p.members
        ]

        def covered(items):
            return p.weigh(len(own & set(items)) >= m for own in good)

        return lambda above, item: covered([*above, item]) - covered(above)

    return gains


def gfar(p, k, top=20):
    chances = []
    for u in p.members:
        points = {item: top - rank for rank, item in enumerate(p.top(u, top), 1)}
        chances.append({item: point / sum(points.values()) for item, point in points.items()})
    return lambda above, item: p.weigh(
        own.get(item, 0) * math.prod(1 - own.get(other, 0) for other in above) for own in chances
    )


def ep_fuzzda(p, k):
    def gain(above, item):
        everyone = sum(p.total(u, [*above, item]) for u in p.members) / sum(p.weights)
        return sum(
            min(p.r(u, item), max(0, p.weights[u] * everyone - p.total(u, above)))
            for u in p.members
        )

    return gain


def rlprop(p, k, normalise="quantile"):
    def quantile(u, i):
        own = [p.r(u, other) for other in p.eligible]
        lower, equal = sum(r < p.r(u, i) for r in own), own.count(p.r(u, i))
        return (lower + (equal + 1) / 2) / max(len(own), 1)

    rows = [[quantile(u, i) for i in range(len(p.rows[0]))] for u in p.members]
    return ep_fuzzda(replace(p, rows=rows) if normalise == "quantile" else p, k)


def ltp(p, k):
    rows = [[b and (r or 0) / b for r in row] for row, b in zip(p.rows, p.bests(k), strict=True)]
    return ep_fuzzda(replace(p, rows=rows), k)


def periodic_fai(p, k):
    first = p.weights.index(max(p.weights))
    return lambda above, item: p.r((first + len(above)) % len(p.rows), item)


def power_mean(levels, weights, alpha):
    if alpha == 1:
        return math.exp(statistics.fmean(map(math.log, levels), weights))
    return statistics.fmean([x ** (1 - alpha) for x in levels], weights) ** (1 / (1 - alpha))


def balanced(p, k, fairness=5, guessed=0):
    def gain(above, item):
        length = k if above else 1
        floor = 0.05 + 3 * guessed**2 / length + 0.5 * (length - 1 - len(above)) / length
        bests = p.bests(length)
        served = [u for u in p.members if bests[u] > 0 and p.weights[u] > 0]

        def welfare(items):
            levels = [floor + p.total(u, items) / bests[u] for u in served]
            return power_mean(levels, [p.weights[u] for u in served], fairness) if served else 0

        return welfare([*above, item]) - welfare(above)

    return gain


def equal_shares(p, k):
    """In exact fractions. A member of weight w is w voters."""
    length = min(k, len(p.eligible))
    ballots = [p.top(u, k) for u in p.members for _ in range(int(p.weights[u]))]
    backers = {i: [v for v, ballot in enumerate(ballots) if i in ballot] for i in p.eligible}
    order = [item for item, _ in p.ranked(dict.fromkeys(p.eligible, 0))]
    budgets, chosen = [Fraction(length, len(ballots))] * len(ballots), []

    def price(item):
        owed, purses = Fraction(1), sorted(budgets[v] for v in backers[item])
        for poorer, purse in enumerate(purses):
            if purse * (len(purses) - poorer) >= owed:
                return owed / (len(purses) - poorer)
            owed -= purse
        return math.inf

    def load(item):
        voters = backers[item]
        return (1 + sum(loads[v] for v in voters)) / len(voters) if voters else math.inf

    while len(chosen) < length:
        item = min((i for i in order if i not in chosen), key=price)
        if (paid := price(item)) == math.inf:
            break
        chosen.append(item)
        for voter in backers[item]:
            budgets[voter] -= min(budgets[voter], paid)
    loads = [-budget for budget in budgets]
    while len(chosen) < length:
        chosen.append(item := min((i for i in order if i not in chosen), key=load))
        shared = load(item)
        for voter in backers[item]:
            loads[voter] = shared
    return [(item, len(backers[item])) for item in chosen]


def dominates(p, a, b):
    return p.column(a) != p.column(b) and all(p.r(u, a) >= p.r(u, b) for u in p.members)


def skyline(p, k, layers=2, rank="fargo", order="sum"):
    left = [item for item in p.eligible if any(p.knows(u, item) for u in p.members)]
    kept, peeled = [], 0
    while left and (peeled < layers or len(kept) < k):
        kept += [a for a in left if not any(dominates(p, b, a) for b in left)]
        left, peeled = [item for item in left if item not in kept], peeled + 1
    return ORACLES[rank](replace(p, eligible=tuple(sorted(kept))), k)


average = item_wise(Problem.mean)

ORACLES = {
    "average": average,
    "least-misery": item_wise(lambda p, i: min(p.column(i))),
    "most-pleasure": item_wise(lambda p, i: max(p.column(i))),
    "multiplicative": item_wise(multiplicative),
    "without-misery": item_wise(
        lambda p, i, threshold=0.4: p.mean(i) if min(p.column(i)) >= threshold else None
    ),
    "disagreement": item_wise(disagreement),
    "approval": item_wise(lambda p, i, threshold=0.5: p.weigh(r > threshold for r in p.column(i))),
    "borda": item_wise(borda),
    "copeland": item_wise(copeland),
    "consensus": item_wise(consensus),
    "consensus-average": item_wise(fargo),
    "fargo": item_wise(fargo),
    "plurality": greedy(plurality),
    "round-robin": greedy(lambda p, k: lambda above, i: p.r(len(above) % len(p.rows), i)),
    "fair-lin": greedy(fair_lin),
    "fair-prop": greedy(covering(lambda p, u, i: [p.r(u, other) for other in p.eligible])),
    "envy-free": greedy(covering(lambda p, u, i: p.column(i))),
    "gfar": greedy(gfar),
    "ep-fuzzda": greedy(ep_fuzzda),
    "rlprop": greedy(rlprop),
    "ltp": greedy(ltp),
    "periodic-fai": greedy(periodic_fai),
    "balanced": greedy(balanced),
    "equal-shares": equal_shares,
    "skyline": skyline,
    # Given weights and no histories these are the mean. What they add has tests of its own.
    **dict.fromkeys(["influence", "expertise", "profile", "learned", "sdaa", "siaa"], average),
}
