"""The talk's tables rerun, the features explainer's coverage, and the explainers side by side.

python -m studies.explanations [rules] [lore] [features] [compare]
"""

import sys
from functools import cache

import numpy as np

import evenhand as eh
from evenhand.engine.resolve import resolve_settings
from evenhand.evaluation.explainers import compare_explainers
from evenhand.explain import Features, Lore
from evenhand.splitting.sampling import RandomGroups
from studies.markdown import section
from tests.real_data import folder

SIMILARITIES = (0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
PUBLISHED_RULES = {5: (0.78, 0.71, 0.23, 0.62), 6: (0.71, 0.66, 0.45, 0.59)}
# By group size and number of tags: fidelity, then feature coverage.
PUBLISHED_LORE = {
    (1, 40): (
        (0.7483, 0.7925, 0.7174, 0.6755, 0.6667, 0.6225, 0.553),
        (0.725, 0.65, 0.675, 0.525, 0.55, 0.275, 0.175),
    ),
    (1, 10): (
        (0.7842, 0.708, 0.708, 0.708, 0.7118, 0.7209, 0.7183),
        (0.9, 0.7, 0.7, 0.7, 0.7, 0.7, 0.7),
    ),
    (4, 40): (
        (0.2097, 0.1129, 0.1290, 0.08065, 0.0483, 0.0968, 0.0322),
        (0.325, 0.2, 0.2, 0.15, 0.125, 0.05, 0.05),
    ),
    (4, 10): (
        (0.2, 0.1538, 0.1538, 0.1538, 0.1538, 0.1231, 0.1231),
        (0.7, 0.5, 0.5, 0.5, 0.4, 0.5, 0.3),
    ),
}
# The talk stops a tree at 0.2 without saying of what. These are the minority's share in each case.
READINGS = {
    "minority share": {"stop_th": 0.2},
    "Gini": {"stop_th": 0.1127},
    "entropy": {"stop_th": 0.0311},
}
# The commoner tags that tell of the tagger's shelf or viewing, and not of the film. Model-labelled.
PERSONAL = (
    "tumeys dvds+erlends dvds+erics dvds+my dvds+my movies+dvd+dvdvideo+vhs+betamax+clv+own+owned+"
    "gfei own it+need to own+want+want it+rent+library+library vhs+bibliothek+in netflix queue+"
    "cant remember+seen more than once+seen at the cinema+not seen+to see+movie to see+"
    "afternoon section"
)
FEATURE_SETS = {
    "all": Features(),
    "no personal tags": Features(without=PERSONAL),
    "40 tags alone": Features(features="tags", most=40),
    "no tags": Features(features="genres+year"),
}
FEATURE_RUNS = [
    ("ease", "balanced", 4, "all"),
    ("ease", "balanced", 2, "all"),
    ("ease", "balanced", 8, "all"),
    ("ease", "average", 4, "all"),
    ("svd", "average", 4, "all"),
    ("svd", "average", 4, "40 tags alone"),
    ("ease", "balanced", 4, "no personal tags"),
    ("ease", "balanced", 4, "no tags"),
]
# The recipes have 54 users, so the default of 50 neighbours would make local rules global.
LOCAL = "rules:scope=local,neighbours=20"
POST_HOC = ["simple", "rules", LOCAL, "group-rules", "lime", "lore", "features"]


@cache
def movielens(scorer):
    return eh.fit(eh.read(folder("ml-100k"), tags=folder("ml-100k-tags") / "tags.csv"), scorer)


def compare(model, specs, size, n, strategy="balanced", seed=0):
    preferences, rules, _ = resolve_settings(model.preferences, strategy=strategy)
    groups = RandomGroups(size=size, n=n).sample(model.data, seed=seed)
    return compare_explainers(preferences, groups, rules, specs, seed=seed, most=n)


def rules():
    kinds, rows = ["k=1", "k=3", "k=4", "type=2"], []
    for size, published in PUBLISHED_RULES.items():
        rows.append([size, "Published", *published])
        for scorer, confidence in (("svd", 0.5), ("svd", 0.1), ("ease", 0.5)):
            specs = [f"group-rules:{kind},confidence={confidence}" for kind in kinds]
            scores = compare(movielens(scorer), specs, size, 100, "average").scores
            rows.append([size, f"{scorer}, confidence {confidence}", *(s.fidelity for s in scores)])
    headers = ["Group size", "Run", "Type I, K = 1", "K = 3", "K = 4", "Type II"]
    section("Fidelity of group rules", headers, rows)


class SharingTrees(Lore):
    """Runs that differ only in how a tree is read grow it once."""

    grown = {}  # noqa: RUF012

    def tree(self, table, wanted):
        key = table.shape, hash(table.tobytes()), wanted.tobytes()
        if key not in self.grown:
            if len(self.grown) > 1000:
                self.grown.clear()
            self.grown[key] = super().tree(table, wanted)
        return self.grown[key]


def lore():
    for (size, tags), (fidelity, coverage) in PUBLISHED_LORE.items():
        runs = READINGS | ({"minority share, `need=any`": {"need": "any"}} if size > 1 else {})
        fixed = {"features": "tags", "most": tags, "pref_th": 3.6, "depth": 100}
        specs = [
            SharingTrees(sim_th=s, **fixed, **run) for run in runs.values() for s in SIMILARITIES
        ]
        scores = compare(movielens("svd"), specs, size, 100 if size == 1 else 50, "average").scores
        by_run = np.reshape([(s.fidelity, s.feature_coverage) for s in scores], (len(runs), -1, 2))
        rows = [
            ["Fidelity, published", *fidelity],
            *(
                [f"Fidelity, {run}", *values[:, 0]]
                for run, values in zip(runs, by_run, strict=True)
            ),
            ["Feature coverage, published", *coverage],
            ["Feature coverage, minority share", *by_run[0, :, 1]],
        ]
        who = "Individuals" if size == 1 else f"Groups of {size}"
        section(f"{who}, {tags} tags", ["sim_th", *map(str, SIMILARITIES)], rows)


def features():
    """Each seed draws its own groups and halves. The defaults were chosen on seeds 11 to 16."""
    rows = []
    for scorer, strategy, size, used in FEATURE_RUNS:
        model, spec = movielens(scorer), FEATURE_SETS[used]
        scores = [compare(model, [spec], size, 100, strategy, seed).scores[0] for seed in range(10)]
        values = np.array([(s.fidelity, s.precision, s.precision_before_check) for s in scores])
        spread = [f"{v.mean():.3f} ({v.min():.2f} to {v.max():.2f})" for v in values.T]
        rows.append([scorer, strategy, size, used, *spread, np.mean([s.length for s in scores])])
    headers = ["Scorer", "Strategy", "Size", "Features", "Explained", "Held-out precision"]
    section("features", [*headers, "Before the check", "Length"], rows)


def side_by_side():
    recipes = eh.fit(eh.read(folder("italian-recipes")))
    for name, model, size in (
        ("Recipes, individuals", recipes, 1),
        ("Recipes, groups of 4", recipes, 4),
        ("MovieLens 100K, groups of 4", movielens("ease"), 4),
    ):
        result = compare(model, POST_HOC, size, 100)
        shared = {frozenset((pair.first, pair.second)): pair.overlap for pair in result.overlaps}
        rows = [
            [
                *(
                    f"{place} `{s.explainer}`",
                    s.fidelity,
                    s.feature_coverage,
                    s.precision,
                    s.length,
                ),
                *(shared.get(frozenset((s.explainer, other))) for other in POST_HOC[: place - 1]),
                *[None] * (len(POST_HOC) - place),
            ]
            for place, s in enumerate(result.scores, 1)
        ]
        headers = ["Explainer", "Fidelity", "Feature coverage", "Precision", "Length"]
        overlaps = ["Overlap with 1", *range(2, len(POST_HOC))]
        section(f"{name} ({result.items} items)", [*headers, *overlaps], rows)


if __name__ == "__main__":
    parts = {"rules": rules, "lore": lore, "features": features, "compare": side_by_side}
    for part in sys.argv[1:] or parts:
        parts[part]()
