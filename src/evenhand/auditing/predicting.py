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

    bench: AuditSetup
    scorer: Scorer

    @classmethod
    def of(cls, bench: AuditSetup) -> "Predictor":
        """The bench's own scorer, or svd where that one only ranks."""
        scorer = bench.preferences.scorer
        try:
            scorer.predict(bench.preferences.people(bench.people[:1]), Situation())
        except InputError:
            scorer = Svd().fit(bench.train, bench.seed)
        return cls(bench, scorer)

    def held_out(self) -> Predicted:
        held = self.bench.held
        predictions, users = np.empty(len(held)), np.unique(held.user)

        def work(chunk: Batch) -> tuple[Ints, Floats]:
            starts, rows = take_ragged(self._offsets, chunk.groups.members)
            return rows, self._for_groups(chunk.groups)[owners_of(starts), held.item[rows]]

        alone, items = Batch(Groups.of(users[:, None])), len(self.bench.train.items)
        for _, (rows, values) in map_chunks(work, alone, items, self.bench.threads):
            predictions[rows] = values
        made = ~np.isnan(predictions)
        return Predicted(held.user[made], held.item[made], held.value[made], predictions[made])

    def group_parity(self) -> Minorities:
        """On the real groups or those asked for, else on groups whose members' tastes agree."""
        bench, groups = self.bench, self.bench.groups
        if bench.real_groups is None and bench.sampler is None:
            size, count = bench.drawing.size, bench.drawing.n
            judged = np.unique(bench.held.user)
            groups = parity.agreeing_groups(bench.train, judged, size, count, bench.seed)
        deviation = np.empty(len(groups.members))

        def work(chunk: Batch) -> Floats:
            predicted = self._for_groups(chunk.groups)
            return parity.deviations(chunk.groups, predicted, bench.held, self._offsets)

        for places, values in map_chunks(
            work, Batch(groups), len(bench.train.items), bench.threads
        ):
            deviation[take_ragged(groups.offsets, places)[1]] = values
        return Minorities(("group-parity",), groups, parity.unfairness(groups, deviation))

    def _for_groups(self, groups: Groups) -> Floats:
        """Groups x items: the mean of the ratings predicted for the members."""
        memory, data = self._memory, self.bench.train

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
        return replace(self.bench.train, feedback=self.bench.held).user_offsets
