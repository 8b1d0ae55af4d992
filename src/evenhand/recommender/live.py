"""A model that keeps itself fresh: refitted in the background, and swapped in whole."""

import logging
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

from typing_extensions import TypedDict

from evenhand.core.builder import DatasetBuilder
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.core.reindexing import attribute_rows
from evenhand.ledger.errors import LedgerUnavailableError
from evenhand.ledger.ledger import Ledger
from evenhand.ledger.records import written_time
from evenhand.ledger.refits import LEASE_SECONDS, RefitRow, Refits
from evenhand.recommender import storage
from evenhand.recommender.base import Recommender
from evenhand.recommender.model import Model
from evenhand.recommender.refit_process import RefitJob, RefitProcess
from evenhand.recommender.refitting import RefitSource, fit_so_far
from evenhand.recommender.remembering import Remembering
from evenhand.scorers.base import Scorer

_log = logging.getLogger("evenhand")


@dataclass(frozen=True)
class RefitPolicy:
    """When enough has changed for a refit. A request or an erasure always starts one.

    Attributes:
        entries: At least this many ratings, choices and item changes since the last fit,
        share: and at least this share of the fitted rows,
        pause: and at least this many seconds since the last refit ended or the start.
        age: Or else any change at all, after this many seconds.
    """

    entries: int = 20
    share: float = 0.05
    pause: float = 30.0
    age: float = 3600.0


class RefitStatus(TypedDict):
    """`version` rises with each swap, and `pending` counts the entries since that fit.

    `failures` counts every failed refit, and `error` says why the last one failed, if it did.
    """

    version: int
    refitting: bool
    pending: int
    failures: int
    error: str | None
    fitted_at: str | None


class _Serving(NamedTuple):
    model: Remembering
    version: int
    fitted_at: float | None = None


