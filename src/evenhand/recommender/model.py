"""A fitted model: ask it what a group should choose."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from evenhand.core.calendar import Moment
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.engine.notices import notices_of
from evenhand.engine.resolve import DEFAULT_K, Guests, Id, Settings, ask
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
    preferences: Preferences
    notices: tuple[str, ...] = ()
    """What reading and fitting assumed, merged, skipped or chose."""

    @property
    def data(self) -> Dataset:
        return self.preferences.data

    @property
    def scorer(self) -> Scorer:
        return self.preferences.scorer

    def recommend(
        self,
        members: Iterable[Id],
        *,
        context: Mapping[str, str] | None = None,
        at: Moment | None = None,
        guests: Guests | None = None,
        weights: Mapping[Any, float] | None = None,
        **settings: Unpack[Settings],
    ) -> Decision:
        """Choose a list for one group.

        `guests` are names, or names with a few ratings each. `settings` are `k`, `strategy`,
        `fill`, `backoff`, `seen`, `only` and `veto`.
        """
        case, notices = ask(
            self.preferences,
            members,
            context=context,
            at=at,
            guests=guests,
            weights=weights,
            **settings,
        )
        return Decision(case, [*notices, *notices_of(case, settings.get("k", DEFAULT_K))])

    def group(self, name: str) -> tuple[str, ...]:
        """The members of a group that the data names."""
        if name not in self.data.named_groups:
            near = did_you_mean(name, self.data.named_groups)
            raise InputError(f"{self.data.name} has no group {quoted(name)}.{near}")
        return self.data.named_groups[name]

    def remembering(self, ledger: "Ledger | str | os.PathLike[str]") -> "Remembering":
        """This model with a ledger: a SQLite file's path, a PostgreSQL URL or a `Ledger`."""
        from evenhand.ledger.ledger import Ledger
        from evenhand.recommender.remembering import Remembering

        opened = ledger if isinstance(ledger, Ledger) else Ledger(ledger)
        return Remembering(self.preferences, self.notices, ledger=opened)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model, replacing an earlier one whole or not at all."""
        storage.write(folder, self.scorer, self.notices)

    def __repr__(self) -> str:
        return f"Model({self.scorer.spec} on {self.data!r})"


def fit(data: Dataset, scorer: str | Scorer = "auto", seed: int = 0) -> Model:
    """Learn each person's utilities."""
    if not isinstance(data, Dataset):
        raise InputError("fit takes a data set. Read the file or frame first: fit(read(...)).")
    chosen, notices = SCORERS.parse(scorer).choose(data)
    return Model(Preferences.of(chosen.fit(data, seed)), (*data.notices, *notices))


def load(folder: str | os.PathLike[str]) -> Model:
    """Open a model that `Model.save` or `evenhand fit` wrote."""
    scorer, notices = storage.read(folder)
    return Model(Preferences.of(scorer), notices)
