"""Other people's ratings of the same items: something to learn from, and new items to offer."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.builder import DatasetBuilder
from evenhand.core.dataset import Attribute, Dataset, Marks
from evenhand.core.feedback import Feedback
from evenhand.core.ids import COMMUNITY, Vocabulary
from evenhand.core.matching import UNMATCHED, Matches, TitleIndex
from evenhand.core.merging import merged_ratings
from evenhand.core.reindexing import attribute_rows
from evenhand.core.titles import has_year, natural
from evenhand.core.words import counted
from evenhand.data.assembly import LoadedData
from evenhand.data.doubts import Doubt, doubt_notices
from evenhand.data.table_reader import read_table


def with_community(loaded: LoadedData, community: LoadedData) -> LoadedData:
    """The data with the community's feedback and items. Its own ids, kind and scale stand."""
    own, other = _with_imdb_ids(loaded), _with_imdb_ids(community)
    rows, doubtful = matches = _matched(own, other)
    ids = _item_ids(own, other, rows)
    added = _as_feedback_of(own, other, ids)
    # The later part stands where both describe an item.
    builder = DatasetBuilder(replace(added, contexts=own.contexts, spelling=own.spelling))
    data = _seen_too(builder.add(own).build(), _twins(own, other, ids, matches))
    doubts = [
        Doubt(own.label(item), tuple(map(other.label, near))) for item, near in doubtful.items()
    ]
    found = np.count_nonzero(rows != UNMATCHED)
    known = f"{found:,} of the {counted(len(own.items), 'item')} in {own.name}"
    if not found:
        known = f"no item in {own.name}, so it can tell only what is popular"
    notices = (
        *own.notices,
        f"The community {other.name} adds {len(added.users):,} people to learn from, and "
        f"{counted(len(data.items) - len(own.items), 'item')}. It knows {known}.",
        *doubt_notices(doubts),
    )
    return replace(loaded, data=replace(data, notices=notices), doubts=(*loaded.doubts, *doubts))


def _with_imdb_ids(loaded: LoadedData) -> Dataset:
    """MovieLens lists them in links.csv, and MovieTweetings' own ids are IMDb's."""
    data, films = loaded.data, loaded.recipe.tables.get("items")
    if films is None or not isinstance(films.content, Path) or data.item_keys:
        return data
    imdb: dict[str, str] = {}
    if films.content.name == "movies.dat" and all(len(item) >= 7 for item in data.items):
        imdb = {item: item for item in data.items}
    elif (
        films.content.name == "movies.csv"
        and (links := films.content.with_name("links.csv")).is_file()
    ):
        columns = {"item": "movieId", "title": "imdbId"}
        imdb = dict(
            read_table(links, ["item"], ["title"], columns=columns)[0].select(*columns).iter_rows()
        )
    keys = ([f"imdb:tt{imdb[item]:0>7}"] if imdb.get(item) else [] for item in data.items)
    return replace(data, item_keys=Attribute.of(keys)) if imdb else data


def _matched(own: Dataset, other: Dataset) -> Matches:
    """Each own item's row in the community."""
    same_id = other.items.find_all(own.items)
    shares_ids = _shares_ids(own, other, same_id)
    indexes = [
        TitleIndex.of(data, [_name(data, item, shares_ids) for item in range(len(data.items))])
        for data in (other, own)
    ]
    rows, doubts = indexes[0].match(indexes[1])
    if shares_ids:
        rows = np.where(same_id >= 0, same_id, rows)
    return Matches(rows, {item: near for item, near in doubts.items() if rows[item] == UNMATCHED})


def _shares_ids(own: Dataset, other: Dataset, same_id: Ints) -> bool:
    """Whether equal ids mean one item. Two catalogues may both number their items from 1."""
    pairs = [(own.title(item), other.title(row)) for item, row in enumerate(same_id) if row >= 0]
    if titled := [(mine, theirs) for mine, theirs in pairs if mine and theirs]:
        agreeing = sum(_start(mine) == _start(theirs) for mine, theirs in titled)
        return 2 * agreeing > len(titled)
    # Among names, a number such as 1917 is a title.
    numbered = sum(item.isdigit() for item in own.items)
    return (
        2 * numbered > len(own.items)
        or not (own.titles or other.titles)
        or 2 * len(pairs) > len(own.items)
    )


