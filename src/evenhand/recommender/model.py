"""Fit a model, or load one."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.preferences.utilities import Preferences
from evenhand.recommender import storage
from evenhand.recommender.base import Recommender
from evenhand.recommender.origin import Origin
from evenhand.scorers import SCORERS
from evenhand.scorers.base import Scorer
from evenhand.strategies.learned.strategy import restore_weights

if TYPE_CHECKING:
    from evenhand.ledger.ledger import Ledger
    from evenhand.recommender.remembering import Remembering


@dataclass(frozen=True, eq=False, repr=False)
class Model(Recommender):
    """Each person's utilities, learned from a data set. `fit` and `load` make one."""

    def remembering(
        self, ledger: "Ledger | str | os.PathLike[str]", *, link_ledger: bool = False
    ) -> "Remembering":
        """Pair this model with a ledger, so that it takes turns and learns of new ratings.

        Args:
            ledger: A SQLite file's path, a PostgreSQL URL or an open `Ledger`.
            link_ledger: Accept, from now on, a ledger that was written with other data.

        Returns:
            A model that reads and writes the ledger. This one is unchanged.

        Raises:
            InputError: The ledger is not one, or is of a newer format.
        """
        from evenhand.ledger.ledger import Ledger
        from evenhand.recommender.remembering import Remembering

        opened = ledger if isinstance(ledger, Ledger) else Ledger(ledger)
        fitted = self.preferences, self.notices, self.origin
        return Remembering(*fitted, ledger=opened, link_ledger=link_ledger)

    @classmethod
    def _restored(cls, saved: storage.Saved) -> "Model":
        preferences = Preferences.of(saved.scorer)
        restore_weights(preferences, saved.strategies)
        return cls(preferences, saved.notices, saved.origin)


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
    asked = SCORERS.parse(scorer)
    chosen, notices = asked.choose(data, seed)
    origin = Origin("" if chosen is asked else asked.spec, int(seed))
    return Model(Preferences.of(chosen.fit(data, seed)), (*data.notices, *notices), origin)


def load(folder: str | os.PathLike[str]) -> Model:
    """Open a saved model.

    Args:
        folder: What `Model.save` or `evenhand fit` wrote, in this release or an earlier one.

    Returns:
        The model, which answers as it did when it was saved.

    Raises:
        InputError: The folder is no model, is damaged, or is of a newer format.
    """
    return Model._restored(storage.load(folder))
