"""Fit a model on its data and everything in a ledger."""

import os
from dataclasses import dataclass, field, replace

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.core.lazy import cached_property
from evenhand.ledger.ledger import Ledger
from evenhand.ledger.records import Erased
from evenhand.preferences.utilities import Preferences
from evenhand.recommender import fair_mf_refit, storage
from evenhand.recommender.base import Recommender
from evenhand.recommender.data_match import check_match, sketch_of
from evenhand.recommender.ledger_data import with_ledger, without_choices, without_erased
from evenhand.recommender.model import Model, fit
from evenhand.recommender.origin import Held, Origin
from evenhand.scorers import SCORERS
from evenhand.scorers.base import Scorer
from evenhand.scorers.fair_mf import FairMf


@dataclass(frozen=True, eq=False)
class RefitSource:
    """What every refit starts from: data without a ledger's choices, a scorer and a seed."""

    data: Dataset
    scorer: Scorer
    seed: int
    held: Held = field(default_factory=Held)
    kept: FairMf | None = None
    """The fitted scorer, if it cannot be trained again and is carried over instead."""

    @classmethod
    def of(
        cls, source: Dataset | Recommender, scorer: str | Scorer | None, seed: int | None
    ) -> "RefitSource":
        if isinstance(source, Dataset):
            return cls(source, SCORERS.parse(scorer or "auto"), seed or 0)
        if not isinstance(source, Recommender):
            raise InputError("A refit starts from a data set or a model. Read the file first.")
        origin, fitted = source.origin, source.preferences.scorer
        unfitted = SCORERS.parse(scorer or origin.scorer or replace(fitted))
        kept = fair_mf_refit.without_attribute(fitted) if unfitted.spec == fitted.spec else None
        return cls(fitted.data, unfitted, origin.seed if seed is None else seed, origin.held, kept)

    @cached_property
    def digest(self) -> str:
        """The same for the same rows, whatever the files are called."""
        rows = replace(self.data, name="", notices=(), spelling={})
        return storage.digest(rows, self.scorer.spec, self.seed)

    def link(self, ledger: Ledger, trusted: bool) -> None:
        """Refuse a ledger of other data, unless it is `trusted`, and let it know this data."""
        if self.held.ledger != ledger.state().head.ledger_id:
            sketch = sketch_of(self.data)
            if not trusted:
                check_match(ledger, self.data, sketch)
            ledger.add_sketch(sketch)

    def without(self, erased: Erased, ledger_id: str) -> "RefitSource":
        """The same source for this ledger, holding nothing of those whom it has erased."""
        held = self.held if self.held.ledger == ledger_id else Held()
        data = without_choices(self.data, held.choices > 0)
        data = without_erased(data, erased.other_than(held.erasures))
        kept = self.kept and fair_mf_refit.carried_over(self.kept, data)
        return replace(self, data=data, held=Held(ledger_id, erasures=erased.tags), kept=kept)

    def fit(self, ledger: Ledger) -> Model:
        contents = ledger.contents()
        source = self.without(contents.state.erased, contents.state.head.ledger_id)
        data, held = with_ledger(source.data, contents)
        if source.kept is not None:
            raters = {entry.member for entry in contents.ratings}
            preferences = Preferences.of(fair_mf_refit.carried_over(source.kept, data, raters))
            notices = *data.notices, fair_mf_refit.NOTICE
            return Model(preferences, notices, Origin("", self.seed, held))
        model = fit_so_far(data, self.scorer, self.seed)
        return replace(model, origin=replace(model.origin, held=held))


def refit(
    source: Dataset | Recommender,
    ledger: Ledger | str | os.PathLike[str],
    scorer: str | Scorer | None = None,
    seed: int | None = None,
    *,
    link_ledger: bool = False,
) -> Model:
    """Fit on the data and everything in a ledger, as if the data's files held it all.

    The model knows which entries it holds, so each counts once when it is used with the ledger.

    Args:
        source: What `read` returned, or a model, whose data is used.
        ledger: A SQLite file's path, a PostgreSQL URL or an open `Ledger`.
        scorer: As for `fit`. By default `auto`, or what the model was asked for.
        seed: As for `fit`. By default 0, or the model's.
        link_ledger: Accept a ledger that was written with other data.

    Returns:
        The new model. People whom the ledger has erased are not in it.

    Raises:
        InputError: The ledger does not exist or belongs with other data, or `fit` refuses.

    Examples:
        >>> import evenhand as eh, tempfile
        >>> with tempfile.TemporaryDirectory() as folder, eh.Ledger(f"{folder}/home.db") as ledger:
        ...     _ = eh.fit(eh.sample()).remembering(ledger).rate("noor", {"Cup Final": 90})
        ...     "noor" in eh.refit(eh.sample(), ledger).data.users
        True
    """
    if not isinstance(ledger, Ledger):
        with Ledger(ledger) as opened:
            return refit(source, opened, scorer, seed, link_ledger=link_ledger)
    start = RefitSource.of(source, scorer, seed)
    if not ledger.database.exists():
        raise InputError(f"{ledger.database.name} does not exist.", "ledger")
    start.link(ledger, link_ledger)
    return start.fit(ledger)


def fit_so_far(data: Dataset, scorer: Scorer, seed: int) -> Model:
    """As `fit`. But with no feedback there is nothing to learn, and some scorers would refuse."""
    if len(data.feedback):
        return fit(data, scorer, seed)
    model = fit(data, "auto", seed)
    return replace(model, notices=data.notices, origin=replace(model.origin, scorer=scorer.spec))