def _start(title: str) -> str:
    return re.sub(r"\W", "", natural(title).partition(" (")[0].casefold())


def _name(data: Dataset, item: int, ids_are_codes: bool) -> str | None:
    name = data.items[item]
    return data.title(item) or (None if ids_are_codes and name.isdigit() else name)


def _item_ids(own: Dataset, other: Dataset, rows: Ints) -> list[str]:
    """What each of the community's items is called among the own ones."""
    taken = {*own.items, *other.items}
    ids = list(other.items)
    for row, name in enumerate(ids):
        if name in own.items:
            while name in taken:
                name += " (community)"
            ids[row] = name
    for item in np.flatnonzero(rows != UNMATCHED)[::-1]:
        ids[rows[item]] = own.items[item]
    return ids


def _as_feedback_of(own: Dataset, other: Dataset, ids: list[str]) -> Dataset:
    """The community's items and feedback as part of the own data, with its people unnamed.

    Times and contexts go: another country's Saturday is not ours, and the community is never held
    out by a cut in time.
    """
    items = Vocabulary.of(ids)
    index = items.find_all(ids)
    order, rows = np.argsort(index), other.feedback
    kept, values = _converted(own, other)
    people, user = np.unique(rows.user[kept], return_inverse=True)
    feedback = Feedback.of(user, index[rows.item[kept]], values[kept])
    if own.kind == "rating":
        feedback = merged_ratings(feedback, own.contexts)[0]
    digits = len(str(len(people)))
    return Dataset(
        Vocabulary(tuple(f"{COMMUNITY}{number:0{digits}}" for number in range(len(people)))),
        items,
        feedback,
        own.kind,
        own.scale,
        titles=tuple(other.title(row) for row in order) if other.titles else (),
        item_attributes={k: attribute_rows(v, order) for k, v in other.item_attributes.items()},
        tags=other.tags and attribute_rows(other.tags, order),
        item_keys=other.item_keys and attribute_rows(other.item_keys, order),
        name=own.name,
        generated=other.generated,
    )


def _converted(own: Dataset, other: Dataset) -> tuple[Bools, Floats]:
    """Which of the community's rows carry over, and their values in the own kind of feedback."""
    values = other.feedback.value
    every = np.ones(len(values), np.bool_)
    if own.kind == other.kind == "rating":
        low, high = own.scale.low, own.scale.high
        return every, low + other.scale.utility(values) * (high - low)
    if own.kind == other.kind:
        return every, values
    like = own.scale.high if own.kind == "rating" else np.median(own.feedback.value)
    return other.likes(values), np.full(len(values), like)


def _twins(own: Dataset, other: Dataset, ids: list[str], matches: Matches) -> list[tuple[str, str]]:
    """Pairs of ids that are left apart, but that a person would take for one item.

    They are own items that match one of the community's, and doubts of the same title and year.
    """
    rows, doubts = matches
    pairs = [(own.items[at], ids[row]) for at, row in enumerate(rows) if row != UNMATCHED]
    for at, near in doubts.items():
        mine = own.label(at)
        alike = (row for row in near if _start(other.label(row)) == _start(mine))
        dated = (row for row in alike if has_year(mine) and other.label(row).endswith(mine[-6:]))
        pairs += ((own.items[at], ids[row]) for row in dated)
    return [pair for one, twin in pairs if one != twin for pair in ((one, twin), (twin, one))]


def _seen_too(data: Dataset, twins: list[tuple[str, str]]) -> Dataset:
    """The data in which a member who has seen one of two twins has seen the other."""
    known: list[Feedback | Marks] = [data.feedback, *filter(None, [data.seen])]
    user, item = np.concatenate([(each.user, each.item) for each in known], axis=1)
    user, item = user[data.is_member[user]], item[data.is_member[user]]
    pairs = {
        (person, twin)
        for one, twin in map(data.items.find_all, twins)
        for person in user[item == one]
    }
    if not pairs:
        return data
    pairs |= set(zip(data.seen.user, data.seen.item, strict=True)) if data.seen else set()
    return replace(data, seen=Marks(*np.array(sorted(pairs), np.int32).T.copy()))
