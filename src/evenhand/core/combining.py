"""Several data sets as one. Where two describe the same thing, the later one counts."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

import numpy as np

from evenhand.core import calendar
from evenhand.core.arrays import Floats, owners_of
from evenhand.core.availability import Availability
from evenhand.core.contexts import Contexts, Dimension, folded, value_key
from evenhand.core.dataset import Attribute, Choices, Dataset, Marks, Opinions
from evenhand.core.feedback import Feedback
from evenhand.core.ids import Vocabulary
from evenhand.core.merging import (
    joined_choices,
    merged_ratings,
    sorted_feedback,
    with_sorted_choices,
)
from evenhand.core.ordering import ragged
from evenhand.core.reindexing import recoded, reindexed

_Value = TypeVar("_Value")


def combined(blank: Dataset, parts: Sequence[Dataset]) -> Dataset:
    """All the parts, with the kind, scale, time zone and name of `blank`."""
    users = Vocabulary.of(chain.from_iterable(part.users for part in parts))
    items = Vocabulary.of(chain.from_iterable(part.items for part in parts))
    contexts = combined_contexts([blank.contexts, *(part.contexts for part in parts)])
    groups, limits = _latest(p.named_groups for p in parts), _latest(p.limits for p in parts)
    titles = {k: v for p in parts for k, v in zip(p.items, p.titles, strict=False) if v}
    parts = [reindexed(replace(part, titles=()), users, items) for part in parts]
    feedback, choices = _logs(replace(blank, contexts=contexts), parts)
    tags = [part.tags for part in parts if part.tags]
    keys = [part.item_keys for part in parts if part.item_keys]
    return replace(
        blank,
        users=users,
        items=items,
        feedback=feedback,
        contexts=contexts,
        choices=choices,
        named_groups=groups,
        limits=limits,
        titles=tuple(map(titles.get, items)) if titles else (),
        user_attributes=_attributes([part.user_attributes for part in parts]),
        item_attributes=_attributes([part.item_attributes for part in parts]),
        tags=_attribute(tags, replacing=False) if tags else None,
        tag_times=next(p.tag_times for p in parts if p.tags) if len(tags) == 1 else None,
        item_keys=_attribute(keys, replacing=False) if keys else None,
        seen=_marks([part.seen for part in parts if part.seen], len(users)),
        wishes=_marks([part.wishes for part in parts if part.wishes], len(users)),
        availability=_availability([part.availability for part in parts if part.availability]),
        opinions=_opinions([part.opinions for part in parts if part.opinions]),
        external=next((part.external for part in reversed(parts) if part.external), None),
        generated=any(part.generated for part in parts),
        notices=tuple(dict.fromkeys(notice for part in parts for notice in part.notices)),
    )


def combined_contexts(parts: Sequence[Contexts]) -> Contexts:
    """Every dimension and value, in the reader's order. The first part gives the time zone."""
    versions: dict[str, list[Dimension]] = {}
    incidental: dict[str, bool] = {}
    for part in parts:
        for dimension in part.dimensions:
            versions.setdefault(folded(dimension.name), []).append(dimension)
            incidental.setdefault(folded(dimension.name), dimension.name in part.incidental)
    names = list(versions)
    if len(names) > len(parts[0].dimensions):
        names.sort(key=lambda name: (name not in calendar.VALUES, name))
    return replace(
        parts[0],
        dimensions=tuple(_dimension(versions[name]) for name in names),
        incidental=tuple(name for name in names if incidental[name]),
    )


def _dimension(versions: list[Dimension]) -> Dimension:
    first = versions[0]
    values = [value for version in versions for value in version.values]
    if all(map(first.has, values)):
        return first
    parent_of: dict[str, str] = {}
    for version in versions:
        for value, parent in zip(version.values, version.parents, strict=True):
            if parent >= 0:
                parent_of.setdefault(value, version.values[parent])
    tree: dict[str, list[str]] = {}
    for value, above in parent_of.items():
        tree.setdefault(above, []).append(value)
    leaves = sorted(
        (value for value in values if value not in tree),
        key=lambda value: value_key(value, first.name),
    )
    return calendar.dimension_of(first.name, leaves, tree)


