"""The same data under other vocabularies or contexts."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any, TypeVar

import numpy as np

from evenhand.core.arrays import Floats, Ints, offsets_of, take_ragged
from evenhand.core.contexts import Contexts
from evenhand.core.dataset import Attribute, Choices, Dataset, ExternalVectors
from evenhand.core.feedback import Feedback
from evenhand.core.ids import Vocabulary

_Rows = TypeVar("_Rows")


def reindexed(data: Dataset, users: Vocabulary, items: Vocabulary) -> Dataset:
    """The data with these users and items. Whatever names one that is left out goes.

    Vocabularies are sorted, so indices keep their order and rows stay sorted.
    """
    if users == data.users and items == data.items:
        return data
    user, item = users.positions_of(data.users), items.positions_of(data.items)
    old_user, old_item = _inverse(user, len(users)), _inverse(item, len(items))
    feedback, choices = _logs(data, user, item)
    groups = {
        name: tuple(m for m in them if m in users) for name, them in data.named_groups.items()
    }
    titles = (*data.titles, None)
    external = data.external
    if isinstance(external, ExternalVectors):
        sides = ((external.users, old_user), (external.items, old_item))
        external = ExternalVectors(*(np.pad(v, ((0, 1), (0, 0)))[rows] for v, rows in sides))
    elif external:
        external = _rows(external, user=user, item=item)
    return replace(
        data,
        users=users,
        items=items,
        feedback=feedback,
        external=external,
        choices=choices,
        named_groups={name: members for name, members in groups.items() if members},
        limits={name: limits for name, limits in data.limits.items() if name in users},
        titles=tuple(map(titles.__getitem__, old_item.tolist())) if data.titles else (),
        user_attributes=_attributes(data.user_attributes, old_user),
        item_attributes=_attributes(data.item_attributes, old_item),
        tags=data.tags and attribute_rows(data.tags, old_item),
        tag_times=_tag_times(data, old_item),
        item_keys=data.item_keys and attribute_rows(data.item_keys, old_item),
        seen=data.seen and _rows(data.seen, user=user, item=item),
        wishes=data.wishes and _rows(data.wishes, user=user, item=item),
        availability=data.availability and _rows(data.availability, item=item),
        opinions=data.opinions and _rows(data.opinions, user=user, item=item),
    )


def attribute_rows(attribute: Attribute, rows: Ints) -> Attribute:
    """These rows of an attribute, with -1 for a row with no label. Unused labels go."""
    padded = np.append(attribute.offsets, attribute.offsets[-1])
    offsets, places = take_ragged(padded, np.where(rows < 0, len(padded) - 2, rows))
    codes = attribute.codes[places]
    used = np.bincount(codes, minlength=len(attribute.labels)) > 0
    labels = Vocabulary(tuple(compress(attribute.labels, used.tolist())))
    return Attribute(labels, offsets, (np.cumsum(used, dtype=np.int32) - 1)[codes])


def recoded(codes: Ints, old: Contexts, new: Contexts) -> Ints:
    """Context codes under contexts that have all of the old dimensions and values."""
    if old.dimensions == new.dimensions:
        return codes
    result = np.zeros(len(codes), np.int64)
    for axis, dimension in enumerate(old.dimensions):
        table = np.array([new.encode({dimension.name: value}) for value in ("", *dimension.values)])
        result += table[old.digits(codes, axis)]
    return result


def _tag_times(data: Dataset, items: Ints) -> Floats | None:
    if data.tags is None or data.tag_times is None:
        return None
    return data.tag_times[take_ragged(data.tags.offsets, items[items >= 0])[1]]


def _inverse(index: Ints, size: int) -> Ints:
    inverse = np.full(size + 1, -1)
    inverse[index] = np.arange(len(index))
    return inverse[:-1]


def _attributes(attributes: Mapping[str, Attribute], rows: Ints) -> dict[str, Attribute]:
    return {name: attribute_rows(each, rows) for name, each in attributes.items()}


def _rows(table: _Rows, **indices: Ints) -> _Rows:
    """A dataclass of columns with some of them mapped, less the rows that map to -1."""
    columns: dict[str, Any] = {k: v for k, v in vars(table).items() if isinstance(v, np.ndarray)}
    columns |= {name: index[columns[name]] for name, index in indices.items()}
    kept = np.logical_and.reduce([columns[name] >= 0 for name in indices])
    if not kept.all():
        columns = {name: column[kept] for name, column in columns.items()}
    return replace(table, **columns)  # type: ignore[type-var]


def _logs(data: Dataset, user: Ints, item: Ints) -> tuple[Feedback, Choices]:
    groups = data.choices.groups
    members = user[groups.members]
    sizes = np.bincount(groups.owners[members >= 0], minlength=len(groups))
    groups = replace(groups, offsets=offsets_of(sizes), members=members[members >= 0])
    choices = replace(data.choices, groups=groups, item=item[data.choices.item])
    # A session is a choice only while two people share it.
    fewest = np.ones(len(choices) + 1, np.int64)
    fewest[data.feedback.choice] = 2
    kept = np.flatnonzero((sizes >= fewest[:-1]) & (choices.item >= 0))
    rows = _rows(data.feedback, user=user, item=item)
    place = _inverse(kept, len(choices) + 1).astype(np.int32)
    return replace(rows, choice=place[rows.choice]), choices.take(kept)
