"""Groups of 4 on a factor model of 100,000 items, against the bare product and against implicit."""

from functools import partial

import numpy as np

from benchmarks import catalogues
from benchmarks.harness import Row, interleaved
from benchmarks.peers import peer
from evenhand.core.groups import Groups
from evenhand.engine import run
from evenhand.engine.panels import plain_panel, strategy_panel
from evenhand.engine.request import Batch
from evenhand.engine.resolve import resolve_settings

USERS, ITEMS, GROUPS, K = 40_000, 100_000, 10_000, 10
GOALS = {"least-misery": 1.3, "fargo": 1.3, "gfar": 1.3, "balanced": 1.6, "ep-fuzzda": 1.6}
TILES = ((64, 128), (128, 256), (256, 512), (512, 512), (256, 2048), (1024, 1024))
CHECKED, SINGLES = 25, 200


def measure():
    model = catalogues.fitted(USERS, ITEMS)
    groups = catalogues.random_groups(USERS, GROUPS)
    users, items = vectors(model)
    job = {"offsets": model.data.user_offsets, "seen": model.data.feedback.item, "k": K}
    singles = groups.members[:SINGLES]
    with peer(
        "implicit", users=users, items=items, people=groups.members, singles=singles, **job
    ) as implicit:
        alone = lists(model, Groups.of(singles[:, None]), "average").items
        assert (alone == implicit("one by one")).all(axis=1).mean() >= 0.99
        yield from many_groups(model, groups, implicit)
        yield from one_group(model, groups, implicit)
    yield from without_a_tail(catalogues.gaussian(model), groups.take(np.arange(GROUPS // 10)))


def many_groups(model, groups, implicit):
    *ours, bare, two, theirs = interleaved(
        *(checked(model, groups, strategy) for strategy in GOALS),
        best_product(model, groups),
        partial(lists, model, groups, "fargo", threads=2),
        partial(implicit, "everyone"),
        rounds=3,
    )
    work = "10,000 groups of 4, 100,000 items, 64 factors, k = 10"
    seconds = dict(zip(GOALS, ours, strict=True))
    for name, goal in GOALS.items():
        yield Row(f"{work}: `{name}`", "The tiled product", seconds[name], bare, at_most=goal)
        work = "The same"
    fargo = seconds["fargo"]
    yield Row("The same: `fargo`", "implicit, for the same people", fargo, theirs, faster=2)
    yield Row("The same: `fargo` on two threads", "One thread", two, fargo, faster=1.7)


def one_group(model, groups, implicit):
    named = [[model.data.users[user] for user in groups.members_of(g)] for g in range(SINGLES)]

    def listed():
        return [model.recommend(members, k=K).case.listed for members in named]

    def reasoned():
        return [model.recommend(members, k=K).items for members in named]

    assert (listed() == lists(model, groups.take(np.arange(SINGLES)), "balanced").items).all()
    times = interleaved(listed, reasoned, partial(implicit, "one by one"))
    plain, full, theirs = (seconds / SINGLES for seconds in times)
    against = "implicit, one user"
    yield Row("One group of 4 on that model: `balanced`", against, plain, theirs, at_most=1.5)
    yield Row("The same, with a reason for each item", against, full, theirs)


def without_a_tail(model, groups):
    works = [checked(model, groups, strategy) for strategy in GOALS]
    *ours, bare = interleaved(*works, best_product(model, groups), rounds=3)
    work = "1,000 groups on random factors, where no item can be skipped"
    for (name, goal), seconds in zip(GOALS.items(), ours, strict=True):
        yield Row(f"{work}: `{name}`", "The tiled product", seconds, bare, at_most=goal)
        work = "The same"


def lists(model, groups, strategy, threads=1):
    preferences, rules, _ = resolve_settings(model.preferences, strategy=strategy, k=K, seen="any")
    return run.select(preferences, Batch(groups), rules, threads)


def checked(model, groups, strategy):
    """The work to time, once a sample gives the lists of the whole catalogue in float64."""
    sample = Batch(groups.take(np.arange(CHECKED)))
    preferences, rules, _ = resolve_settings(model.preferences, strategy=strategy, k=K, seen="any")
    panel = strategy_panel(preferences, sample, rules, plain_panel(preferences, sample, rules))
    whole = rules.strategy.select(panel, K)
    assert (lists(model, sample.groups, strategy).items == whole.items).all()
    return partial(lists, model, groups, strategy)


def vectors(model):
    """The 64 factors alone: the items' last column is for newcomers."""
    return model.scorer.state["users"], np.ascontiguousarray(model.scorer.state["items"][:, :-1])


def best_product(model, groups):
    """BLAS's float32 scores for the members, thrown away, in the tiles that suit it best here."""
    users, items = vectors(model)
    people = users[groups.members]

    def product(people, height, width):
        tiles = [items[start : start + width].T.copy() for start in range(0, ITEMS, width)]
        out = np.empty((height, width), dtype=np.float32)

        def work():
            for start in range(0, len(people), height):
                band = people[start : start + height]
                for tile in tiles:
                    np.matmul(band, tile, out=out[: len(band), : tile.shape[1]])

        return work

    times = interleaved(*(product(people[:1024], *tile) for tile in TILES), rounds=3)
    return product(people, *TILES[np.argmin(times)])
