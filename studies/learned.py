"""How often `learned` finds what real groups chose, beside popularity and the mean.

python -m studies.learned              the published test files, and ITM-Rec
python -m studies.learned validation   choices cut from the training files, for tuning
"""

import sys
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

import evenhand as eh
from evenhand.core.arrays import offsets_of
from evenhand.core.merging import fingerprints
from evenhand.data.held_out import Cases, read_cases
from evenhand.evaluation import evaluate
from evenhand.splitting.leakage import Leakage
from evenhand.splitting.pairs import pair_codes
from evenhand.strategies.base import ItemWise
from evenhand.strategies.learned.record import GroupHistory, identities
from tests.real_data import ROOT, folder

NEGATIVES = 100


@dataclass(frozen=True)
class Popularity(ItemWise):
    """Rank items by their number of rows in the log of group choices."""

    name: ClassVar[str] = "popularity"

    def prepare(self, panel, groups, preferences):
        rows = np.bincount(preferences.data.choices.item, minlength=panel.width)
        return replace(panel, signal=np.tile(rows / rows.max(), (len(panel), 1)))

    def values(self, panel):
        return panel.signal


@dataclass(frozen=True)
class NewAndPopular(Popularity):
    """Popularity, with the items that the group has had last."""

    name: ClassVar[str] = "new-and-popular"

    def prepare(self, panel, groups, preferences):
        past = GroupHistory.of(preferences, groups)
        popularity = super().prepare(panel, groups, preferences).signal
        return replace(panel, signal=popularity - (past.together(past.own) > 0))


BASELINES = ["average", Popularity(), NewAndPopular()]


def row(title, data, **settings):
    result = evaluate(data, ["learned", *BASELINES], k=[5, 10], metrics=["recall"], **settings)

    def figure(strategy, k):
        estimate = result.estimate(strategy, "recall", k)
        return f"{estimate.mean:.3f} ({estimate.low:.3f} to {estimate.high:.3f})"

    lead = result.difference("learned", "average", "recall", 5)
    cells = [
        title,
        f"{result.cases:,}",
        figure("learned", 5),
        *(f"{result.estimate(name, 'recall', 5).mean:.3f}" for name in list(result.strategies)[1:]),
        f"{lead.mean:+.3f} ({lead.low:+.3f} to {lead.high:+.3f})",
        figure("learned", 10),
        f"{result.estimate('popularity', 'recall', 10).mean:.3f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return result


def events(choices):
    return fingerprints(choices.groups) + choices.item


def without_overlap(cases):
    """Training without the rows, the group's or a member's, on the item of a test case."""
    data, tested, rows = cases.data, cases.choices, cases.data.feedback
    seats = pair_codes(data, tested.groups.members, tested.item[tested.groups.owners])
    feedback = rows.take(~np.isin(pair_codes(data, rows.user, rows.item), seats))
    log = data.choices.take(np.flatnonzero(~np.isin(events(data.choices), events(tested))))
    return replace(cases, data=replace(data, feedback=feedback, choices=log))


def liked_only(cases, rated):
    """The file of candidates has no ratings; the test file beside it has."""
    liked = np.isin(events(cases.choices), events(rated.choices)[rated.choices.chosen])
    return replace(cases, choices=replace(cases.choices, chosen=liked))


def validation_cases(data, per_group, seed):
    """Cut choices from groups that keep two or more, with negatives that the group never had."""
    random, log = np.random.default_rng(seed), data.choices
    identity = identities(log.groups)
    held, lists = [], []
    for rows in (np.flatnonzero(identity == group) for group in np.unique(identity)):
        if len(rows) >= per_group + 2:
            unseen = np.setdiff1d(np.arange(len(data.items)), log.item[rows])
            for case in random.choice(rows, per_group, replace=False):
                held.append(case)
                lists.append(np.union1d(random.choice(unseen, NEGATIVES), log.item[case]))
    held = np.array(held)
    train = replace(
        data,
        feedback=data.feedback.take(~Leakage(data).of(held)),
        choices=log.take(np.setdiff1d(np.arange(len(log)), held)),
    )
    choices = replace(log.take(held), chosen=np.ones(len(held), dtype=np.bool_))
    offsets = offsets_of([len(items) for items in lists])
    return Cases(train, choices, offsets, np.concatenate(lists).astype(np.int32))


def validation():
    for name, per_group, seeds in (("mafengwo", 1, 3), ("camra2011", 5, 1)):
        data = eh.read(folder(name))
        for seed in range(seeds):
            row(f"{name}, cut {seed}", data, test=validation_cases(data, per_group, seed))


def published(name, **options):
    data = eh.read(folder(name), **options)
    return data, read_cases(folder(name) / "groupRatingNegative.txt", data)


def tests():
    data, cases = published("mafengwo")
    mafengwo = row("Mafengwo", data, test=cases)
    row("Mafengwo, overlap removed", data, test=without_overlap(cases))

    data, cases = published("camra2011")
    row("CAMRa2011, every test row", data, test=cases)
    rated = read_cases(folder("camra2011") / "groupRatingTest.txt", cases.data)
    row("CAMRa2011, liked test rows", data, test=liked_only(cases, rated))
    row("CAMRa2011, overlap removed", data, test=without_overlap(cases))
    data, cases = published("camra2011", columns={"rating": ""})
    row("CAMRa2011, ratings ignored", data, test=cases)

    data = eh.read(ROOT / "examples/itm-rec/dataset.toml", folder=folder("itm-rec"))
    row("ITM-Rec", data, seen="keep")
    row("ITM-Rec, first-time groups", data, seen="keep", ephemeral=True)
    print(f"\nMafengwo:\n{mafengwo.learned['learned']}")


if __name__ == "__main__":
    print(
        "| Test | Cases | learned HR@5 | average | popularity | new-and-popular "
        "| learned − average | learned HR@10 | popularity HR@10 |\n" + "| --- " * 9 + "|"
    )
    validation() if sys.argv[1:] == ["validation"] else tests()
