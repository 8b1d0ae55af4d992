"""A fitted model's predicted ratings on held-out rows, for people and for their groups."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand.auditing import parity
from evenhand.auditing.minorities import Minorities
from evenhand.auditing.rating_errors import Predicted
from evenhand.auditing.setup import AuditSetup
from evenhand.core.arrays import Floats, Ints, owners_of, take_ragged
from evenhand.core.errors import InputError
from evenhand.core.groups import Groups
from evenhand.core.lazy import cached_property
from evenhand.core.panel import Panel
from evenhand.engine.request import Batch
from evenhand.engine.run import map_chunks
from evenhand.metrics.outcome import ratio
from evenhand.preferences.utilities import Preferences
from evenhand.scorers.base import Scorer, Situation
from evenhand.scorers.ratings import from_utilities
from evenhand.scorers.svd import Svd


@dataclass(frozen=True, eq=False)
class Predictor:
    """Predicts in the universal context."""

    setup: AuditSetup
    scorer: Scorer

    @classmethod
    def of(cls, setup: AuditSetup) -> "Predictor":
        """The audited scorer, or svd where that one only ranks."""
        scorer = setup.preferences.scorer
        try:
            scorer.predict(setup.preferences.people(setup.people[:1]), Situation())
        except InputError:
            scorer = Svd().fit(setup.train, setup.seed)
        return cls(setup, scorer)

    def held_out(self) -> Predicted:
        held = self.setup.held
        predictions, users = np.empty(len(held)), np.unique(held.user)

        def work(chunk: Batch) -> tuple[Ints, Floats]:
            starts, rows = take_ragged(self._offsets, chunk.groups.members)
            return rows, self._for_groups(chunk.groups)[owners_of(starts), held.item[rows]]

        alone, items = Batch(Groups.of(users[:, None])), len(self.setup.train.items)
        for _, (rows, values) in map_chunks(work, alone, items, self.setup.threads):
            predictions[rows] = values
        made = ~np.isnan(predictions)
        return Predicted(held.user[made], held.item[made], held.value[made], predictions[made])

    def group_parity(self) -> Minorities:
        """On the real groups or those asked for, else on groups whose members' tastes agree."""
        setup, groups = self.setup, self.setup.groups
        if setup.real_groups is None and setup.sampler is None:
            size, count = setup.drawing.size, setup.drawing.n
            judged = np.unique(setup.held.user)
            groups = parity.agreeing_groups(setup.train, judged, size, count, setup.seed)
        deviation = np.empty(len(groups.members))

        def work(chunk: Batch) -> Floats:
            predicted = self._for_groups(chunk.groups)
            return parity.deviations(chunk.groups, predicted, setup.held, self._offsets)

        for places, values in map_chunks(
            work, Batch(groups), len(setup.train.items), setup.threads
        ):
            deviation[take_ragged(groups.offsets, places)[1]] = values
        return Minorities(("group-parity",), groups, parity.unfairness(groups, deviation))

    def _for_groups(self, groups: Groups) -> Floats:
        """Groups x items: the mean of the ratings predicted for the members."""
        memory, data = self._memory, self.setup.train

        def utilities(_: int, users: Ints) -> Floats:
            return data.scale.utility(self.scorer.predict(memory.people(users), Situation()))

        universal, ones = np.zeros(len(groups.members), np.int64), np.ones(len(groups.members))
        table, known, rows = memory.gather("ratings", groups.members, universal, utilities)
        panel = Panel(groups.offsets, rows, table, known, known[:0], ones)
        return from_utilities(data, ratio(panel.weighted_sum(ones), panel.count(known[rows])))

    @cached_property
    def _memory(self) -> Preferences:
        return Preferences.of(self.scorer)

    @cached_property
    def _offsets(self) -> Ints:
        return replace(self.setup.train, feedback=self.setup.held).user_offsets
