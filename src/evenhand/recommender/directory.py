"""The calls that add, change and remove items, people, keys and groups."""

from collections.abc import Iterable, Mapping
from typing import Any

from evenhand.core.conditions import MOST_CONDITIONS, check_limits
from evenhand.core.errors import InputError, blaming, did_you_mean, quoted, setting
from evenhand.core.ids import as_id
from evenhand.engine.query import Id, listed_ids
from evenhand.ledger.errors import NotFoundError
from evenhand.ledger.limits import LONGEST_VALUE, MOST_ITEMS, MOST_MEMBERS
from evenhand.ledger.records import ItemDict, PersonDict, check_storable, is_plain
from evenhand.recommender.item_input import checked_item, fitted_item
from evenhand.recommender.overlay import Overlay
from evenhand.recommender.personal_data import PersonExport, export_of
from evenhand.recommender.with_ledger import WithLedger


class Directory(WithLedger):
    """Each change counts in the very next answer of every model that shares the ledger."""

    def put_item(
        self, item: Id, title: str | None = None, attributes: Mapping[str, Any] | None = None
    ) -> bool:
        """Add an item, or replace its title and all its attributes.

        Args:
            item: Its id.
            title: What people call it.
            attributes: Each name with a text, a number or a list of them.

        Returns:
            Whether it is new.

        Raises:
            InputError: Something is of the wrong type, or too long.
        """
        return self.put_items({item: {"title": title, "attributes": attributes}}) == 1

    def put_items(self, items: Mapping[Any, Mapping[str, Any]]) -> int:
        """Add or replace up to 10,000 items, all or none of them.

        Args:
            items: Each id with its `title` and `attributes`, as for `put_item`.

        Returns:
            How many are new.

        Raises:
            InputError: Something is of the wrong type, or too long.
        """
        if not 0 < len(items) <= MOST_ITEMS:
            raise InputError(f"Give from 1 to {MOST_ITEMS:,} items at a time.", "items")
        checked = {}
        for name, parts in zip(listed_ids(items), items.values(), strict=True):
            if not isinstance(parts, Mapping) or parts.keys() - {"title", "attributes"}:
                raise InputError(f"Describe {quoted(name)} by its title and attributes.", "items")
            checked[name] = checked_item(name, parts.get("title"), parts.get("attributes"))
        now = self._overlay()
        with self._writing(now) as write:
            write.put_items(checked)
        return sum(name not in now.data.items for name in checked)

    def item(self, item: Id) -> ItemDict:
        """Describe an item.

        Args:
            item: Its id.

        Returns:
            Its `item`, `title` and `attributes`.

        Raises:
            NotFoundError: There is no such item.
        """
        return _described(self._overlay(), as_id(item))

    def describe_items(self, items: Iterable[Id]) -> list[ItemDict]:
        """Describe several items, as `item` does.

        Args:
            items: Their ids.

        Returns:
            One description each, in that order. An item that is gone has only its id.
        """
        now = self._overlay()
        return [
            _described(now, name)
            if name in now.data.items
            else {"item": name, "title": None, "attributes": {}}
            for name in listed_ids(items)
        ]

    def remove_item(self, item: Id) -> ItemDict:
        """Take an item out of every answer. If it is put back, its feedback counts again.

        Args:
            item: Its id.

        Returns:
            The item as it was.

        Raises:
            NotFoundError: There is no such item.
        """
        now = self._overlay()
        described = _described(now, as_id(item))
        with self._writing(now) as write:
            write.put_items({described["item"]: None})
        return described

    def put_person(self, user: Id, limits: Iterable[str] | str | None = None) -> bool:
        """Add a person, or set their standing limits.

        Args:
            user: Their id.
            limits: Conditions that hold whenever they are in the group, such as
                `genres!=Horror`. They replace any earlier ones; None changes nothing.

        Returns:
            Whether the person is new.

        Raises:
            InputError: A limit is no condition, or the id cannot be stored.
        """
        now = self._overlay()
        name, texts = new_or_known(now, user), None
        if limits is not None:
            texts = listed_ids(limits)
            fits = all(len(text) <= LONGEST_VALUE and is_plain(text) for text in texts)
            if len(texts) > MOST_CONDITIONS or not fits:
                raise InputError(
                    f"{setting('limits')} holds at most {MOST_CONDITIONS} conditions, each of at "
                    f"most {LONGEST_VALUE:,} characters of plain text."
                )
            with blaming("limits"):
                texts = check_limits(now.data, texts)
        with self._writing(now, [name]) as write:
            write.put_person(name, texts)
        return name not in now.users

    def person(self, user: Id) -> PersonDict:
        """Look a person up.

        Args:
            user: Their id.

        Returns:
            Their `user` and `limits`.

        Raises:
            NotFoundError: There is no such person.
        """
        now = self._overlay()
        name = known_person(now, user)
        return {"user": name, "limits": list(now.data.limits.get(name, ()))}

    def export_person(self, user: Id) -> PersonExport:
        """Gather everything that the model and the ledger hold about a person.

        Args:
            user: Their id.

        Returns:
            Plain values, fitted rows included. They name nobody else.

        Raises:
            NotFoundError: There is no such person.
        """
        now = self._overlay()
        return export_of(now, known_person(now, user))

    def erase(self, member: Id) -> dict[str, int]:
        """Remove a person from the ledger, every later answer and every later refit, for good.

        Args:
            member: Their id.

        Returns:
            How many `choices` they were taken out of, and how many `ratings` were deleted.

        Raises:
            NotFoundError: Nobody has, or had, this id.
        """
        name, now = as_id(member), self._overlay()
        if not (name in now.users or name in now.state.erased or self.ledger.holds(name)):
            raise NotFoundError(f"Neither {now.data.name} nor the ledger has {quoted(name)}.")
        removed = self.ledger.erase(name)
        self._cache.overlay = None
        return removed

    def add_key(self, user: Id) -> str:
        """Make a personal key for the service. Only its hash is stored.

        Args:
            user: Whose it is.

        Returns:
            The key, which cannot be shown again.

        Raises:
            NotFoundError: There is no such person.
            InputError: They already hold 100.
        """
        now = self._overlay()
        name = known_person(now, user)
        with self._writing(now, [name]) as write:
            return write.add_key(name)

    def revoke_keys(self, user: Id) -> int:
        """Revoke all of a person's keys.

        Args:
            user: Their id.

        Returns:
            How many there were.

        Raises:
            NotFoundError: There is no such person.
        """
        now = self._overlay()
        name = known_person(now, user)
        with self._writing(now) as write:
            return write.revoke_keys(name)

    def put_group(self, group: Id, members: Iterable[Id]) -> bool:
        """Name a group, or replace its members.

        Args:
            group: Its id.
            members: From 1 to 1,000 known people.

        Returns:
            Whether the group is new.

        Raises:
            InputError: A member is unknown.
        """
        now, name, people = self._overlay(), as_id(group), sorted(set(listed_ids(members)))
        if not 0 < len(people) <= MOST_MEMBERS:
            raise InputError(f"A group has from 1 to {MOST_MEMBERS:,} members.", "members")
        for stranger in (person for person in people if person not in now.users):
            near = did_you_mean(stranger, now.data.members)
            raise InputError(f"There is no user {quoted(stranger)} to join it.{near}", "members")
        check_storable(name, *people)
        with self._writing(now, people) as write:
            write.put_group(name, people)
        return name not in now.data.named_groups

    def group(self, name: str) -> tuple[str, ...]:
        """Look up a group that the data or the ledger names.

        Args:
            name: The group's id.

        Returns:
            Its members' ids.

        Raises:
            NotFoundError: There is no such group.
        """
        try:
            return super().group(as_id(name))
        except InputError as error:
            raise NotFoundError(str(error), error.setting) from None

    def remove_group(self, group: Id) -> tuple[str, ...]:
        """Remove a group's name. Its members, and what they chose, stay.

        Args:
            group: Its id.

        Returns:
            The members that it had.

        Raises:
            NotFoundError: There is no such group.
        """
        members = self.group(name := as_id(group))
        with self._writing(self._overlay()) as write:
            write.put_group(name, None)
        return members


def known_person(now: Overlay, user: Id) -> str:
    """The message suggests nobody, since a caller may be allowed to see only themselves."""
    if (name := as_id(user)) not in now.users:
        raise NotFoundError(f"{now.data.name} has no user {quoted(name)}.")
    return name


def new_or_known(now: Overlay, user: Id) -> str:
    check_storable(name := as_id(user))
    if "|" in name and name not in now.users:
        raise InputError(f"A new person's id cannot hold a |, as {quoted(name)} does.")
    return name


def _described(now: Overlay, name: str) -> ItemDict:
    if (item := now.data.items.find(name)) < 0:
        raise NotFoundError(f"{now.data.name} has no item {quoted(name)}.")
    return now.state.items.get(name) or fitted_item(now.data, item)