def _latest(mappings: Iterable[Mapping[str, _Value]]) -> dict[str, _Value]:
    """Each key's last value, unless that is empty."""
    merged = {key: value for mapping in mappings for key, value in mapping.items()}
    return {key: merged[key] for key in sorted(merged) if merged[key]}


def _logs(whole: Dataset, parts: Sequence[Dataset]) -> tuple[Feedback, Choices]:
    def rescaled(ratings: Floats, part: Dataset) -> Floats:
        low, high = whole.scale.low, whole.scale.high
        return (
            ratings
            if part.scale == whole.scale
            else low + part.scale.utility(ratings) * (high - low)
        )

    columns, logs = [], list[Choices]()
    for part in parts:
        rows, log = part.feedback, part.choices
        rows = replace(
            rows,
            value=rescaled(rows.value, part) if whole.kind == "rating" else rows.value,
            context=recoded(rows.context, part.contexts, whole.contexts),
            choice=np.where(rows.choice < 0, -1, rows.choice + sum(map(len, logs))),
        )
        columns.append(vars(rows).values())
        context = recoded(log.groups.context, part.contexts, whole.contexts)
        groups = replace(log.groups, context=context)
        logs.append(replace(log, groups=groups, rating=rescaled(log.rating, part)))
    rows = Feedback(*map(np.concatenate, zip(*columns, strict=True)))
    rows, choices = with_sorted_choices(rows, joined_choices(logs))
    if whole.kind != "rating":
        return sorted_feedback(rows), choices
    batch = np.repeat(np.arange(len(parts)), [len(part.feedback) for part in parts])
    return merged_ratings(rows, whole.contexts, batch)[0], choices


def _attributes(parts: Sequence[Mapping[str, Attribute]]) -> dict[str, Attribute]:
    names = sorted({name for part in parts for name in part}, key=str.casefold)
    return {name: _attribute([part[name] for part in parts if name in part]) for name in names}


def _attribute(versions: Sequence[Attribute], replacing: bool = True) -> Attribute:
    """Labels that differ only in case become the commonest of their spellings."""
    size = len(versions[0].offsets) - 1
    described = np.zeros(size, np.bool_)
    pairs, uses = [], Counter[str]()
    for version in reversed(versions):
        owner = owners_of(version.offsets)
        kept = ~described[owner]
        described[owner] = replacing
        pairs.append((version.labels, owner[kept], version.codes[kept]))
        counts = np.bincount(version.codes[kept], minlength=len(version.labels))
        uses += Counter(dict(zip(version.labels, counts.tolist(), strict=True)))
    by_rarity = sorted(sorted(uses, reverse=True), key=uses.__getitem__)
    spelling = {label.lower(): label for label in by_rarity}
    labels = Vocabulary.of(spelling.values())
    codes = [
        labels.find_all(spelling.get(label.lower(), "") for label in own)[code]
        for own, _, code in pairs
    ]
    owners = np.concatenate([owner for _, owner, _ in pairs])
    return Attribute(labels, *ragged(owners, np.concatenate(codes), size))


def _marks(parts: Sequence[Marks], users: int) -> Marks | None:
    if not parts:
        return None
    user, item = np.concatenate([(part.user, part.item) for part in parts], axis=1)
    offsets, item = ragged(user, item, users)
    return Marks(owners_of(offsets), item)


def _availability(parts: Sequence[Availability]) -> Availability | None:
    if not parts:
        return None
    item, start, end = map(
        np.concatenate, zip(*((p.item, p.start, p.end) for p in parts), strict=True)
    )
    order = np.lexsort((end, start, item))
    return Availability(item[order], start[order], end[order])


def _opinions(parts: Sequence[Opinions]) -> Opinions | None:
    if not parts:
        return None
    features = Vocabulary.of(name for part in parts for name in part.features)
    rows = [
        (p.user, p.item, features.positions_of(p.features)[p.feature], p.sentiment) for p in parts
    ]
    columns = [np.concatenate(column) for column in zip(*rows, strict=True)]
    order = np.lexsort(columns[::-1])
    return Opinions(features, *(column[order] for column in columns))
