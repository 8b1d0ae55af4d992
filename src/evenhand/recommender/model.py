"""A fitted model: ask it what a group should choose."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.engine.notices import notices_of
from evenhand.engine.query import Id, Query, takes_query
from evenhand.engine.resolve import resolve
from evenhand.preferences.utilities import Preferences
from evenhand.recommender import storage
from evenhand.recommender.decision import Decision
from evenhand.scorers import SCORERS
from evenhand.scorers.base import Scorer

if TYPE_CHECKING:
    from evenhand.ledger.ledger import Ledger
    from evenhand.recommender.remembering import Remembering


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Each person's utilities, learned from a data set. `fit` and `load` make one.

    Attributes:
        notices: What reading and fitting assumed, merged, skipped or chose.
    """

    preferences: Preferences
    notices: tuple[str, ...] = ()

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
        case, notices = resolve(self.preferences, query)
        return Decision(case, [*notices, *notices_of(case, query.k)])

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

    def remembering(self, ledger: "Ledger | str | os.PathLike[str]") -> "Remembering":
        """Pair this model with a ledger, so that it takes turns and learns of new ratings.

        Args:
            ledger: A SQLite file's path, a PostgreSQL URL or an open `Ledger`.

        Returns:
            A model that reads and writes the ledger. This one is unchanged.

        Raises:
            InputError: The ledger is not one, or is of a newer format.
        """
        from evenhand.ledger.ledger import Ledger
        from evenhand.recommender.remembering import Remembering

        opened = ledger if isinstance(ledger, Ledger) else Ledger(ledger)
        return Remembering(self.preferences, self.notices, ledger=opened)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model, replacing an earlier one whole or not at all.

        Args:
            folder: A new or empty folder, or one that holds a model.

        Raises:
            InputError: The folder holds something else.
        """
        storage.write(folder, self.scorer, self.notices)

    def __repr__(self) -> str:
        return f"Model({self.scorer.spec} on {self.data!r})"


def fit(data: Dataset, scorer: str | Scorer = "auto", seed: int = 0) -> Model:
    """Learn each person's utilities.

    Args:
        data: What `read` returned.
        scorer: A scorer, or its name with options, as in `svd:factors=50`.
        seed: Seeds all chance, so that the same data gives the same model.

    Returns:
        The fitted model. Its `notices` say what was assumed or chosen.

    Raises:
        InputError: The scorer is unknown, does not suit the data, or would not fit in memory.

    Examples:
        >>> import evenhand as eh
        >>> eh.fit(eh.sample(), "shares").scorer.name
        'shares'
    """
    if not isinstance(data, Dataset):
        raise InputError("fit takes a data set. Read the file or frame first: fit(read(...)).")
    chosen, notices = SCORERS.parse(scorer).choose(data)
    return Model(Preferences.of(chosen.fit(data, seed)), (*data.notices, *notices))


def load(folder: str | os.PathLike[str]) -> Model:
    """Open a saved model.

    Args:
        folder: What `Model.save` or `evenhand fit` wrote, in this release or an earlier one.

    Returns:
        The model, which answers as it did when it was saved.

    Raises:
        InputError: The folder is no model, is damaged, or is of a newer format.
    """
    scorer, notices = storage.read(folder)
    return Model(Preferences.of(scorer), notices)
