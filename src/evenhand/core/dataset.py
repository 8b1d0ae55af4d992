"""Everything that was read, coded as arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, offsets_of
from evenhand.core.availability import Availability
from evenhand.core.contexts import Contexts
from evenhand.core.feedback import Feedback, Kind, Scale
from evenhand.core.groups import Groups
from evenhand.core.ids import COMMUNITY, Vocabulary
from evenhand.core.lazy import cached_property
from evenhand.core.titles import has_year, natural

if TYPE_CHECKING:
    from evenhand.core.matching import TitleIndex


@dataclass(frozen=True, eq=False)
class Attribute:
    """Zero or more labels for each user or item. No label means that the value is missing."""

    labels: Vocabulary
    offsets: Ints
    codes: Ints

    @classmethod
    def of(cls, rows: Iterable[Iterable[str]]) -> "Attribute":
        distinct = [sorted(set(row)) for row in rows]
        labels = Vocabulary.of(label for row in distinct for label in row)
        codes = labels.find_all(label for row in distinct for label in row)
        return cls(labels, offsets_of([len(row) for row in distinct]), codes)

    def __getitem__(self, row: int | np.integer) -> list[str]:
        return [self.labels[code] for code in self.codes[self.offsets[row] : self.offsets[row + 1]]]


@dataclass(frozen=True, eq=False)
class Choices:
    """The log of what groups chose, or rated together."""

    groups: Groups = field(default_factory=lambda: Groups.of([]))
    item: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    rating: Floats = field(default_factory=lambda: np.empty(0))
    """NaN where the row has no rating."""
    chosen: Bools = field(default_factory=lambda: np.empty(0, np.bool_))
    """Only liked rows count as chosen."""

    def __len__(self) -> int:
        return len(self.item)

    def take(self, rows: Ints) -> "Choices":
        return Choices(
            self.groups.take(rows), self.item[rows], self.rating[rows], self.chosen[rows]
        )


@dataclass(frozen=True, eq=False)
class Opinions:
    """One row per mention of an item's feature, with its sentiment from -1 to 1."""

    features: Vocabulary
    user: Ints
    item: Ints
    feature: Ints
    sentiment: Floats


@dataclass(frozen=True, eq=False)
class Marks:
    """Pairs of a user and an item, sorted by user and then item, each once."""

    user: Ints
    item: Ints


@dataclass(frozen=True, eq=False)
class ExternalScores:
    """Another model's scores, sorted by user and then item, one for a pair at most."""

    user: Ints
    item: Ints
    score: Floats


