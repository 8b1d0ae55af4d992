"""Ask a fitted model what a group should choose."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.engine.case import Case
from evenhand.engine.notices import notices_of
from evenhand.engine.query import GROUP_FIELDS, Id, Query, takes_query
from evenhand.engine.resolve import resolve
from evenhand.preferences.utilities import Preferences
from evenhand.recommender import storage
from evenhand.recommender.decision import Decision
from evenhand.recommender.origin import Origin
from evenhand.scorers.base import Scorer
from evenhand.strategies.learned.strategy import saved_weights
from evenhand.strategies.sequential import Past

if TYPE_CHECKING:
    from evenhand.recommender.room import Room


@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    """What a fitted model can do, with a ledger (`Remembering`) or without (`Model`).

    Attributes:
        notices: What reading and fitting assumed, merged, skipped or chose.
        origin: The scorer as asked for, the seed, and which entries of a ledger it was fitted on.
    """

    preferences: Preferences
    notices: tuple[str, ...] = ()
    origin: Origin = field(default_factory=Origin)

    @property
    def data(self) -> Dataset:
        """The data set that the model answers from."""
        return self.preferences.data

    @property
    def scorer(self) -> Scorer:
        """The fitted scorer. Where `auto` was asked for, it is the one that `auto` chose."""
        return self.preferences.scorer

    @takes_query()
    def recommend(self, members: Iterable[Id], **query: Any) -> Decision:
        """Choose a list for one group. Nothing is written.

        Args:
            members: Who decides. A repeated member counts once.
            {query}

        Returns:
            The list, with each member's utilities, a reason for each item and any notices.

        Raises:
            InputError: A member, a context or a setting is unknown or wrong.

        Examples:
            >>> import evenhand as eh
            >>> model = eh.fit(eh.sample())
            >>> pick = model.recommend(["ana", "bo"], context={"day": "saturday"}, k=3)
            >>> len(pick.items), pick.context
            (3, {'day': 'saturday'})
        """
        return self.decide(Query(members, **query))

    def decide(self, query: Query) -> Decision:
        """Answer a query. `recommend` is this call with the query's fields as keywords.

        Args:
            query: The question.

        Returns:
            The list, with each member's utilities, a reason for each item and any notices.

        Raises:
            InputError: A member, a context or a setting is unknown or wrong.
        """
        case, notices, _ = self.seat(query)
        return Decision(case, [*notices, *notices_of(case, query.k)])

    def seat(self, query: Query) -> tuple[Case, list[str], Past | None]:
        """Put a query in the engine's terms, without deciding. A room starts from this.

        Args:
            query: The question.

        Returns:
            The case, notices on how it was understood, and the members' past if there is a ledger.

        Raises:
            InputError: A member, a context or a setting is unknown or wrong.
        """
        return (*resolve(self.preferences, query), None)

    @takes_query(*GROUP_FIELDS, "k")
    def room(
        self, *, questions: int = 10, vetoes: int | None = None, seed: int = 0, **query: Any
    ) -> "Room":
        """Open a room over this model's items, in which members are asked before the pick.

        Args:
            questions: The most that one member is asked.
            vetoes: How many options each member may veto. By default, a few.
            seed: The same answers and seed give the same questions.
            {query}

        Returns:
            An empty room. Someone whom the model knows brings their history and limits to it.

        Raises:
            InputError: A setting is wrong.

        Examples:
            >>> import evenhand as eh
            >>> room = eh.fit(eh.sample()).room(where="genre=films", questions=3)
            >>> room.join("ana")
            >>> room.answer("ana", room.question("ana"), 5)
            >>> len(room.decide().items)
            1
        """
        from evenhand.recommender.room import Room  # Most commands start sooner without it.

        return Room(model=self, questions=questions, vetoes=vetoes, seed=seed, **query)

    def group(self, name: str) -> tuple[str, ...]:
        """Look up a group that the data names.

        Args:
            name: The group's id.

        Returns:
            Its members' ids.

        Raises:
            InputError: There is no such group.
        """
        if name not in self.data.named_groups:
            near = did_you_mean(name, self.data.named_groups)
            raise InputError(f"{self.data.name} has no group {quoted(name)}.{near}", "group")
        return self.data.named_groups[name]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model, replacing an earlier one whole or not at all.

        Where the data has group choices, the strategy `learned` is trained first and saved too.

        Args:
            folder: A new or empty folder, or one that holds a model.

        Raises:
            InputError: The folder holds something else.
        """
        storage.save(folder, self._saved())

    def _saved(self) -> storage.Saved:
        return storage.Saved(
            self.scorer, self.notices, self.origin, saved_weights(self.preferences)
        )

    def __repr__(self) -> str:
        return f"Model({self.scorer.spec} on {self.data!r})"
