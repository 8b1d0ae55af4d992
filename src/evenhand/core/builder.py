"""Make a data set from nothing, from several others, or by changing one."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from evenhand.core import calendar
from evenhand.core.arrays import Floats, Ints
from evenhand.core.combining import combined, combined_contexts
from evenhand.core.contexts import Contexts, Dimension, folded, value_key
from evenhand.core.dataset import Attribute, Choices, Dataset
from evenhand.core.errors import InputError, quoted
from evenhand.core.feedback import Feedback, Kind, Scale
from evenhand.core.groups import Groups
from evenhand.core.ids import Vocabulary, as_id
from evenhand.core.reindexing import attribute_rows, reindexed

Attributes: TypeAlias = Mapping[str, Any]
"""Name to a text, a number or a list of them."""

_NO_ROWS = Feedback.of(*np.empty((3, 0), np.int32))


class DatasetBuilder:
    """Collects changes, and builds the data set that reading the same rows from files would give.

    Changes apply in the order of the calls. Each method takes whole columns and returns the
    builder. Adding costs only the new rows until `build`, while each removal passes over all
    that came before it, so remove many things in one call.

    Args:
        base: The data set to start from. It is not changed.
        kind: What feedback is. By default the base's, or ratings.
        scale: The scale of ratings. By default the base's, or 1 to 5.
        name: What messages call the data. By default the base's.

    Examples:
        >>> import evenhand as eh
        >>> builder = eh.DatasetBuilder().add_feedback(["ana", "bo"], ["Pizza", "Sushi"], [5, 4])
        >>> builder.add_items(["Thai"], attributes=[{"price": 12}]).build()
        Dataset(the data: 2 users, 3 items, 2 ratings, 0 group choices)
    """

    def __init__(
        self,
        base: Dataset | None = None,
        *,
        kind: Kind | None = None,
        scale: Scale | None = None,
        name: str | None = None,
    ) -> None:
        start = base or Dataset(Vocabulary(), Vocabulary(), _NO_ROWS, scale=Scale(1, 5))
        self._blank = Dataset(
            Vocabulary(),
            Vocabulary(),
            _NO_ROWS,
            kind or start.kind,
            scale or start.scale,
            start.contexts,
            name=name or start.name,
            spelling=start.spelling,
            includes_together=start.includes_together,
            reactions=start.reactions,
        )
        self._parts: list[Dataset] = []
        self.add(start)

    def add(self, data: Dataset) -> Self:
        """Add a whole data set. Its ratings are stretched to the builder's scale.

        Args:
            data: Its titles, attributes, limits and named groups replace earlier ones.

        Returns:
            The builder.

        Raises:
            InputError: It has another kind of feedback.
        """
        kind = self._blank.kind
        if len(data.feedback) and data.kind != kind:
            raise InputError(f"{data.name} holds {data.kind}s, which cannot be added to {kind}s.")
        self._parts.append(data)
        return self

    def add_users(
        self,
        users: Sequence[object],
        *,
        limits: Sequence[Sequence[str]] | None = None,
        attributes: Sequence[Attributes] = (),
    ) -> Self:
        """Add people, or change those who are known.

        Args:
            users: Their ids.
            limits: Each one's standing conditions, in place of all that they had.
            attributes: Each one's attributes, as name to a text, a number or a list.

        Returns:
            The builder.

        Raises:
            InputError: An id is empty.
        """
        ids, index = _coded(users)
        stated = {} if limits is None else dict(zip(users, limits, strict=True))
        return self._add(
            users=ids,
            limits={as_id(user): tuple(each) for user, each in stated.items()},
            user_attributes=_attributes(attributes, index),
        )

    def add_items(
        self,
        items: Sequence[object],
        *,
        titles: Sequence[str | None] = (),
        attributes: Sequence[Attributes] = (),
    ) -> Self:
        """Add items. One that is known keeps its feedback, and loses its title and attributes.

        Args:
            items: Their ids.
            titles: Each one's title, or None.
            attributes: Each one's attributes, as name to a text, a number or a list.

        Returns:
            The builder.

        Raises:
            InputError: An id is empty.
        """
        ids, index = _coded(items)
        self._parts = [_undescribed(part, ids) for part in self._parts]
        named = dict(zip(index.tolist(), titles, strict=bool(titles)))
        return self._add(
            items=ids,
            titles=tuple(map(named.get, range(len(ids)))),
            item_attributes=_attributes(attributes, index),
        )

    def add_feedback(
        self,
        users: Sequence[object],
        items: Sequence[object],
        values: ArrayLike = 1.0,
        *,
        times: ArrayLike = np.nan,
        contexts: Sequence[Mapping[str, str]] = (),
        derive: bool = True,
    ) -> Self:
        """Add ratings, amounts or counts. New people, items and context values become known.

        A rating replaces one of the same user, item and context that has an earlier time or none,
        or has the same time and came in an earlier call. Ties within one call are averaged.

        Args:
            users: Each row's user.
            items: Each row's item.
            values: Each row's rating or amount.
            times: Seconds since 1970, or NaN.
            contexts: Each row's context, as dimension to value.
            derive: Whether a row's time gives the day and slot that its context leaves out.

        Returns:
            The builder.

        Raises:
            InputError: If a rating is off the scale, or an amount is not above 0.
        """
        (user_ids, user), (item_ids, item) = _coded(users), _coded(items)
        value, time = (np.full(len(user), each, np.float64) for each in (values, times))
        if self._blank.kind == "rating":
            self._check_scale(value)
        elif not (np.isfinite(value) & (value > 0)).all():
            raise InputError("An amount is a number above 0.")
        known, context = self._contexts(contexts, time, derive)
        rows = Feedback.of(user, item, value, context, time)
        return self._add(users=user_ids, items=item_ids, feedback=rows, contexts=known)

    def add_choices(
        self,
        members: Sequence[Iterable[object]],
        items: Sequence[object],
        *,
        ratings: ArrayLike = np.nan,
        times: ArrayLike = np.nan,
        contexts: Sequence[Mapping[str, str]] = (),
        derive: bool = True,
    ) -> Self:
        """Add what groups chose, or rated together.

        Args:
            members: Each row's people.
            items: Each row's item.
            ratings: The group's rating, or NaN. A rated row counts as chosen only if it is a like.
            times: Seconds since 1970, or NaN.
            contexts: Each row's context, as dimension to value.
            derive: Whether a row's time gives the day and slot that its context leaves out.

        Returns:
            The builder.

        Raises:
            InputError: A row has no members, or a rating is off the scale.
        """
        names = [sorted(set(map(as_id, group))) for group in members]
        if not all(names):
            raise InputError("A choice needs at least one member.")
        user_ids, (item_ids, item) = Vocabulary.of(n for each in names for n in each), _coded(items)
        rating, time = (np.full(len(item), each, np.float64) for each in (ratings, times))
        self._check_scale(rating[~np.isnan(rating)])
        known, context = self._contexts(contexts, time, derive)
        groups = Groups.of([user_ids.find_all(each).tolist() for each in names], context, time)
        choices = Choices(groups, item, rating, np.isnan(rating) | self._blank.scale.likes(rating))
        return self._add(users=user_ids, items=item_ids, choices=choices, contexts=known)

    def add_groups(self, groups: Mapping[str, Iterable[object]]) -> Self:
        """Name groups, in place of any of the same name.

        Args:
            groups: Name to members. A group with no members is removed.

        Returns:
            The builder.

        Raises:
            InputError: An id is empty.
        """
        named = {as_id(name): _coded(list(members))[0].ids for name, members in groups.items()}
        everyone = Vocabulary.of(member for members in named.values() for member in members)
        return self._add(users=everyone, named_groups=named)

    def remove(self, *, users: Iterable[object] = (), items: Iterable[object] = ()) -> Self:
        """Remove people and items, with all that names them. Choices keep their other members.

        Args:
            users: Their ids. Unknown ones are passed over.
            items: Likewise.

        Returns:
            The builder.
        """
        data = self.build()
        left = (
            Vocabulary(tuple(name for name in known if name not in gone))
            for known, gone in (
                (data.users, {*map(as_id, users)}),
                (data.items, {*map(as_id, items)}),
            )
        )
        self._parts = [reindexed(data, *left)]
        return self

    def remove_feedback(self, users: Sequence[object], items: Sequence[object]) -> Self:
        """Remove people's feedback on items, in every context.

        Args:
            users: Each pair's user.
            items: Each pair's item.

        Returns:
            The builder.
        """
        data = self.build()
        rows = data.feedback
        user, item = data.users.find_all(map(as_id, users)), data.items.find_all(map(as_id, items))
        pairs = (user.astype(np.int64) << 32 | item)[(user >= 0) & (item >= 0)]
        gone = np.isin(rows.user.astype(np.int64) << 32 | rows.item, pairs)
        self._parts = [replace(data, feedback=rows.take(~gone))]
        return self

    def build(self) -> Dataset:
        """Apply the changes so far. The builder can go on from there.

        Returns:
            The data set.
        """
        self._parts = [combined(self._blank, self._parts)]
        return self._parts[0]

    def _add(self, **fields: Any) -> Self:
        return self.add(replace(self._blank, **fields))

    def _check_scale(self, ratings: Floats) -> None:
        low, high = self._blank.scale.low, self._blank.scale.high
        if len(off := ratings[~((low <= ratings) & (ratings <= high))]):
            raise InputError(f"The rating {quoted(as_id(off[0]))} is not from {low:g} to {high:g}.")

    def _contexts(
        self, stated: Sequence[Mapping[str, str]], time: Floats, derive: bool
    ) -> tuple[Contexts, Ints]:
        """The contexts so far with those of some new rows, and each of these rows' codes."""
        rows = [
            tuple((name, calendar.spelled(value, folded(name))) for name, value in row.items())
            for row in stated
        ]
        values: dict[str, list[str]] = {}
        for (name, value), _ in Counter(pair for row in rows for pair in row).most_common():
            if value.strip():
                values.setdefault(name, []).append(value)
        known = combined_contexts([self._blank.contexts, *(part.contexts for part in self._parts)])
        timed = derive and not np.isnan(time).all()
        present = {folded(dimension.name) for dimension in known.dimensions}
        derived = tuple(name for name in calendar.VALUES if timed and name not in present)
        # Only a new day or slot gets the calendar's values, since one may have its own scheme.
        dimensions = (
            Dimension.of(name, each)
            if folded(name) in present
            else calendar.dimension_of(name, each, {})
            for name, said in ({name: list[str]() for name in derived} | values).items()
            for each in [sorted(said, key=partial(value_key, dimension=name))]
        )
        known = combined_contexts([known, Contexts(tuple(dimensions), incidental=derived)])
        encoded = {row: known.encode(dict(row)) for row in set(rows)}
        codes = np.full(len(time), [encoded[row] for row in rows] or 0, np.int64)
        if timed:
            calendar.add_derived(codes, calendar.Times(time), known, calendar.VALUES)
        return known, codes