@dataclass(frozen=True, eq=False)
class ExternalVectors:
    """Another model's vectors, a row for each user and item. One that it lacks is all 0."""

    users: Floats
    items: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Feedback and all that belongs with it, as arrays of indices into `users` and `items`.

    Make one with `read` or `DatasetBuilder`. It never changes.

    Examples:
        >>> import evenhand as eh
        >>> data = eh.sample(users=20, items=5)
        >>> data.kind, len(data.users), "ana" in data.users
        ('amount', 20, True)
    """

    users: Vocabulary
    items: Vocabulary
    feedback: Feedback
    kind: Kind = "rating"
    scale: Scale = field(default_factory=lambda: Scale(0, 1))
    """The scale of ratings. It has no meaning for amounts and counts."""
    contexts: Contexts = field(default_factory=Contexts)
    choices: Choices = field(default_factory=Choices)
    named_groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    titles: tuple[str | None, ...] = ()
    """One for each item, or none at all."""
    user_attributes: Mapping[str, Attribute] = field(default_factory=dict)
    item_attributes: Mapping[str, Attribute] = field(default_factory=dict)
    tags: Attribute | None = None
    availability: Availability | None = None
    opinions: Opinions | None = None
    name: str = "the data"
    """What messages call this data set: a file or folder name, never a full path."""
    generated: bool = False
    notices: tuple[str, ...] = ()
    """What the reader assumed, merged or skipped."""
    spelling: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """What the reader was told of the files' headers, dates and numbers."""
    limits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """User id to the conditions, as text, that hold whenever that person is in a group."""
    seen: Marks | None = None
    """Watched, read or played but not rated: never offered as new, and no evidence of taste."""
    wishes: Marks | None = None
    """On a watchlist, and so not yet seen."""
    item_keys: Attribute | None = None
    """Each item's ids in other catalogues and its other titles, such as "imdb:tt0133093"."""
    includes_together: bool | None = None
    """Whether people's own feedback includes what they chose together. None if nobody said."""
    reactions: bool = False
    """Whether feedback tells what people have tried, as a film diary or a log of likes does.

    It is then neither a survey of options nor a log of habits, however small and full it is.
    """
    tag_times: Floats | None = None
    """For each of `tags.codes`, when the item first got that tag. NaN if that is not known."""
    external: ExternalScores | ExternalVectors | None = None
    """Another model's output, which the scorer `external` uses in place of learning."""

    @cached_property
    def is_member(self) -> Bools:
        """For each user, whether they can be in a group, unlike the people of a community."""
        return np.array([not user.startswith(COMMUNITY) for user in self.users], np.bool_)

    @cached_property
    def members(self) -> Vocabulary:
        """The users who can be in a group."""
        if self.is_member.all():
            return self.users
        return Vocabulary(tuple(compress(self.users, self.is_member)))

    @cached_property
    def user_offsets(self) -> Ints:
        """User u's feedback is rows `user_offsets[u]` to `user_offsets[u + 1]`."""
        users = np.arange(len(self.users) + 1, dtype=self.feedback.user.dtype)
        return self.feedback.user.searchsorted(users)

    def likes(self, values: Floats) -> Bools:
        """Which feedback values are likes: the top quarter of the scale, or any amount.

        Args:
            values: Ratings, amounts or counts.

        Returns:
            A mask of the same length.
        """
        return self.scale.likes(values) if self.kind == "rating" else np.ones(len(values), np.bool_)

    def available(self, times: Floats) -> Bools:
        """What can be chosen at each time.

        Args:
            times: Seconds since 1970. NaN allows everything.

        Returns:
            A new mask of times x items.
        """
        if self.availability is None:
            return np.ones((len(times), len(self.items)), dtype=np.bool_)
        return self.availability.at(times, len(self.items))

    def find_item(self, name: str) -> int:
        """Look an item up.

        Args:
            name: An id, or else a title that only one item has, however it is spelled.

        Returns:
            The item's index, or -1.
        """
        item = self.items.find(name)
        if item < 0:
            item = self._by_name.get(name.casefold(), -1)
        return item if item >= 0 or self._title_index is None else self._title_index.find(name)

    @cached_property
    def _title_index(self) -> "TitleIndex | None":
        # An id is a title only if it ends with a year: "A-1" must not find "a1".
        named = zip_longest(self.items, self.titles)
        titles = [title or (item if has_year(item) else None) for item, title in named]
        if not any(titles):
            return None
        from evenhand.core.matching import TitleIndex  # Polars is slow to import.

        return TitleIndex.of(self, titles)

    @cached_property
    def _by_name(self) -> dict[str, int]:
        by_id, by_title = dict[str, int](), dict[str, int]()
        for items, names in ((by_id, self.items), (by_title, self.titles)):
            for item, name in enumerate(names):
                if name:
                    items[name.casefold()] = -1 if name.casefold() in items else item
        return by_id | by_title

    def title(self, item: int | np.integer) -> str | None:
        """An item's title.

        Args:
            item: An index into `items`.

        Returns:
            The title, or None if it has none.
        """
        title = self.titles[item] if self.titles else None
        return title and natural(title)

    def label(self, item: int | np.integer) -> str:
        """What a sentence calls an item.

        Args:
            item: An index into `items`.

        Returns:
            Its title, or else its id.
        """
        return self.title(item) or self.items[item]

    def __repr__(self) -> str:
        return (
            f"Dataset({self.name}: {len(self.users):,} users, {len(self.items):,} items, "
            f"{len(self.feedback):,} {self.kind}s, {len(self.choices):,} group choices)"
        )