class LiveModel:
    """A model with a ledger that refits itself, and shares each refit with other replicas.

    Args:
        source: What every refit starts from: a data set, a model, or None for nothing, with
            ratings from 1 to 5. A data set is fitted now only if the ledger has no refit of it.
        ledger: A SQLite file's path, a PostgreSQL URL or an open `Ledger`. It is created.
        scorer: As for `fit`. By default `auto`, or what the model was asked for.
        seed: As for `fit`.
        link_ledger: Accept a ledger that was written with other data.
        policy: When enough has changed for a refit.

    Attributes:
        ledger: The `Ledger`.
        created: Whether the ledger is new.

    Raises:
        InputError: The ledger belongs with other data, or `fit` refuses.

    Examples:
        >>> import evenhand as eh, tempfile
        >>> with tempfile.TemporaryDirectory() as temp, eh.LiveModel(None, f"{temp}/db") as live:
        ...     _ = live.current.put_items({"Pizza": {}, "Sushi": {}})
        ...     _ = live.current.rate("ana", {"Pizza": 2, "Sushi": 5})
        ...     live.current.recommend(["ana"], k=1).items[0].item
        'Sushi'
    """

    POLL_SECONDS = 0.5

    def __init__(
        self,
        source: Dataset | Recommender | None,
        ledger: Ledger | str | os.PathLike[str],
        scorer: str | Scorer | None = None,
        seed: int | None = None,
        link_ledger: bool = False,
        *,
        policy: RefitPolicy | None = None,
    ) -> None:
        start = DatasetBuilder(name="the service").build() if source is None else source
        self._source = RefitSource.of(start, scorer, seed)
        self._digest, self._policy = self._source.digest, policy or RefitPolicy()
        self.ledger = ledger if isinstance(ledger, Ledger) else Ledger(ledger)
        self.created = not self.ledger.database.exists()
        self.ledger.database.create()
        self._source.link(self.ledger, link_ledger)
        self._refits, self._started = Refits(self.ledger.database), time.time()
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None
        self._unreadable: tuple[str | None, str | None] = None, None
        self._sign_of_life = 0.0, 0.0
        """The last heartbeat that was seen, and when."""
        self._purged = 0
        """The last erasure that the source has been cleared of."""
        self._purge()
        row = self._refits.row()
        self._serving = self._stored(row) or _Serving(self._first(start), row.version)

    @property
    def current(self) -> Remembering:
        """The model that serves. Any version counts every write, so keep it for a whole request."""
        return self._serving.model

    @property
    def notices(self) -> tuple[str, ...]:
        """What reading and fitting assumed, merged, skipped or chose."""
        return self.current.notices

    def start(self) -> None:
        """Start the thread that begins refits, and swaps in those of any replica."""
        if self._thread is None:
            self._stopping.clear()
            self._thread = threading.Thread(target=self._run, name="evenhand-refits", daemon=True)
            self._thread.start()

    def close(self) -> None:
        """Stop the thread and any refit of its own, and close the ledger."""
        self._stopping.set()
        self._wake.set()
        if self._thread is not None:
            self._thread.join()
            self._thread = None
        self.ledger.close()

    def request_refit(self) -> None:
        """Ask for a refit of everything written so far. It returns at once."""
        self._refits.request()
        self._wake.set()

    def status(self) -> RefitStatus:
        """See how fresh the model is.

        Returns:
            Its `version`, whether a refit is wanted or under way, and how the last one went.
        """
        row, serving = self._refits.row(), self._serving
        refitting = self._is_new(row, serving) or self._is_due(row, serving)
        unreadable, why = self._unreadable
        return {
            "version": serving.version,
            "refitting": refitting,
            "pending": self._pending(serving),
            "failures": row.failures,
            "error": row.error or (why if unreadable == row.stored else None),
            "fitted_at": written_time(int(serving.fitted_at)) if serving.fitted_at else None,
        }

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _first(self, start: Dataset | Recommender) -> Remembering:
        if isinstance(start, Dataset):
            start = fit_so_far(start, self._source.scorer, self._source.seed)
        return Remembering(start.preferences, start.notices, start.origin, ledger=self.ledger)

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._wake.clear()
            try:
                self._step()
            except LedgerUnavailableError:
                pass  # Requests report it, and the next step tries again.
            except Exception:
                _log.exception("Refitting hit a fault. The model stays as it is.")
                self._stopping.wait(self._policy.pause)
            self._wake.wait(self.POLL_SECONDS)

    def _purge(self) -> None:
        state = self.ledger.state()
        if state.head.last_erasure != self._purged:
            self._source = self._source.without(state.erased, state.head.ledger_id)
            self._purged = state.head.last_erasure

    def _step(self) -> None:
        self._purge()
        row = self._refits.row()
        if self._is_new(row, self._serving):
            if (stored := self._stored(row)) is not None:
                with suppress(InputError):  # The first answer fills caches, and loads kernels.
                    stored.model.recommend(list(islice(stored.model.data.members, 2))).to_dict()
                self._serving = stored
                _log.info("Serving version %d of the model.", stored.version)
        elif not self._runs_elsewhere(row) and self._is_due(row, self._serving):
            self._refit(row)

    def _refit(self, row: RefitRow) -> None:
        if (lease := self._refits.claim(row)) is None:
            return
        try:
            job = RefitJob(self.ledger.database.address, self._source, self._digest, lease)
            process = RefitProcess(job)
        except OSError as refused:
            self._refits.fail(lease, f"The refit could not start: {refused.strerror}.")
            return
        try:
            ended = self._watch(process)
        finally:
            error = process.stop()
        if not ended:
            self._refits.release(lease)
        elif error and self._refits.fail(lease, error):
            _log.error("The refit failed, so the model stays as it is. %s", error)
        self._refits.sweep()
        self._wake.set()

    def _watch(self, process: RefitProcess) -> bool:
        """Keep the lease while the process runs. False if it was lost, or this replica stops."""
        renewed = time.monotonic()
        while not process.has_ended(within=0.1):
            if self._stopping.is_set():
                return False
            if time.monotonic() - renewed > LEASE_SECONDS / 5:
                with suppress(LedgerUnavailableError):
                    if not self._refits.renew(process.lease):
                        return False
                renewed = time.monotonic()
        return True

    def _runs_elsewhere(self, row: RefitRow) -> bool:
        """Judged by this process's own clock, since replicas' clocks may disagree."""
        if row.heartbeat != self._sign_of_life[0]:
            self._sign_of_life = row.heartbeat, time.monotonic()
        return row.holder is not None and time.monotonic() - self._sign_of_life[1] < LEASE_SECONDS

    def _is_new(self, row: RefitRow, serving: _Serving) -> bool:
        """Whether the ledger has a refit of this source that has not been swapped in."""
        usable = row.source == self._digest and row.stored != self._unreadable[0]
        return usable and row.version != serving.version

    def _is_due(self, row: RefitRow, serving: _Serving) -> bool:
        if row.requested > row.served or row.holder is not None:
            return True
        policy, state, model = self._policy, self.ledger.state(), serving.model
        # Another replica's failure, or its refit of another source, is waited out too.
        since = time.time() - max(row.heartbeat, self._started)
        if since < policy.pause * (2 if row.error else 1):
            return False
        if state.erased.other_than(model.origin.held_of(state.head.ledger_id).erasures):
            return True
        enough = max(policy.entries, policy.share * len(model.preferences.data.feedback))
        return self._pending(serving) >= (1 if since > policy.age else enough)

    def _pending(self, serving: _Serving) -> int:
        head = self.ledger.state().head
        return max(head.entries - serving.model.origin.held_of(head.ledger_id).entries, 0)

    def _stored(self, row: RefitRow) -> _Serving | None:
        if row.source != self._digest or (content := self._refits.model(row)) is None:
            return None
        try:
            saved = storage.from_bytes(content)
        except InputError as error:
            self._unreadable = row.stored, str(error)
            _log.error("%s", error)
            return None
        # Stored models leave people's attributes out, but a person's export must have them.
        source, data = self._source.data, saved.scorer.data
        if source.user_attributes:
            rows = source.users.positions_of(data.users)
            known = {k: attribute_rows(each, rows) for k, each in source.user_attributes.items()}
            scorer = saved.scorer.restore(replace(data, user_attributes=known), saved.scorer.state)
            saved = saved._replace(scorer=scorer)
        return _Serving(self._first(Model._restored(saved)), row.version, row.fitted_at)
