"""What explanations cost beside the decision, and what lore adds to growing its trees."""

import evenhand as eh
from benchmarks.harness import Row, interleaved
from evenhand.explain import Lore
from evenhand.splitting.sampling import RandomGroups
from tests.real_data import folder


class Recording(Lore):
    """Keeps the data of every tree that it grows."""

    grown = []  # noqa: RUF012

    def tree(self, table, wanted):
        self.grown.append((table, wanted))
        return super().tree(table, wanted)


def measure() -> list[Row]:
    data = eh.read(folder("ml-100k"), tags=folder("ml-100k-tags") / "tags.csv")
    model, drawn = eh.fit(data), RandomGroups(size=4, n=50).sample(data)
    groups = [[data.users[user] for user in drawn.members_of(g)] for g in range(len(drawn))]
    return [_default(model, groups), _lore(model, groups[:20])]


def _default(model, groups):
    def recommend():
        return [model.recommend(group).case.listed for group in groups]

    def explain():
        return [model.recommend(group).explain().to_dict() for group in groups]

    recommend()
    methods = [{one["method"] for one in answer["explanations"]} for answer in explain()]
    assert set().union(*methods) == {"strategy", "contribution", "features"}
    ours, theirs = (taken / len(groups) for taken in interleaved(explain, recommend))
    note = "MovieLens 100K with tags, groups of 4; against the bare list, and including it"
    return Row(
        "Default explanations of a list of 5",
        "The recommendation",
        ours,
        theirs,
        at_most=20,
        note=note,
    )


def _lore(model, groups):
    def explain(method):
        return [model.recommend(group).explain(method=method) for group in groups]

    assert any(not one.withheld for answer in explain(Recording()) for one in answer)
    lore, trees = Lore(), Recording.grown[:]
    Recording.grown.clear()
    works = lambda: explain(lore), lambda: [lore.tree(*tree) for tree in trees]
    ours, theirs = (taken / len(groups) for taken in interleaved(*works))
    note = f"{len(trees) / len(groups):.1f} trees a list, by scikit-learn; includes deciding"
    return Row(
        "lore for a group of 4", "Fitting its trees alone", ours, theirs, at_most=1.5, note=note
    )
