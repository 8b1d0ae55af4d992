"""What every call of a model with a ledger stands on: the overlay as it is now."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.ledger.ledger import Ledger
from evenhand.ledger.state import State
from evenhand.ledger.transaction import Transaction
from evenhand.recommender.base import Recommender
from evenhand.recommender.data_match import check_match, sketch_of
from evenhand.recommender.new_items import WithNewItems
from evenhand.recommender.overlay import Overlay
from evenhand.recommender.storage import Saved
from evenhand.scorers.base import Scorer


@dataclass
class _OverlayCache:
    overlay: Overlay | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)
    checked: bool = False
    """Whether the ledger is known to belong with this model's data."""
    linked: bool = False
    """Whether the ledger knows that too."""


@dataclass(frozen=True, eq=False, repr=False)
class WithLedger(Recommender):
    ledger: Ledger = field(kw_only=True)
    link_ledger: bool = field(default=False, kw_only=True)

    @property
    def data(self) -> Dataset:
        """The fitted data with the ledger's people, limits, groups and items, as they are now."""
        return self._overlay().data

    @property
    def scorer(self) -> Scorer:
        """The scorer that answers now. A model that knew next to nothing may have got another."""
        scorer = self._overlay().base.preferences.scorer
        return scorer.fitted if isinstance(scorer, WithNewItems) else scorer

    def __repr__(self) -> str:
        fitted = self.preferences.scorer
        return f"Model({fitted.spec} on {fitted.data!r}) with {self.ledger!r}"

    def _saved(self) -> Saved:
        return super()._saved()._replace(scorer=self.preferences.scorer)

    def _overlay(self) -> Overlay:
        """Ask the database whether anything changed, and catch up if so."""
        cache = self._cache
        before, state = cache.overlay, self.ledger.state()
        if before is not None and before.state is state:
            return before
        self._check(state)
        with cache.lock:
            now = cache.overlay
            if now is None or now is before or now.state.revision < state.revision:
                now = Overlay.of(self.preferences, self.origin, self.ledger, state, now)
                cache.overlay = now
            return now

    @contextmanager
    def _writing(self, prepared: Overlay, names: Iterable[str] = ()) -> Iterator[Transaction]:
        self._link()
        with self.ledger.writing(prepared.state, names) as write:
            yield write

    def _check(self, state: State) -> None:
        if self._cache.checked or not state.revision:
            return
        if self.origin.held.ledger == state.head.ledger_id:
            self._cache.linked = True
        elif self.link_ledger:
            self._link()
        else:
            check_match(self.ledger, self.preferences.data, self._sketch)
        self._cache.checked = True

    def _link(self) -> None:
        """Before the first write: leave a sketch of the data, by which the ledger will know it."""
        if not self._cache.linked:
            self.ledger.add_sketch(self._sketch)
            self._cache.linked = True

    @cached_property
    def _sketch(self) -> bytes:
        return sketch_of(self.preferences.data)

    @cached_property
    def _cache(self) -> _OverlayCache:
        return _OverlayCache()