def _coded(names: Sequence[object]) -> tuple[Vocabulary, Ints]:
    ids = {name: as_id(name) for name in set(names)}
    if "" in ids.values():
        raise InputError("An id cannot be empty.")
    vocabulary = Vocabulary.of(ids.values())
    index = {name: vocabulary.find(text) for name, text in ids.items()}
    return vocabulary, np.array([index[name] for name in names], np.int32)


def _attributes(rows: Sequence[Attributes], index: Ints) -> dict[str, Attribute]:
    """Attributes from one mapping for each entry of `index`. Of two for one id, the last counts."""
    by_owner = dict(zip(index.tolist(), rows, strict=bool(rows)))
    columns: dict[str, dict[int, list[str]]] = {}
    for owner, row in by_owner.items():
        for name, value in row.items():
            cells = value if isinstance(value, list | tuple | set) else [value]
            labels = [as_id(part) for cell in cells if cell is not None for part in _parts(cell)]
            columns.setdefault(folded(name), {})[owner] = list(filter(None, labels))
    owners = range(len(by_owner))
    return {name: Attribute.of(c.get(o, ()) for o in owners) for name, c in columns.items()}


def _parts(cell: object) -> Sequence[object]:
    """As in a file, `a|b` is two values. A web address stays whole."""
    return cell.split("|") if isinstance(cell, str) and "://" not in cell else [cell]


def _undescribed(data: Dataset, items: Vocabulary) -> Dataset:
    """The data without the titles and attributes of these items."""
    found = data.items.positions_of(items)
    if not (found >= 0).any():
        return data
    rows = np.arange(len(data.items))
    rows[found[found >= 0]] = -1
    return replace(
        data,
        titles=tuple(
            title if row >= 0 else None for title, row in zip(data.titles, rows, strict=False)
        ),
        item_attributes={k: attribute_rows(v, rows) for k, v in data.item_attributes.items()},
    )
